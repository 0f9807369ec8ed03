#!/usr/bin/env bash
# A report over a cluster has the clues of one server that holds all the spans, and finds the same faults in parts.
set -euo pipefail
# shellcheck source=test/cluster/setup.sh
. test/cluster/setup.sh

# From 03:12 one pod of 25 is a little slow, and from 05:00 one tenant's lookups fail. At 04:00 another's are repeated.
strict_psql -f test/reports/spans.sql -f test/reports/pods.sql >/dev/null -c "
	SELECT plant_pods(0, 5, 25, 1500), release(3, '2'), harm(3.2, 4, '{\"pod\": \"pod-7\"}', 10),
		repeat_lookups(4, 5, '{\"tenant\": \"tenant-1\"}'), harm(5, 6, '{\"tenant\": \"tenant-3\"}', 0, true)"
cluster_spread spans

define="baseline_length => '3 hours', schedule => 'none'"
strict_psql >/dev/null <<END
SELECT gputrace_create_report('here', 'spans', $define);
SELECT FROM generate_series(3, 5) h, gputrace_run_report('here', hour(h));
DROP TABLE spans CASCADE;
SELECT gputrace_create_report('there', 'spans', cluster => 'traces', $define);
SELECT FROM generate_series(3, 5) h, gputrace_run_report('there', hour(h));
END

is 'the findings say where they lie and when they began' "
	SELECT verdict, state, whereabouts, round(hour_of(began)::numeric, 1), example_trace -> 'span_count' >= '2'
	FROM gputrace_report_findings WHERE report = 'there' ORDER BY id" \
	$'slower|resolved|pod = pod-7|3.2|t\nmore calls|resolved|tenant = tenant-1|4.0|t\nfailing|new|tenant = tenant-3|5.0|t'
results="SELECT to_jsonb(r) - '{report, finding_id}'::text[] FROM gputrace_report_results r WHERE report ="
same 'with the results of one server' "$results 'there' ORDER BY 1" "$results 'here' ORDER BY 1"

done_testing
