-- The anomalies among one set of spans, which is its own baseline.

\echo '\n== Where the time goes\n'
\set ECHO queries
SELECT service, operation, span_count, round(duration_mean::numeric, 2) AS mean_ms,
       round(duration_p99::numeric, 2) AS p99_ms, round(error_rate::numeric, 3) AS error_rate
FROM gputrace_aggregate('spans')
ORDER BY span_count * duration_mean DESC NULLS LAST LIMIT 10;
\set ECHO none

\echo '== Anomalies: the spans that are furthest from the others of their operation\n'
\echo 'An operation needs 30 spans here, since fewer say little about what is usual.\n'
\set ECHO queries
SELECT trace_id, service, operation, duration AS ms, round(baseline_mean::numeric, 2) AS usual_ms, is_error,
       round(score::numeric, 1) AS score
FROM gputrace_anomalies('spans', min_baseline_count => 30, top => 10);
SELECT span_count, anomaly_count, invalid_count, problems FROM gputrace_score_summary('spans', min_baseline_count => 30);
\set ECHO none

SELECT anomaly_count = 0 AS none FROM gputrace_score_summary('spans', min_baseline_count => 30) \gset
\if :none
\echo 'No span of such an operation is 3 deviations slower than its peers.\n'
\endif
