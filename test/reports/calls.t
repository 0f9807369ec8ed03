#!/usr/bin/perl
# Findings about calls, and the entry points and calls that a run stores.
use strict;
use warnings;
use lib 'test/reports';
use Reports;
use Test::More;

sql(read_file("$checkout/test/reports/requests.sql"));
my $two_hours = q{baseline_length => '2 hours'};

sub stored
{
	return sql(q{SELECT (SELECT count(*) FROM gputrace_report_entry_points), (SELECT count(*) FROM gputrace_report_calls)});
}

sub comparisons
{
	return sql(qq{
		SET track_functions = 'all';
		BEGIN;
		SELECT FROM gputrace_run_report('r', hour($_[0]));
		SELECT string_agg(funcname, ' ' ORDER BY funcname) FROM pg_stat_xact_user_functions
		WHERE funcname IN ('gputrace_regressions', 'gputrace_calls', 'gputrace_entry_points');
		COMMIT}) =~ s/^\s+//r;
}

# A request makes 8 queries of 10 ms in place of 2, for longer than the baseline, and then 1.
define(q{plant_requests(0, 2, 2), plant_requests(3, 6, 8), plant_requests(7, 7, 1)}, "$two_hours, retention => '5 hours'");
is(comparisons(2), 'gputrace_regressions', 'a healthy run compares once');
is(stored(), '0|0', 'and stores no entry points or calls');
is(comparisons(3), 'gputrace_calls gputrace_entry_points gputrace_regressions', 'a regressed one looks further');
is(findings('operation, verdict, round(cost)'), 'GET /cart|more calls|60', 'the caller has the finding');
is(sql(q{SELECT report, hour_of(window_start), operation, round(baseline_mean), round(current_mean) FROM gputrace_report_entry_points}),
	'r|3|GET /cart|25|85', 'the entry point is stored');
is(sql(q{SELECT operation, callee_operation, baseline_calls, current_calls, verdict FROM gputrace_report_calls}),
	'GET /cart|SELECT items|2|8|more calls', 'and so are its calls');
run_hours(3);
is(stored(), '1|1', 'running the window again replaces them');
is(sql(q{CREATE ROLE calls_stranger; SET ROLE calls_stranger;
		SELECT (SELECT count(*) FROM gputrace_internal.entry_points), (SELECT count(*) FROM gputrace_internal.calls);
		RESET ROLE; DROP ROLE calls_stranger}), '0|0', 'no other role sees them');
is(run_hours(4 .. 7), 'regressed, regressed, regressed, healthy', 'the finding outlasts its baseline');
is(findings() . findings('resolution'), 'GET /cart|resolved|3|6|7recovered', 'and ends');
is(sql(q{SELECT verdict FROM gputrace_report_results WHERE window_start = hour(7) AND finding_id IS NOT NULL}), 'fewer calls',
	'with fewer calls than before');
run_hours(20);
is(stored(), '0|0', 'entry points and calls go with their runs');

# The filter leaves the queries out, and the requests' calls are still known from their traces.
for my $source ('spans', 'packed')
{
	sql(qq{
		SELECT gputrace_drop_report(name) FROM gputrace_reports;
		TRUNCATE spans;
		SELECT plant_requests(0, 2, 2), plant_requests(3, 3, 8, 20);
		CREATE TABLE IF NOT EXISTS packed AS SELECT chunk FROM gputrace_pack('spans');
		SELECT gputrace_create_report('r', gputrace_filter('$source', attributes => '{"kind": "server"}'),
			schedule => 'none', $two_hours)});
	run_hours(3);
	is(findings('operation, verdict'), 'GET /cart|more calls', "a report's source may be a filter of $source");
}

done_testing();
