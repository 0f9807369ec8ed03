#!/usr/bin/env bash
# On real traces with injected faults, split by trace id, a cluster gives one server's answers.
set -euo pipefail

export FOLDER=${GPUTRACE_TEST_DATA:-}/faults
if [ -z "${GPUTRACE_TEST_DATA:-}" ] || [ ! -e "$FOLDER/CASES.tsv" ]; then
	echo "1..0 # SKIP GPUTRACE_TEST_DATA names no folder with faults/CASES.tsv"
	exit
fi
# shellcheck source=test/cluster/setup.sh
. test/cluster/setup.sh

strict_psql -f test/faults/load.sql
cluster_spread spans
strict_psql -c "CREATE TABLE groups AS SELECT * FROM gputrace_aggregate('spans')"

is 'the shards hold every span' "SELECT sum(span_count + invalid_count) FROM gputrace_cluster_aggregate('traces', 'spans')" 782780
same_groups 'counts and sketches are exact, and moments within 1e-9' "gputrace_cluster_aggregate('traces', 'spans')" "gputrace_aggregate('spans')"

current="of_files('spans', current)"
baseline="of_files('spans', baseline)"
# Spans with one score may come in either order.
same 'all anomalies, from one stored baseline' \
	"SELECT $ANOMALY FROM gputrace_cluster_anomalies('traces', 'spans', local_baseline => 'groups') ORDER BY $ANOMALY" \
	"SELECT $ANOMALY FROM gputrace_anomalies('spans', 'groups') ORDER BY $ANOMALY"
same "each case's summary" \
	"SELECT ${SUMMARY/max_trace_id, max_span_id/name} FROM cases, gputrace_cluster_score_summary('traces', $current, local_baseline => 'groups')" \
	"SELECT ${SUMMARY/max_trace_id, max_span_id/name} FROM cases, gputrace_score_summary($current, 'groups')"
for function in compare regressions; do
	same "each case's $function, in every column" \
		"SELECT name, f.* FROM cases, gputrace_cluster_$function('traces', $current, $baseline) f" \
		"SELECT name, f.* FROM cases, gputrace_$function($current, $baseline) f"
done

done_testing
