#!/usr/bin/perl
# Defining and running a report: windows, baselines, catching up, failures and retention.
use strict;
use warnings;
use lib 'test/reports';
use IPC::Run 'start';
use Reports;
use Test::More;

my $steady = q{plant(0, 20, 'shop', 'browse', 5), plant(0, 20, 'bank', 'pay', 10)};

sub runs
{
	return join ', ', split /\n/, sql("SELECT $_[0] FROM gputrace_report_runs ORDER BY window_start");
}

sub catch_up { return join ', ', split /\n/, sql("SELECT status FROM gputrace_run_report('r')") }

define(qq{$steady, plant(4, 4, 'shop', 'browse', 0, 0), plant(4, 5, 'bank', 'pay', 0, 0), plant(6, 6, 'shop', 'browse', 5, 2),
	plant(6, 6, 'bank', 'pay', 10, 2)}, q{baseline_length => '3 hours', retention => '5 hours'});
is(sql(q{SELECT * FROM gputrace_run_report('r', hour(3.7))}), '2024-05-06 03:00:00+00|2024-05-06 04:00:00+00|healthy|200|2|0|0|NULL',
	'a time stands for its window');
run_hours(3);
is(runs('hour_of(window_start), status'), '0|baseline, 1|baseline, 2|baseline, 3|healthy',
	'the baseline is read from the source, and a window run twice is stored once');
is(sql('SELECT count(*) FROM gputrace_report_profiles'), 8, 'as are its profiles');
is(run_hours(0, 4 .. 6), 'no baseline, no data, incomplete, too few', 'what cannot be judged is not healthy');
is(runs('hour_of(window_start)'), '1, 2, 3, 4, 5, 6', 'runs go when they are older than the retention');
sql(q{TRUNCATE spans; SELECT plant(7, 7, 'shop', 'browse', 50), plant(8, 20, 'shop', 'browse', 5)});
is(run_hours(7), 'regressed', 'the baseline outlives its spans');
run_hours(8 .. 13);
is(findings('state'), 'resolved', 'a resolved finding is kept');
run_hours(14);
is(findings(), '', 'until it is older than the retention');

# Last week's hour 5 was slow too, and hour 6 was not.
define(q{plant(-164, -162, 'bank', 'pay', 10), plant(-163, -163, 'bank', 'pay', 40), plant(5, 6, 'bank', 'pay', 40),
	plant(174, 174, 'bank', 'pay', 40)}, q{baseline => 'last week'});
is(run_hours(5, 6), 'healthy, regressed', 'last week\'s baseline is the same hour');
is(run_hours(174) . findings(), 'regressedpay|ongoing|6|174|NULL', 'a regression does not become its own baseline a week on');

# Berlin's clocks went forward on 31 March 2024.
sql(q{SET timezone = 'Europe/Berlin'; SELECT gputrace_create_report('berlin', 'spans', baseline => 'last week', schedule => 'none')});
sql(q{SELECT gputrace_run_report('berlin', '2024-04-02 09:00+02')});
is(sql(q{SELECT window_start FROM gputrace_report_runs WHERE report = 'berlin' AND status = 'baseline'}),
	'2024-03-26 08:00:00+00', 'by the clocks of the session that defined it');

define(qq{$steady, plant(9, 20, 'bank', 'pay', 40)}, q{baseline => 'pinned', pinned => 'SELECT * FROM spans WHERE start_time < hour(2)',
	retention => '1 hour'});
sql('DELETE FROM spans WHERE start_time < hour(8)');
is(run_hours(8, 20) . findings('cost'), 'healthy, regressed30', 'a pinned baseline outlives its spans and the retention');
sql(q{CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans'); SELECT gputrace_alter_report('r', source => 'packed', drift => 2)});
is(run_hours(20), 'healthy', 'the sensitivity can be altered');
sql(q{TRUNCATE spans; SELECT gputrace_alter_report('r', drift => 0.05)});
is(run_hours(20), 'regressed', 'and packed spans are a source');

# The delay puts the end of hour 7 half an hour in the past, so these do not depend on when they run.
my $to_hour_7 = q{delay => now() - hour(7.5)};
sql(q{
	CREATE TABLE trouble (hour int, kind text);
	CREATE FUNCTION is_readable(moment timestamptz) RETURNS boolean LANGUAGE plpgsql AS $$
	BEGIN
		CASE (SELECT kind FROM trouble WHERE hour(hour) = moment)
			WHEN 'error' THEN RAISE 'the disk is on fire' USING DETAIL = 'It is warm.';
			WHEN 'hang' THEN PERFORM pg_sleep(600);
			ELSE NULL;
		END CASE;
		RETURN true;
	END $$ COST 1000;
	CREATE VIEW fragile AS SELECT * FROM spans WHERE is_readable(start_time)});

sub define_fragile
{
	define(qq{$steady, plant(5, 5, 'bank', 'pay', 40)}, "baseline_length => '2 hours', since => hour(3), $to_hour_7");
	sql("TRUNCATE trouble; INSERT INTO trouble VALUES $_[0]; SELECT gputrace_alter_report('r', source => 'fragile')");
}

define_fragile('(0, NULL)');
is(catch_up(), 'healthy, healthy, regressed, healthy', 'missed windows are caught up, as far as the delay allows');
is(findings(), 'pay|resolved|5|5|6', 'in order');
is(catch_up(), '', 'and only once');
is(sql('SELECT next_due - delay = hour(8) FROM gputrace_reports'), 't', 'the next is due after its end and the delay');
sql(q{SELECT plant(7, 7, 'bank', 'pay', 40)});
is(run_hours(7) . findings('count(*) OVER ()'), 'regressed1', 'a window run before it is due opens no finding');
sql(q{SELECT gputrace_alter_report('r', delay => now() - hour(8))});
sql(q{UPDATE gputrace_internal.runs SET started_at = started_at - interval '1 minute' WHERE window_start = hour(7)});
is(catch_up() . findings('state'), 'regressedresolved; new', 'and is run again when it is due');

define($steady, "baseline_length => '2 hours', retention => '3 hours', since => hour(0), $to_hour_7");
catch_up();
run_hours(9);
is(runs('hour_of(window_start)'), '3, 4, 5, 6, 7, 8, 9', 'a preview prunes no run');
is(catch_up(), '', 'so none is run again');
sql(q{SELECT plant(8, 8, 'bank', 'pay', 10, 200)});
run_hours(9);
is(sql('SELECT span_count FROM gputrace_report_runs WHERE window_start = hour(8)'), 300,
	'a window that a preview read too early for its baseline is read again');

define_fragile(q{(4, 'error')});
like(psql_output(q{SELECT FROM gputrace_run_report('r')}), qr/WARNING:  report "r" failed for the window from 2024-05-06 04:00/,
	'a failure is warned of');
is(runs('status, error'),
	'baseline|NULL, baseline|NULL, healthy|NULL, failed|the disk is on fire. It is warm., regressed|NULL, healthy|NULL',
	'is recorded with its cause, and holds up no other window');
is(join('/', map { catch_up() } 1 .. 3), 'failed/failed/', 'it is tried three times, and then waits');
sql(q{TRUNCATE trouble; UPDATE gputrace_internal.runs SET finished_at = finished_at - interval '1 minute'});
is(catch_up(), 'healthy', 'for a minute');
sql(q{INSERT INTO trouble VALUES (4, 'error')});
is(run_hours(4) . sql('SELECT count(*) FROM gputrace_report_profiles WHERE window_start = hour(4)'), 'failed2',
	'a run that fails keeps what an earlier one stored');

define_fragile(q{(5, 'hang')});
my $hung = start [ qw(psql -XAtq -c), q{SELECT status FROM gputrace_run_report('r')} ], \undef, \my $statuses, \my $ignored;
my $cancel = q{SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()};
select undef, undef, undef, 0.1 until sql($cancel);
$hung->finish;
is($statuses, "healthy\nhealthy\nfailed\n", 'a cancel ends the call, and keeps the windows that were done');
like(runs('error'), qr/NULL, canceling statement due to user request$/, 'with its cause');

sql('TRUNCATE trouble');
my @outputs = ('', '');
my @calls = map { start [ qw(psql -XAtq -c), q{SELECT status FROM gputrace_run_report('r')} ], \undef, \$_ } @outputs;
$_->finish for @calls;
is(join('', @outputs), "regressed\nhealthy\n", 'two calls at once run each window once');

like(psql_output(q{SELECT gputrace_create_report('plain', 'spans')}), qr/NOTICE: .* not scheduled, because pg_cron is not installed/,
	'pg_cron is optional');
is(sql(q{SELECT window_length, delay, baseline, baseline_length, retention, schedule FROM gputrace_reports WHERE name = 'plain'}),
	'01:00:00|00:05:00|trailing|7 days|30 days|NULL', 'the defaults');

for (
	[ q{'plain', 'spans'}, 'report "plain" already exists' ],
	[ q{'', 'spans'}, 'name must have' ],
	[ q{'x', NULL}, 'source must not be NULL' ],
	[ q{'x', 'nowhere'}, '"nowhere" does not exist' ],
	[ q{'x', 'DELETE FROM spans RETURNING *'}, 'source' ],
	[ q{'x', 'SELECT operation, duration, is_error FROM spans'}, 'start_time' ],
	[ q{'x', 'spans', '0'}, 'window_length must be' ],
	[ q{'x', 'spans', '1 month'}, 'window_length must be' ],
	[ q{'x', 'spans', delay => '-1 s'}, 'delay must be' ],
	[ q{'x', 'spans', delay => NULL}, 'delay must be' ],
	[ q{'x', 'spans', baseline => 'yesterday'}, 'baseline must be' ],
	[ q{'x', 'spans', baseline => 'pinned'}, 'go together' ],
	[ q{'x', 'spans', pinned => 'spans'}, 'go together' ],
	[ q{'x', 'spans', baseline => 'pinned', pinned => 'TABLE spans LIMIT 0'}, 'pinned has no spans' ],
	[ q{'x', 'spans', baseline_length => '1 minute'}, 'from 1 to 10080 windows' ],
	[ q{'x', 'spans', retention => '1 day'}, 'retention must be from 7 days' ],
	[ q{'x', 'spans', since => 'infinity'}, 'since must be finite' ],
	[ q{'x', 'spans', drift => -1}, 'drift' ],
	[ q{'x', 'spans', measure => 'own time'}, 'span_id' ],
	[ q{'x', 'spans', schedule => '0 * * * *'}, 'cannot schedule report "x"' ])
{
	like(psql_output("SELECT gputrace_create_report($_->[0])"), qr/ERROR: .*\Q$_->[1]/, "refused: $_->[0]");
}
like(psql_output("SELECT gputrace_run_report('r', $_)"), qr/a window that has begun/, "refused: at => $_")
  for q{now() + interval '2 hours'}, q{'-infinity'};
like(psql_output("SELECT gputrace_${_}_report('x')"), qr/has no report "x"/, "$_ refuses an unknown report") for qw(run alter drop);

sql('SELECT gputrace_drop_report(name) FROM gputrace_reports');
is(sql(join ' UNION ', map { "SELECT count(*) FROM gputrace_internal.$_" } qw(reports runs profiles shifted_profiles baselines findings results)),
	0, 'dropping a report leaves nothing');

done_testing();
