#!/usr/bin/env bash
# A cluster gives the answers of one server that holds all the spans, as the coordinator here does.
set -euo pipefail
# shellcheck source=test/cluster/setup.sh
. test/cluster/setup.sh

strict_psql -f test/cluster/spans.sql
cluster_spread spans
everywhere "
	CREATE VIEW before AS SELECT * FROM spans WHERE start_time < '2024-05-01 11:00+00';
	CREATE VIEW after AS SELECT * FROM spans WHERE start_time >= '2024-05-01 11:00+00';
	CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans')"
strict_psql -c "
	CREATE TABLE groups AS SELECT * FROM gputrace_aggregate('before');
	CREATE TABLE profiles AS SELECT * FROM gputrace_profile('before')"

is 'each shard has a part of the spans' "
	SELECT count(DISTINCT shard), count(*) FROM gputrace_cluster_anomalies('traces', 'spans', threshold => 0)" '3|2398'
same_groups 'aggregate' "gputrace_cluster_aggregate('traces', 'spans')" "gputrace_aggregate('spans')"
same_groups 'of packed spans' "gputrace_cluster_aggregate('traces', 'packed')" "gputrace_aggregate('spans')"
same 'profiles' "SELECT * FROM gputrace_cluster_profile('traces', 'spans')" "SELECT * FROM gputrace_profile('spans')"
same 'of a window of packed spans' \
	"SELECT * FROM gputrace_cluster_profile('traces', 'packed', until => '2024-05-01 11:00+00')" 'TABLE profiles'

scoring="threshold => 1.2345678912345, duration_mode => 'two-sided', duration_weight => 2, error_weight => 3,
	deviation_floor => 6, min_baseline_count => 150"
comparing='threshold => 1, duration_weight => 2, error_weight => 3, count_weight => 4, mean_floor => 15'
sensitivity="drift => 0.01, threshold => 2, noise_floor => 3, measure => 'duration'"

# scores NAME CLUSTER'S-ARGUMENTS ONE-SERVER'S-ARGUMENTS
scores() {
	same "summary $1" "SELECT $SUMMARY FROM gputrace_cluster_score_summary('traces', $2)" \
		"SELECT $SUMMARY FROM gputrace_score_summary($3)"
	same "top anomalies $1" "SELECT $ANOMALY FROM gputrace_cluster_anomalies('traces', $2, top => 20)" \
		"SELECT $ANOMALY FROM gputrace_anomalies($3, top => 20)"
}
scores 'against the spans themselves' "'spans'" "'spans'"
scores 'against spans on the shards' "'after', 'before'" "'after', 'before'"
scores 'against a stored baseline, with a policy' "'after', local_baseline => 'groups', $scoring" "'after', 'groups', $scoring"

# judges FUNCTION POLICY STORED-BASELINE
judges() {
	same "$1" "SELECT * FROM gputrace_cluster_$1('traces', 'after', 'before')" "SELECT * FROM gputrace_$1('after', 'before')"
	same "$1, against a baseline here, with a policy" \
		"SELECT * FROM gputrace_cluster_$1('traces', 'after', local_baseline => '$3', $2)" \
		"SELECT * FROM gputrace_$1('after', '$3', $2)"
}
judges compare "$comparing" groups
judges regressions "$sensitivity" before
judges calls 'drift => 0.01, threshold => 2' before
judges entry_points 'drift => 0.01, threshold => 2' before
is 'the slow operation is found against stored profiles' "
	SELECT service, operation, verdict, measure
	FROM gputrace_cluster_regressions('traces', 'after', local_baseline => 'profiles') LIMIT 1" 'bank|pay|slower|own time'

strict_psql -f test/cluster/described.sql
cluster_spread described
same 'profiles of spans with kinds, attributes and weights' \
	"SELECT * FROM gputrace_cluster_profile('traces', 'described', since => '2024-05-01')" "SELECT * FROM gputrace_profile('described')"
windows="'traces', 'SELECT * FROM described WHERE is_later', 'SELECT * FROM described WHERE NOT is_later'"
is 'calls are counted by their weights, and the consumer is none' "
	SELECT callee_operation, baseline_calls, current_calls, verdict FROM gputrace_cluster_calls($windows)" 'SELECT|1|7|more calls'
is 'the explanation has the statement' "
	SELECT operation, explanation LIKE '%FROM items WHERE id = ?%' FROM gputrace_cluster_regressions($windows) WHERE is_regression" 'GET /cart|t'
is 'the entry point is worse' "
	SELECT operation, baseline_mean, current_mean FROM gputrace_cluster_entry_points($windows) WHERE is_worse" 'GET /cart|15|75'

everywhere "CREATE TABLE packed_described AS SELECT * FROM gputrace_pack('described')"
for source in described packed_described; do
	# 200 requests make one query, 100 make four and 100 eight.
	is "a filter's text is a source on the shards: $source" "
		SELECT operation, span_count FROM gputrace_cluster_aggregate('traces',
			gputrace_filter('$source', attributes => '{\"kind\": \"client\"}'))" 'SELECT|1400'
done

strict_psql -f test/cluster/causes.sql
cluster_spread causes
everywhere "CREATE TABLE packed_causes AS SELECT * FROM gputrace_pack('causes')"
for source in causes packed_causes; do
	windows="gputrace_filter('$source', attributes => '{\"version\": \"1\"}', inherit => true),
		gputrace_filter('$source', attributes => '{\"version\": \"0\"}', inherit => true)"
	same "explanations of $source" "SELECT * FROM gputrace_cluster_explain('traces', $windows, 'shop')" \
		"SELECT * FROM gputrace_explain($windows, 'shop')"
	same "partial regressions of $source" "SELECT * FROM gputrace_cluster_partial_regressions('traces', $windows)" \
		"SELECT * FROM gputrace_partial_regressions($windows)"
done
is 'they name the planted causes' "
	SELECT string_agg(symptom || ' ' || attributes, ', ' ORDER BY symptom) FROM gputrace_cluster_explain('traces', $windows, 'shop')" \
	'failing {"zone": "1", "ten'"'"'ant%s": "2"}, new {"version": "1"}, slow {"pod": "3"}'
is 'by the attributes that are named' "
	SELECT attributes FROM gputrace_cluster_explain('traces', $windows, attributes => ARRAY['ten''ant%s', '{\"}'])" \
	'{"ten'"'"'ant%s": "2"}'
is 'and the slow pod' "
	SELECT attributes, span_count FROM gputrace_cluster_partial_regressions('traces', $windows, attributes => '{pod}')" '{"pod": "3"}|60'

is 'each function has the arguments, the defaults and the columns of its namesake' "
	SELECT count(*) FILTER (WHERE starts_with(pg_get_function_result(c.oid), rtrim(pg_get_function_result(p.oid), ')'))
		AND starts_with(replace(pg_get_function_arguments(c.oid), 'baseline text DEFAULT NULL::text', 'baseline text'),
			'cluster text, ' || replace(pg_get_function_arguments(p.oid), 'baseline text DEFAULT NULL::text', 'baseline text')))
	FROM pg_proc c JOIN pg_proc p ON p.proname = replace(c.proname, '_cluster', '') AND p.oid <> c.oid" 10

# Against this baseline a span scores its duration, and the shards' spans differ in their problems.
unit="local_baseline => 'SELECT 1 AS operation, 1 AS span_count, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate'"
everywhere 'CREATE TABLE few (operation int, duration real, is_error boolean)'
is 'no spans have no maximum' "SELECT * FROM gputrace_cluster_score_summary('traces', 'few', $unit)" '0|0|0|||||0|{}|'
on_shard 1 -c 'INSERT INTO few VALUES (1, NULL, false), (1, 5, false), (1, 5, false)'
on_shard 2 -c 'INSERT INTO few VALUES (1, 5, false), (2, 9, false)'
is 'summaries merge, beside an empty shard' "SELECT * FROM gputrace_cluster_score_summary('traces', 'few', $unit)" \
	'5|3|2|5|2|||3|{"no baseline","invalid duration"}|1'
is 'ties go to the lowest shard, then index' "
	SELECT string_agg(shard || ':' || span_index, ' ') FROM gputrace_cluster_anomalies('traces', 'few', $unit);
	SELECT count(*) FROM gputrace_cluster_anomalies('traces', 'few', $unit, top => 0)" $'1:2 1:3 2:1\n0'
says 'a comparison warns of the spans that it leaves out' "SELECT FROM gputrace_cluster_compare('traces', 'spans', 'before')" \
	'WARNING.*of "current" for an invalid duration: 2, .*WARNING.*of "baseline" for an invalid duration: 1, '
says 'and so does scoring, of a baseline' "SELECT FROM gputrace_cluster_score_summary('traces', 'after', 'before')" \
	'WARNING.*of "baseline" for an invalid duration: 1, '
says "a shard's warning is passed on" "SELECT FROM gputrace_cluster_anomalies('traces', 'few', $unit)" 'WARNING.*1 with no baseline'

is "a source's times are in the coordinator's zone" "
	SET timezone = 'Asia/Tokyo';
	SELECT span_count FROM gputrace_cluster_score_summary('traces', \$\$SELECT * FROM spans WHERE start_time < '2024-05-01 19:01'\$\$)" 20

everywhere "
	CREATE FUNCTION process() RETURNS text PARALLEL SAFE LANGUAGE plpgsql
	AS 'BEGIN RETURN (SELECT backend_type FROM pg_stat_get_activity(pg_backend_pid())); END';
	ALTER TABLE spans SET (parallel_workers = 2);
	ALTER ROLE postgres SET parallel_setup_cost = 0; ALTER ROLE postgres SET parallel_leader_participation = off"
is 'shards read with parallel workers' "
	SELECT operation, span_count FROM gputrace_cluster_aggregate('traces', 'SELECT *, process() AS operation, 1 AS service FROM spans')" \
	'parallel worker|2398'
everywhere 'ALTER ROLE postgres RESET ALL'

# A report over the cluster, and one over the same spans here.
define="since => '2024-05-01 10:30+00', window_length => '30 min', baseline_length => '30 min', schedule => 'none'"
strict_psql >/dev/null <<END
SET client_min_messages = error;
SELECT gputrace_create_report('here', 'spans', $define);
ALTER TABLE spans RENAME TO hidden;
SELECT gputrace_create_report('there', 'spans', cluster => 'traces', $define);
SELECT FROM gputrace_run_report('there', '2024-05-01 11:00+00');
ALTER TABLE hidden RENAME TO spans;
SELECT FROM gputrace_run_report('here', '2024-05-01 11:00+00');
END
is 'a report runs over a cluster' "
	SELECT cluster, status, span_count FROM gputrace_report_runs JOIN gputrace_reports ON name = report
	WHERE report = 'there' ORDER BY window_start" $'traces|baseline|600\ntraces|regressed|599'
results="SELECT to_jsonb(r) - '{report, finding_id}'::text[] FROM gputrace_report_results r WHERE report ="
same 'with the results of one server' "$results 'there' ORDER BY 1" "$results 'here' ORDER BY 1"

# Everything again, where each built-in name that the extension uses has a stand-in that comes first, and under
# settings that change how values are written.
all="SET client_min_messages = error; CREATE TEMP TABLE answers AS SELECT
	ARRAY(SELECT q FROM public.gputrace_cluster_aggregate('traces', 'public.spans') a, pg_catalog.record_send(a) q) AS a,
	ARRAY(SELECT q FROM public.gputrace_cluster_compare('traces', 'after', 'before') a, pg_catalog.record_send(a) q) AS b,
	ARRAY(SELECT q FROM public.gputrace_cluster_regressions('traces', 'after', 'before') a, pg_catalog.record_send(a) q) AS c,
	ARRAY(SELECT q FROM public.gputrace_cluster_score_summary('traces', 'after', 'before', $scoring) a, pg_catalog.record_send(a) q) AS d,
	ARRAY(SELECT q FROM public.gputrace_cluster_anomalies('traces', 'after', local_baseline => 'groups') a, pg_catalog.record_send(a) q) AS e;
	RESET ALL; SET search_path = pg_catalog; SELECT md5(record_send(answers)) FROM pg_temp.answers"
expected=$(strict_psql <<<"$all")
everywhere "$(cat test/cluster/stand-ins.sql)"
is "hostile search paths and settings change nothing" "$all" "$expected"
is 'though the stand-ins are in force' "SELECT pg_catalog.pg_typeof(NULL::text), pg_catalog.pg_typeof(1 = 1)" 'text|date'

done_testing
