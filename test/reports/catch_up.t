#!/usr/bin/perl
# A call that catches up does as much work for its last window as for its first.
use strict;
use warnings;
use lib 'test/reports';
use Reports;
use Test::More;

# The rows and index entries of the reports' tables that one call reads, old versions included, for each window.
# Ten operations are regressed throughout, so their findings stay open.
sub reads_per_window
{
	my ($windows, $baseline) = @_;
	define(qq{plant(-168, -168 + $windows, 'shop', 'op ' || n, 10, 20), plant(-2, -1, 'shop', 'op ' || n, 10, 20),
			plant(0, $windows, 'shop', 'op ' || n, CASE WHEN n <= 10 THEN 90 ELSE 10 END, 20) FROM generate_series(1, 20) n},
		"$baseline, since => hour(0), delay => now() - hour($windows.5)");

	# The planner then knows that the tables are empty, and favours sequential scans.
	sql('VACUUM ANALYZE');
	my ($regressed, $reads) = split /\n/, sql(q{
		BEGIN;
		SELECT count(*) FROM gputrace_run_report('r') WHERE regression_count = 10;
		SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'gputrace_internal'::regnamespace;
		COMMIT});
	is("$regressed " . findings('count(*) OVER (), state, hour_of(last_window)'),
		"$windows " . join('; ', ('10|ongoing|' . ($windows - 1)) x 10), "$baseline: $windows windows run, and extend the findings");
	return $reads / $windows;
}

for my $baseline (q{baseline_length => '2 hours'}, q{baseline => 'last week'})
{
	my ($few, $many) = map { reads_per_window($_, $baseline) } 10, 60;
	cmp_ok($many, '<', 1.2 * $few, "$baseline: six times the windows take six times the reading");
}

done_testing();
