#!/usr/bin/perl
# Reports that the SQL of 0.1.0 created and ran carry on, after an update and after a restore of their dump.
use strict;
use warnings;
use lib 'test/reports';
use IPC::Run 'run';
use Reports;
use Test::More;

sub run_all
{
	return sql(qq{
		SELECT string_agg(r.name || ' ' || u.status, ', ' ORDER BY r.name)
		FROM gputrace_reports r, gputrace_run_report(r.name, hour($_[0])) u WHERE r.name <> 'weekly'});
}

sub run_tuesday
{
	return sql(qq{
		SELECT string_agg(status, ' ' ORDER BY t)
		FROM generate_series(timestamptz '$_[0]', '$_[0] 18:00', '6 hours') t, gputrace_run_report('weekly', t)});
}

sql(read_file("$checkout/test/reports/days.sql") . q{
	DROP EXTENSION gputrace;
	CREATE EXTENSION gputrace VERSION '0.1.0';
	SELECT plant(0, 9, 'bank', 'pay', 10), plant(3, 4, 'bank', 'pay', 40);
	SELECT plant_days('cart', date '2024-12-31' + 7 * week, 1) FROM generate_series(0, 3) week;
	SELECT scale('cart', '2025-01-07', '24 hours' - interval '6 hours', 10);
	SELECT gputrace_create_report('trailing', 'spans', baseline_length => '2 hours', schedule => 'none');
	SELECT gputrace_create_report('pinned', 'spans', baseline => 'pinned', pinned => gputrace_window('spans', hour(0), hour(2)),
		schedule => 'none');
	SELECT gputrace_create_report('weekly', 'spans', '6 hours', baseline => 'last week', schedule => 'none')});
is(run_all(3), 'pinned regressed, trailing regressed', '0.1.0 opens findings');
run_tuesday('2025-01-07');
is(run_tuesday('2025-01-14'), 'healthy regressed regressed healthy', 'and echoes an incident, by comparing day with night');
run [qw(pg_dump --data-only --schema=gputrace_internal --extension=gputrace)], \undef, \my $dump or die 'pg_dump failed';

for ([ update => 'ALTER EXTENSION gputrace UPDATE' ], [ restore => "DROP EXTENSION gputrace; CREATE EXTENSION gputrace;\n$dump" ])
{
	my ($way, $statements) = @$_;
	sql($statements);
	is(run_all(4) . '; ' . run_all(5), 'pinned regressed, trailing regressed; pinned healthy, trailing healthy',
		"$way: the baselines still hold");
	is(sql(q{SELECT report, hour_of(first_window), hour_of(last_window), resolution FROM gputrace_report_findings
			WHERE report <> 'weekly' ORDER BY 1}),
		"pinned|3|4|recovered\ntrailing|3|4|recovered", "$way: the findings go on, and end");
	is(run_tuesday('2025-01-21'), 'healthy healthy healthy healthy', "$way: the echo stops");
}

done_testing();
