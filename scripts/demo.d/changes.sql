-- What changed between the spans labelled "before" and "after".

\echo '\n== The baseline: what each operation was like before\n'
\set ECHO queries
CREATE TABLE baseline AS SELECT * FROM gputrace_aggregate($$SELECT * FROM spans WHERE label = 'before'$$);
CREATE VIEW after AS SELECT * FROM spans WHERE label = 'after';
\set ECHO none

\echo '\n== Regressions: operations that became slower or fail more often, and those that came or went\n'
\set ECHO queries
SELECT service, operation, presence, round(baseline_mean::numeric, 2) AS ms_before,
       round(current_mean::numeric, 2) AS ms_after, round(error_rate_delta::numeric, 3) AS more_errors,
       round(score::numeric, 2) AS score
FROM gputrace_compare('after', 'baseline')
WHERE is_regression OR presence <> 'both'
ORDER BY score DESC LIMIT 15;
\set ECHO none

\echo '== Anomalies: the spans that are furthest from their baseline\n'
\set ECHO queries
SELECT trace_id, service, operation, duration AS ms, round(baseline_mean::numeric, 2) AS usual_ms, is_error,
       round(score::numeric, 1) AS score
FROM gputrace_anomalies('after', 'baseline', top => 10);
SELECT span_count, anomaly_count, invalid_count, problems FROM gputrace_score_summary('after', 'baseline');
