-- Aggregating spans into groups, and pooling groups.
\i test/regress/setup.sql

CREATE TABLE spans (service text, operation text, duration float8, is_error boolean);
INSERT INTO spans
SELECT 'shop', 'pay', d, d > 5 FROM unnest('{2, 4, 4, 4, 5, 5, 7, 9}'::int[]) d    -- mean 5, deviation 2, 2 errors in 8
UNION ALL SELECT 'shop', 'pay', d, true FROM unnest('{NULL, -1, NaN, 1e39}'::float8[]) d  -- in invalid_count alone
UNION ALL VALUES ('shop', 'broken', NULL::float8, true), ('shop', NULL, 0, NULL), (NULL, 'Zoo', 8, true), ('Shop', 'é', 1, false);
\set measures 'service, operation, span_count, invalid_count, duration_mean, duration_stddev, error_rate, duration_min, duration_max'

-- In key order: bytewise, service first, NULL last.
SELECT :measures FROM gputrace_aggregate('spans');
SELECT count(*) FROM gputrace_aggregate('SELECT * FROM spans LIMIT 0');

-- percentile_disc gives 4, 9 and 9 for "pay"; a group with no valid span has none.
SELECT near(duration_p50, 4, 0.01) AS p50, near(duration_p95, 9, 0.01) AS p95, near(duration_p99, 9, 0.01) AS p99
FROM gputrace_aggregate('spans') WHERE operation = 'pay';
SELECT duration_p50, duration_p99 FROM gputrace_aggregate('spans') WHERE operation = 'broken';

-- Equal durations have no deviation at all, and their mean is the duration as a real.
SELECT duration, duration_mean = duration::real AS exact_mean, duration_stddev
FROM unnest('{0.1, 1e-40, 1e-30, 123456.789, 3e38}'::float8[]) duration,
     gputrace_aggregate(format('SELECT 1 AS operation, %s::float8 AS duration, false AS is_error FROM generate_series(1, 20001)', duration));

-- Neighbouring reals, 2^40 and 2^40 + 2^17: the mean is halfway, and the deviation 2^16.
SELECT duration_mean - 2 ^ 40 AS above, duration_stddev FROM gputrace_aggregate(
    'SELECT 1 AS operation, 2 ^ 40 + n % 2 * 2 ^ 17 AS duration, false AS is_error FROM generate_series(1, 50000) n');

-- Given groups, it pools those of one key. Here: 1 span of 10, and 3 spans with mean 2 and no deviation.
-- The mean is 16 / 4, the variance (36 + 3 * 4) / 4 = 12, and there is one error.
SELECT span_count, invalid_count, duration_mean, near(duration_stddev, sqrt(12), 1e-9) AS stddev, error_rate,
       duration_min, duration_p50, duration_sketch
FROM gputrace_aggregate($$SELECT * FROM (VALUES ('x', 1, 10, 0, 1), ('x', 3, 2, 0, 0))
                          v (operation, span_count, duration_mean, duration_stddev, error_rate)$$);

-- Rollups of one span each add up to the whole, with its invalid counts, extremes and percentiles.
CREATE TABLE rollups AS
SELECT a.* FROM spans s, gputrace_aggregate(format('SELECT * FROM spans WHERE ctid = %L', s.ctid)) a;
SELECT count(*) FROM rollups;
SELECT aggregates_agree($$SELECT * FROM gputrace_aggregate('rollups')$$, $$SELECT * FROM plain_aggregate('spans')$$);

-- Counts go beyond 32 bits.
SELECT span_count, duration_mean FROM gputrace_aggregate(
    'SELECT 1 AS operation, 3000000000 AS span_count, n AS duration_mean, 0 AS duration_stddev, 0 AS error_rate
     FROM generate_series(1, 3) n');

-- A row that is no valid group neither spoils the others nor goes in silence.
SELECT span_count, duration_mean FROM gputrace_aggregate(
    $$SELECT 1 AS operation, 2 AS span_count, unnest('{4, NaN}'::float8[]) AS duration_mean, 0 AS duration_stddev, 0 AS error_rate$$);

-- A row with no deviation keeps its spans, as comparing needs none. The mean is (2 * 4 + 6 * 8) / 8.
SELECT span_count, duration_mean, duration_stddev FROM gputrace_aggregate(
    $$SELECT * FROM (VALUES ('x', 2, 4, NULL, 0), ('x', 6, 8, 1, 0))
      v (operation, span_count, duration_mean, duration_stddev, error_rate)$$);

-- A stored aggregate is the baseline that its spans would be.
CREATE TABLE baseline AS SELECT * FROM gputrace_aggregate('spans');
SELECT agree($$SELECT * FROM gputrace_score('spans', 'baseline')$$, $$SELECT * FROM gputrace_score('spans', 'spans')$$);
