#!/usr/bin/perl
# The life of a finding that is about a folded name, a renamed operation or a caller's calls, under each kind of baseline.
use strict;
use warnings;
use lib 'test/reports';
use Reports;
use Test::More;

sql(read_file("$checkout/test/reports/requests.sql") . q{
	-- Each hour, ten users whom no other hour has get ten spans each. User 7 has enough to be judged alone, and never changes.
	CREATE FUNCTION plant_users(first int, last int, ms float8) RETURNS void
	BEGIN ATOMIC
		SELECT plant(h, h, 'shop', 'GET /users/' || 100000 + 10 * h + u, ms, 10) FROM generate_series(first, last) h, generate_series(0, 9) u;
		SELECT plant(first, last, 'shop', 'GET /users/7', 10);
	END;

	-- A request makes eight steps, each a different operation of very uneven length, whose sum is steady.
	CREATE FUNCTION plant_chain(first int, last int, ms float8) RETURNS void
	BEGIN ATOMIC
		INSERT INTO spans (trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error)
		SELECT format('t%s-%s', h, n), step, CASE WHEN step > 0 THEN 0 END, 'shop', 'step ' || step,
			hour(h) + n * interval '1 s' + ms * (greatest(step - 1, 0) - CASE WHEN step > 0 AND step % 2 = 0 THEN swing ELSE 0 END) * interval '1 ms',
			CASE step WHEN 0 THEN 8 * ms + 1 ELSE ms * (1 + swing * (1 - 2 * (step % 2))) END, false
		FROM generate_series(first, last) h, generate_series(0, 99) n, generate_series(0, 8) step,
			LATERAL (SELECT 0.9 - 1.8 * (n % 2)) AS s (swing);
	END});

my %baselines = (
	trailing => q{baseline_length => '2 hours'},
	pinned => q{baseline => 'pinned', pinned => gputrace_window('spans', hour(0), hour(2))},
	'last week' => q{baseline => 'last week'});

# Each plants a healthy, a regressed or a yet worse level in some hours, and gives the finding's operation and verdict.
my %cases = (
	'folded name' => [ sub { "plant_users($_[0], $_[1], " . (10, 40, 160)[ $_[2] ] . ')' }, 'GET /users/{id}|slower' ],
	'renamed operation' => [
		sub { "plant_requests($_[0], $_[1], 2, " . (10, 40, 160)[ $_[2] ] . ($_[0] < 2 ? ')' : ", 'SELECT shop.items')") },
		'SELECT shop.items|slower' ],
	'more calls' => [ sub { "plant_requests($_[0], $_[1], " . (1, 4, 16)[ $_[2] ] . ')' }, 'GET /cart|more calls' ]);

for my $case (sort keys %cases)
{
	my ($plant, $finding) = @{ $cases{$case} };
	for my $kind (sort keys %baselines)
	{
		my $start = join ', ', $plant->(-166, -161, 0), $plant->(0, 1, 0), $plant->(2, 5, 1);

		define(join(', ', $start, $plant->(6, 7, 0)), $baselines{$kind});
		is(run_hours(2 .. 7), 'regressed, regressed, regressed, regressed, healthy, healthy', "$case, $kind: it outlasts the baseline");
		is(findings('operation, verdict, hour_of(first_window), hour_of(last_window), resolution'), "$finding|2|5|recovered",
			"$case, $kind: as one finding");
		is(sql(q{SELECT count(*), count(DISTINCT operation) FROM gputrace_report_profiles WHERE NOT in_baseline}), '4|1',
			"$case, $kind: whose windows alone are withheld");
		is(sql(q{SELECT count(DISTINCT baseline_count), count(baseline_profile) FROM gputrace_report_results WHERE is_regression}), '1|4',
			"$case, $kind: against a baseline that counts no span twice");

		define(join(', ', $start, $plant->(6, 6, 2)), $baselines{$kind});
		run_hours(2, 3);
		sql('SELECT gputrace_accept_finding(id) FROM gputrace_report_findings');
		is(run_hours(4 .. 6), 'healthy, healthy, regressed', "$case, $kind: an accepted level is healthy, and a worse one is not");
	}
}

# Only the renaming is forgiven.
define(q{plant_requests(0, 1, 2), plant_requests(2, 2, 2, 40, 'SELECT shop.items'), plant_requests(3, 3, 8, 40, 'SELECT shop.items')},
	$baselines{trailing});
run_hours(2, 3);
is(findings('operation'), 'SELECT shop.items; GET /cart', 'more calls of a renamed operation are found');

# The levels below the entry point each rise too little to be found, and their baselines soon follow them.
define('plant_chain(0, 1, 10), plant_chain(2, 6, 15), plant_chain(7, 7, 10)', $baselines{trailing});
is(run_hours(2 .. 7), 'regressed, regressed, regressed, regressed, regressed, healthy', 'a slower entry point does not recover by lasting');
is(findings('operation, resolution'), 'step 0|recovered', 'and is one finding');

# A week after an incident, a folded name is compared with what the incident was compared with.
for my $length (1, 5)
{
	define('plant_users(-175, -150, 10), plant_users(-10, -1, 10), plant_users(0, 14, 40), plant_users(15, 24, 10), plant_users(165, 180, 20)',
		"window_length => '$length hours', baseline => 'last week'");
	run_hours(5, 20);
	is(run_hours(173), 'regressed', "windows of $length hours: last week's incident hides no regression");
}

done_testing();
