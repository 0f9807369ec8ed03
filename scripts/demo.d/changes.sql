-- What changed between the views "before" and "after".

\echo '\n== The same in SQL: where added time or errors begin, and the operations that came or went\n'
\set ECHO queries
SELECT service, operation, verdict, round(cost::numeric, 2) AS cost_ms
FROM gputrace_regressions('after', 'before')
WHERE is_regression OR verdict IN ('new', 'gone')
LIMIT 15;
\set ECHO none

\echo '== Where it lies: every value of every attribute is tried, and pairs of the best\n'
\set ECHO queries
SELECT symptom, attributes, span_count, bad_count, round(expected_count) AS expected FROM gputrace_explain('after', 'before');
\set ECHO none

\echo '== Anomalies: the single spans that are furthest from their baseline\n'
\echo 'An operation needs 30 spans in its baseline here: with one or two it has hardly any spread, so a usual span can score thousands.\n'
\set ECHO queries
CREATE TABLE baseline AS SELECT * FROM gputrace_aggregate('before');
SELECT trace_id, service, operation, duration AS ms, round(baseline_mean::numeric, 2) AS usual_ms, is_error,
       round(score::numeric, 1) AS score
FROM gputrace_anomalies('after', 'baseline', min_baseline_count => 30, top => 5);
