-- Scores over time, and their distribution.
\i test/regress/setup.sql

-- With this baseline, a span's score is its duration, plus 1 for an error.
CREATE TABLE baseline AS
SELECT unnest('{a, b}'::text[]) AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate;
CREATE TABLE spans (start_time timestamptz, operation text, duration real, is_error boolean);
INSERT INTO spans VALUES
    ('2024-05-01 12:00:00', 'a', 1, false), ('2024-05-01 12:00:59.999999', 'a', 4, true),
    ('2024-05-01 12:00:30', 'a', NULL, false), ('2024-05-01 12:00:30', 'b', 2, false),
    ('2024-05-01 12:01:00', 'a', 100, false), ('2024-05-01 12:07:00', 'unknown', 6, true),
    ('1999-12-31 23:59:30', 'b', 0.5, false), (NULL, 'b', 3, false);

-- Only buckets and groups that have spans. Buckets before 2000 round down too.
SELECT * FROM gputrace_timeline('spans', 'baseline') ORDER BY 1, 3;

-- Weeks start on a Saturday, as 2000 did, and the session's zone moves nothing.
SET timezone = 'Asia/Kolkata';
SELECT bucket_start AT TIME ZONE 'UTC' AS utc, sum(span_count) AS spans, sum(anomaly_count) AS anomalies
FROM gputrace_timeline('spans', 'baseline', '1 week', threshold => 1.5) GROUP BY 1 ORDER BY 1;
SET timezone = 'UTC';

SELECT count(*) FROM gputrace_timeline('SELECT * FROM spans LIMIT 0', 'baseline');

-- As in date_bin, an infinite time is its own bucket.
SELECT bucket_start, span_count FROM gputrace_timeline(
    $$SELECT 'a' AS operation, 1 AS duration, false AS is_error,
             unnest('{-infinity, 2024-05-01, infinity, infinity}'::timestamptz[]) AS start_time$$, 'baseline') ORDER BY 1;

-- A microsecond over a year is refused, with the limit.
SELECT * FROM gputrace_timeline(
    $$SELECT 'a' AS operation, 1 AS duration, false AS is_error, start_time
      FROM generate_series(timestamptz '2023-01-01', '2024-01-01', '1 hour') start_time$$, 'baseline', '1 microsecond') LIMIT 1;

-- The valid scores are 0.5, 1, 2, 3, 5 and 100. A bin holds its lower bound.
SELECT * FROM gputrace_histogram('spans', 'baseline');
DELETE FROM spans WHERE duration IS NULL OR operation = 'unknown';
SELECT * FROM gputrace_histogram('spans', 'baseline', '{-1, 0, 4, 1e300}');
SELECT * FROM gputrace_histogram('spans', 'baseline', '{}');

-- With no weight on errors and twice that on durations: 1, 2, 4, 6, 8 and 200.
SELECT * FROM gputrace_histogram('spans', 'baseline', '{7}', duration_weight => 2, error_weight => 0);

-- Bounds are not rounded to real: a score of 1 is below 1.00000001.
SELECT * FROM gputrace_histogram('spans', 'baseline', '{0.99999999, 1.00000001}');

SELECT * FROM gputrace_histogram('SELECT * FROM spans LIMIT 0', 'baseline', '{1}');
