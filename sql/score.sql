-- Scoring spans: the formula, its policy and the columns returned.
\i test/regress/setup.sql

CREATE TABLE baseline (service text, operation text, span_count int, duration_mean float8, duration_stddev float8,
                       error_rate float8);
INSERT INTO baseline VALUES ('shop', 'pay', 100, 100, 10, 0.25), ('shop', 'ping', 5, 1, 0, 0);
CREATE TABLE spans (trace_id text, span_id text, service text, operation text, start_time timestamptz, duration float8,
                    is_error boolean);
INSERT INTO spans VALUES
    ('a', '1', 'shop', 'pay',  '2024-05-01 12:00:01', 100,   false),  -- 0 + 0.25
    ('a', '2', 'shop', 'pay',  '2024-05-01 12:00:02', 150,   false),  -- 5 + 0.25
    ('b', '1', 'shop', 'pay',  '2024-05-01 12:00:03', 60,    false),  -- 0 + 0.25, or 4 + 0.25 if two-sided
    ('b', '2', 'shop', 'pay',  '2024-05-01 12:00:04', 100,   true),   -- 0 + 0.75: an error alone is no anomaly
    ('c', '1', 'shop', 'pay',  '2024-05-01 12:00:05', 127.5, NULL),   -- 2.75 + 0.25: on the threshold
    ('c', '2', 'shop', 'ping', NULL,                  1.5,   false);  -- 0.5 / the floor, which as a real is over 0.001

SELECT * FROM gputrace_score('spans', 'baseline');

SELECT span_index, score, is_anomaly FROM gputrace_score('spans', 'baseline', duration_mode => 'two-sided');

-- Half the deviations and four times the error term, with a floor of 0.25: 1, 3.5, 1, 3, 2.375, 1.
SELECT span_index, score, is_anomaly
FROM gputrace_score('spans', 'baseline', duration_weight => 0.5, error_weight => 4, deviation_floor => 0.25);

-- The floor also raises a deviation that is not 0: 50 / 20 + 0.25.
SELECT score FROM gputrace_score('spans', 'baseline', deviation_floor => 20) WHERE span_index = 2;

-- The policy by position. With no weight every score is 0, which reaches a threshold of 0.
SELECT DISTINCT score, is_anomaly FROM gputrace_score('spans', 'baseline', 0, 'slow', 0, 0, 0.001, 0);

-- A threshold is rounded to real too: 3.0000001 is 3, and 3.0000002 is the next real.
SELECT threshold, is_anomaly
FROM unnest('{2.9999998, 3, 3.0000001, 3.0000002}'::float8[]) threshold,
     gputrace_score('spans', 'baseline', threshold => threshold)
WHERE span_index = 5;

-- n * 3 / n is exactly 3 for every n, which a division through a rounded reciprocal misses.
SELECT span_count, anomaly_count, max_score FROM gputrace_score_summary(
    'SELECT n AS operation, n * 3 AS duration, false AS is_error FROM generate_series(1, 2000) n',
    'SELECT n AS operation, 0 AS duration_mean, n AS duration_stddev, 0 AS error_rate FROM generate_series(1, 2000) n');

-- Operands are rounded before they are subtracted: as reals, 2^24 + 1 is 2^24.
SELECT duration, score FROM gputrace_score(
    'SELECT 1 AS operation, 16777217 AS duration, false AS is_error',
    'SELECT 1 AS operation, 16777216 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate');

-- "ping" has 5 spans in the baseline.
SELECT least_count, problem
FROM unnest('{5, 6}'::int[]) least_count, gputrace_score('spans', 'baseline', min_baseline_count => least_count)
WHERE operation = 'ping';

-- Spans are their own baseline if none is given: mean 5, deviation 2, so 7 scores 1 and 9 scores 2.
CREATE TABLE sample AS SELECT 'x' AS operation, unnest('{2, 4, 4, 4, 5, 5, 7, 9}'::int[]) AS duration, false AS is_error;
SELECT duration, baseline_mean, baseline_stddev, score FROM gputrace_score('sample') WHERE score > 0;
SELECT agree($$SELECT * FROM gputrace_score('sample', NULL)$$, $$SELECT * FROM gputrace_score('sample', 'sample')$$);

-- Optional columns that are absent come back NULL.
SELECT trace_id, span_id, service, start_time FROM gputrace_score('sample') LIMIT 1;

-- span_index follows the source's order.
SELECT span_index, duration FROM gputrace_score('SELECT * FROM spans ORDER BY duration DESC LIMIT 3', 'baseline');

-- No spans give no rows, and no baseline gives a problem for each span.
SELECT count(*) FROM gputrace_score('SELECT * FROM spans LIMIT 0', 'baseline');
SELECT count(*) FROM gputrace_score('SELECT * FROM spans LIMIT 0');
SELECT problem, count(*) FROM gputrace_score('spans', 'SELECT * FROM baseline LIMIT 0') GROUP BY 1;
