-- What changed between the spans labelled "before" and "after".

\echo '\n== The baseline: what each operation was like before\n'
\set ECHO queries
CREATE TABLE baseline AS SELECT * FROM gputrace_aggregate($$SELECT * FROM spans WHERE label = 'before'$$);
CREATE VIEW after AS SELECT * FROM spans WHERE label = 'after';
\set ECHO none

\echo '\n== Regressions: operations where added time or errors begin, and those that came or went\n'
\set ECHO queries
SELECT service, operation, verdict, round(cost::numeric, 2) AS cost_ms
FROM gputrace_regressions('after', $$SELECT * FROM spans WHERE label = 'before'$$)
WHERE is_regression OR verdict IN ('new', 'gone')
LIMIT 15;
\set ECHO none

\echo '== Anomalies: the spans that are furthest from their baseline\n'
\echo 'An operation needs 30 spans in its baseline here: with one or two it has hardly any spread, so a usual span can score thousands.\n'
\set ECHO queries
SELECT trace_id, service, operation, duration AS ms, round(baseline_mean::numeric, 2) AS usual_ms, is_error,
       round(score::numeric, 1) AS score
FROM gputrace_anomalies('after', 'baseline', min_baseline_count => 30, top => 10);
SELECT span_count, anomaly_count, invalid_count, problems FROM gputrace_score_summary('after', 'baseline', min_baseline_count => 30);
