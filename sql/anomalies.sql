-- The anomalies alone, the highest few, and the one-row summary.
\i test/regress/setup.sql

-- With this baseline, a span's score is its duration.
CREATE TABLE baseline AS SELECT 'x' AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate;
CREATE TABLE spans AS
SELECT 'trace ' || n AS trace_id, 'span ' || n AS span_id, 'x' AS operation,
       timestamptz '2024-05-01 12:00' + n * interval '1 second' AS start_time, duration, false AS is_error
FROM unnest('{5, 1, 9, 3, 9, 2.5, 5, 9}'::real[]) WITH ORDINALITY u (duration, n);

-- Highest first, and ties by index: 3, 5, 8, then 1, 7, then 4.
SELECT * FROM gputrace_anomalies('spans', 'baseline');

-- "top" cuts through ties in the same order, and never adds a span that is no anomaly.
SELECT top, ARRAY(SELECT span_index FROM gputrace_anomalies('spans', 'baseline', top => top))
FROM unnest('{0, 1, 2, 4, 6, 7, 9223372036854775807, NULL}'::bigint[]) top;

SELECT count(*) FROM gputrace_anomalies('spans', 'baseline', threshold => 9.5);
SELECT count(*) FROM gputrace_anomalies('spans', 'baseline', threshold => 0);
SELECT count(*) FROM gputrace_anomalies('SELECT * FROM spans LIMIT 0', 'baseline', top => 3);

-- The maximum is the first of the three 9s, in whatever passes they fall.
SELECT * FROM gputrace_score_summary('spans', 'baseline');
SET gputrace.max_rows_per_pass = 1;
SELECT max_span_index FROM gputrace_score_summary('spans', 'baseline');
RESET gputrace.max_rows_per_pass;
SELECT max_span_index, max_span_id FROM gputrace_score_summary('SELECT * FROM spans ORDER BY span_id DESC', 'baseline');

-- The maximum need not be an anomaly.
SELECT anomaly_count, max_score FROM gputrace_score_summary('spans', 'baseline', threshold => 100);

-- An unscored span's 0 takes part in the maximum, and so does an overflow's largest real.
SELECT * FROM gputrace_score_summary(
    $$SELECT unnest('{unknown, x}'::text[]) AS operation, 0 AS duration, false AS is_error$$, 'baseline');
SELECT anomaly_count, max_score, max_span_index, problems
FROM gputrace_score_summary('spans', 'baseline', duration_weight => 5e37);

SELECT * FROM gputrace_score_summary('SELECT * FROM spans LIMIT 0', 'baseline');

-- All of 100,000 spans tie, and then each beats all before it.
CREATE VIEW level AS SELECT n AS span_id, 'x' AS operation, 7 AS duration, false AS is_error FROM generate_series(1, 100000) n;
CREATE VIEW rising AS SELECT span_id, operation, span_id AS duration, is_error FROM level;
SELECT span_index, span_id, score FROM gputrace_anomalies('level', 'baseline', top => 3);
SELECT span_index, span_id, score FROM gputrace_anomalies('rising', 'baseline', top => 3);
SELECT anomaly_count, max_span_id FROM gputrace_score_summary('level', 'baseline');
SELECT anomaly_count, max_span_id FROM gputrace_score_summary('rising', 'baseline');
SELECT agree($$SELECT span_id FROM gputrace_anomalies('rising', 'baseline', top => 70000)$$,
             'SELECT generate_series(100000, 30001, -1)');
