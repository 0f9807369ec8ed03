#!/usr/bin/perl
# A finding's life: it opens, goes on, and is resolved, muted or accepted.
use strict;
use warnings;
use lib 'test/reports';
use Reports;
use Test::More;

my $steady = q{plant(0, 20, 'shop', 'browse', 5), plant(0, 20, 'shop', 'pay', 10)};
my $four_hours = q{baseline_length => '4 hours'};

sub notified
{
	return join ' ', psql_output("LISTEN gputrace_finding; $_[0]") =~ /with payload "(.*?)"/g;
}

sub run_sql { return "SELECT FROM gputrace_run_report('r', hour($_[0]));" }

sub result
{
	my ($hour, $columns) = @_;
	return sql("SELECT $columns FROM gputrace_report_results WHERE window_start = hour($hour) AND operation = 'pay'");
}

# "pay" takes 40 ms in place of 10 for seven hours, which is longer than the baseline.
define(qq{$steady, plant(5, 11, 'shop', 'pay', 40)}, $four_hours);
is(notified(run_sql(4)), '', 'a healthy window is quiet');
is(notified(run_sql(5)), '1', 'a finding is announced by its id alone');
is(findings(), 'pay|new|5|5|NULL', 'and is new');
is(findings('verdict, cost, example_trace_id, explanation'),
	'slower|30|t5-004|Mean duration rose from 10 ms to 40 ms over 100 spans.', 'it says what happened');
is(notified(run_sql(5)), '', 'running the window again announces nothing');
is(findings(), 'pay|new|5|5|NULL', 'and changes nothing');
is(notified(join '', map { run_sql($_) } 6 .. 11), '', 'while it lasts, nothing is announced');
is(findings(), 'pay|ongoing|5|11|NULL', 'and it stays one finding');
is(result(11, 'baseline_mean, baseline_count'), '10|400', 'against the baseline that it opened against');
is(notified(run_sql(12)), '1', 'its end is announced');
is(findings() . findings('resolution'), 'pay|resolved|5|11|12recovered', 'and it is resolved');
is(sql(q{SELECT min(hour_of(window_start)), max(hour_of(window_start)), count(*) FROM gputrace_report_profiles WHERE NOT in_baseline}),
	'5|11|7', 'only its own windows of its own group are left out of baselines');

sql(q{SELECT plant(13, 13, 'shop', 'pay', 40)});
run_hours(13);
is(findings(), 'pay|resolved|5|11|12; pay|new|13|13|NULL', 'a relapse is a new finding');
is(result(13, 'baseline_mean, baseline_count'), '10|100', 'found against the one good window of the four');
is(run_hours(4, 7), 'healthy, regressed', 'earlier windows can be run again');
is(findings(), 'pay|resolved|5|11|12; pay|new|13|13|NULL', 'and leave the findings alone');

sql(q{SELECT plant(13, 13, 'shop', 'pay', 10)});
is(notified(run_sql(13)) . findings('state'), '2resolved; resolved', 'corrected spans resolve what their window opened');
sql(q{SELECT plant(13, 13, 'shop', 'pay', 40)});
is(notified(run_sql(13)) . findings('state'), '2resolved; new', 'and can open it again, under its id');

# Nothing but evidence resolves a finding. At 12 ms z_slow is about ln(13 / 11) / 0.05 = 3.3.
define(qq{$steady, plant(0, 20, 'bank', 'pay', 10), plant(5, 5, 'bank', 'pay', 40), plant(6, 7, 'bank', 'pay', 0, 0),
	plant(6, 6, 'shop', 'browse', 0, 0), plant(8, 8, 'bank', 'pay', 12), plant(9, 9, 'bank', 'pay', 18, 2),
	plant(10, 10, 'bank', 'pay', 10, 2)}, $four_hours);
is(run_hours(5 .. 9), 'regressed, no data, regressed, regressed, regressed', 'no run is healthy while a finding is open');
is(join(', ', map { result($_, 'verdict') } 6 .. 9), 'silent, silent, unchanged, too few', 'though no verdict is a regression');
is(findings(), 'pay|ongoing|5|5|NULL', 'no data, silence, a borderline level and a few slow spans resolve nothing');
is(run_hours(10) . findings('resolution'), 'healthyrecovered', 'a few spans like the baseline\'s do');

define(qq{$steady, plant(5, 5, 'shop', 'pay', 10, 100, 60), plant(6, 6, 'shop', 'pay', 0, 0)}, $four_hours);
run_hours(5, 6);
is(findings('verdict, state, resolution'), 'failing|resolved|gone', 'an operation that is removed resolves its finding');

define(qq{$steady, plant(5, 6, 'shop', 'pay', 40)}, $four_hours);
run_hours(5);
my $id = findings('id');
sql("SELECT gputrace_mute_finding($id, now() - interval '1 s')");
is(findings('is_muted'), 'f', 'a mute runs out');
sql("SELECT gputrace_mute_finding($id)");
is(run_hours(6) . findings('state, is_muted'), 'regressedongoing|t', 'a muted finding is still followed');
is(notified(run_sql(7)) . findings('state'), 'resolved', 'and resolves in silence');
sql("SELECT gputrace_mute_finding($id, NULL)");
is(findings('is_muted'), 'f', 'NULL ends a mute');
like(psql_output("SELECT gputrace_accept_finding($id)"), qr/finding $id is already resolved/, 'only an open one is accepted');
like(psql_output("SELECT gputrace_${_}_finding(999)"), qr/has no finding 999/, "$_ refuses an unknown id") for qw(mute accept);

# The level goes from 10 to 25 to 80 ms, is accepted, and then goes to 240.
my %baselines = (
	trailing => $four_hours,
	pinned => q{baseline => 'pinned', pinned => gputrace_window('spans', hour(0), hour(4))},
	'last week' => q{baseline => 'last week'});
for my $kind (sort keys %baselines)
{
	define(qq{$steady, plant(-168, -155, 'shop', 'pay', 10), plant(5, 7, 'shop', 'pay', 25), plant(8, 10, 'shop', 'pay', 80),
		plant(11, 11, 'shop', 'pay', 240)}, $baselines{$kind});
	run_hours(5 .. 8);
	$id = findings('id');
	is(notified("SELECT gputrace_accept_finding($id)"), $id, "$kind: accepting is announced");
	is(run_hours(8 .. 11), 'healthy, healthy, healthy, regressed', "$kind: the accepted level is healthy, and a higher one is not");
	is(findings('state, resolution, cost'), 'resolved|accepted|70; new|NULL|160', "$kind: measured from that level");
}

# Keys that an index or a plain join would trip over.
my $long = q{(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 1500) n)};
define(qq{plant(3, 6, NULL, $long, 10, 20), plant(4, 5, NULL, $long, 90, 20)}, $four_hours);
run_hours(4 .. 6);
is(findings('service, length(operation), hour_of(first_window), hour_of(resolved_window)'), 'NULL|48000|4|6',
	'a group with no service and a long name has one finding');

done_testing();
