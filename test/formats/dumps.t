# This build restores each release's dump, and reads its chunks, sketches, profiles and reports. contents.sql says
# what they hold.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;

my $node = start_server('formats');
query($node, q{SELECT 'CREATE ROLE postgres SUPERUSER' WHERE to_regrole('postgres') IS NULL \gexec});
my @dumps = glob 'test/formats/*.dump' or die 'no dumps';

for my $dump (@dumps)
{
	my ($release) = $dump =~ m{([^/]+)\.dump$};
	my $differs = sub { "SELECT count(*) FROM (($_[0]) EXCEPT ALL ($_[1]) UNION ALL (($_[1]) EXCEPT ALL ($_[0]))) d" };
	my $check = sub { is(query($node, "SET ROLE postgres; SET client_min_messages = error; $_[0]", $release), $_[1], "$release: $_[2]") };

	query($node, qq{CREATE DATABASE "$release" ENCODING UTF8 LOCALE 'C' TEMPLATE template0});
	$node->command_ok([ qw(psql -Xq -v ON_ERROR_STOP=1 -f), $dump, $release ], "$release: restores");

	$check->($differs->(q{SELECT * FROM gputrace_unpack('packed')},
		'SELECT trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error FROM spans'), 0, 'chunks hold their spans');
	$check->("SET gputrace.executor = $_;" . $differs->(q{SELECT service, operation, span_count, duration_max FROM gputrace_aggregate('packed') WHERE span_count > 0},
		q{SELECT service, operation, count(*), max(duration) FROM spans WHERE duration >= 0 AND duration < 'Infinity' GROUP BY 1, 2}), 0,
		"chunks are aggregated on $_") for qw(cpu vulkan);

	$check->(q{
		SELECT count(*), bool_and(abs(gputrace_percentile(duration_sketch, fraction) - exact) <= 0.01 * exact)
		FROM groups g, unnest('{0, 0.3, 0.5, 0.9, 1}'::float8[]) fraction, LATERAL (
			SELECT percentile_disc(fraction) WITHIN GROUP (ORDER BY duration) FROM spans s WHERE s.operation = g.operation) e (exact)
		WHERE operation IN ('cart', 'bare')}, '10|t', 'sketches give their percentiles');
	$check->(q{
		SELECT span_count, abs(duration_p50 - 100) <= 1 FROM gputrace_aggregate($$
			TABLE groups UNION ALL SELECT * FROM gputrace_aggregate('spans')$$) WHERE operation = 'cart'},
		'40|t', 'sketches pool with new ones');

	$check->(q{
		SELECT s.measure, operation, span_count, error_count, round(mean::numeric, 3), failed_trace_id
		FROM profiles, gputrace_profile_summary(profile) s WHERE hour = 0 ORDER BY 1, 2},
		"duration|child|50|1|5.000|t0-0\nduration|root|50|0|15.000|\nown time|child|50|1|5.000|t0-0\nown time|root|50|0|10.000|",
		'profiles hold their sums and examples');
	$check->(q{
		SELECT operation, is_regression, baseline_count, round(added_per_call) FROM gputrace_regressions('SELECT * FROM traces WHERE hour = 4',
			$$SELECT * FROM profiles WHERE hour < 3 AND measure = 'own time'$$) WHERE is_regression},
		'root|t|150|30', 'profiles pool into a baseline');

	$check->(q{SELECT string_agg(status, ' ' ORDER BY window_start) FROM gputrace_report_runs},
		'baseline baseline healthy regressed', 'a report has its runs');
	$check->(q{SELECT began AT TIME ZONE 'UTC', example_trace -> 'span_count' FROM gputrace_report_findings},
		$release eq '0.1.0' ? '|' : '2024-05-06 03:00:00|2', 'and the clues that its release kept');
	$check->(q{
		SELECT operation, state FROM gputrace_report_findings;
		SELECT status FROM gputrace_run_report('hourly', '2024-05-06 04:00+00');
		SELECT operation, state FROM gputrace_report_findings}, "root|new\nregressed\nroot|ongoing", 'and goes on with its finding');

	$check->(q{SELECT DISTINCT get_byte(chunk::text::bytea, 36) FROM packed}, $release eq '0.1.0' ? 1 : 2, 'chunks are of their version');
	$check->($differs->(q{SELECT * FROM gputrace_unpack($$SELECT * FROM gputrace_pack('
			SELECT chunk FROM packed UNION ALL SELECT chunk FROM gputrace_pack(''spans'')')$$)},
		q{SELECT u.* FROM gputrace_unpack('packed') u, generate_series(1, 2)}), 0, 'and join with new ones');
	$check->(q{SELECT sum(span_count) FROM gputrace_aggregate(gputrace_filter('packed', operation => 'cart'))}, 20,
		'and are filtered by their groups');
	like(error_of($node, qq{SELECT gputrace_aggregate(gputrace_filter('packed', attributes => '{"$_": "server"}'))}, $release),
		qr/cannot filter on "$_"/, "$release: its chunks hold no $_, and a filter says so")
	  for $release eq '0.1.0' ? qw(kind pod) : ();
	next if $release eq '0.1.0';

	$check->($differs->(q{SELECT * FROM gputrace_spans('packed_detailed')}, q{
		SELECT trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error, kind, attributes - 'user', sample_weight
		FROM detailed}), 0, 'chunks hold kinds, attributes and weights');
	$check->(q{
		SELECT operation, span_count, round(mean) FROM gputrace_profile('packed_detailed'), gputrace_profile_summary(profile)
		WHERE operation = 'order'}, 'order|1|6', 'and their links give own time: 10 ms, less a child of 4');
}

done_testing();
