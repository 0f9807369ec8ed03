-- Sketches, and the percentiles that come from them.
\i test/regress/setup.sql

CREATE TABLE spans AS
SELECT 'ramp' AS operation, n::float8 AS duration, false AS is_error FROM generate_series(1, 1000) n
UNION ALL SELECT 'nanoseconds to days', 1e-6 * 10 ^ (n / 100.0), false FROM generate_series(0, 1500) n
UNION ALL SELECT 'every magnitude', 2::float8 ^ n, false FROM generate_series(-126, 127) n
UNION ALL SELECT 'mostly zero', (n / 90) * 5, false FROM generate_series(1, 100) n
UNION ALL SELECT 'zero', 0, false
UNION ALL SELECT 'one', 42, false
UNION ALL SELECT 'invalid', NULL, false;
CREATE TABLE groups AS SELECT * FROM gputrace_aggregate('spans');

-- Every thousandth is within 1% of percentile_disc, which for 0 means exactly 0.
SELECT operation, count(*) AS fractions,
       bool_and(near(gputrace_percentile(duration_sketch, fractions[n]), exact[n], 0.01)) AS within_1_percent
FROM groups,
     (SELECT array_agg(n / 1000.0::float8 ORDER BY n) AS fractions FROM generate_series(0, 1000) n) f,
     LATERAL (SELECT percentile_disc(fractions) WITHIN GROUP (ORDER BY duration) AS exact
              FROM spans WHERE spans.operation = groups.operation) p,
     generate_series(1, 1001) n
GROUP BY 1 ORDER BY 1;

-- The aggregate's own percentiles are the sketch's.
SELECT bool_and((duration_p50, duration_p95, duration_p99) IS NOT DISTINCT FROM
                (gputrace_percentile(duration_sketch, 0.5), gputrace_percentile(duration_sketch, 0.95),
                 gputrace_percentile(duration_sketch, 0.99)))
FROM groups;

SELECT gputrace_percentile(NULL, 0.5), gputrace_percentile(duration_sketch, NULL) FROM groups WHERE operation = 'one';
SELECT fraction, refusal(format('SELECT gputrace_percentile(duration_sketch, %L) FROM groups', fraction))
FROM unnest('{-0.01, 1.01, NaN, 95}'::float8[]) fraction;

-- Its size follows the buckets in use, not the spans or their range.
SELECT pg_column_size(duration_sketch) < 64 AS small FROM gputrace_aggregate(
    'SELECT 1 AS operation, CASE n % 2 WHEN 0 THEN 1e-6 ELSE 1e9 END AS duration, false AS is_error
     FROM generate_series(1, 100000) n');

-- It is a stored format: these bytes are the same on every executor, and must stay readable.
SELECT operation, duration_sketch FROM groups WHERE operation IN ('zero', 'one', 'mostly zero');
SELECT bool_and(duration_sketch::text::gputrace_sketch::text = duration_sketch::text) AS round_trip FROM groups;

SELECT input, refusal(format('SELECT %L::gputrace_sketch', input))
FROM unnest(ARRAY['', 'sketch', '\x', '\x0', '\xzz', '\xffffffffffffffffffffffffffffffff']) input;
