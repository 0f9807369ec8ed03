-- A span with a sampling weight stands for so many.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- A tail sampler begins to keep every slow or failed span, and a tenth of the rest. Weighed, both windows have a mean of
-- 19 ms and 10% of errors, and the counts are of the spans seen. Without start times, nothing else can excuse the change.
CREATE TABLE everything AS
SELECT 'op' AS operation, n, CASE n % 10 WHEN 0 THEN 100 ELSE 10 END AS duration, n % 10 = 0 AS is_error FROM generate_series(0, 999) n;
CREATE TABLE sampled AS SELECT *, CASE WHEN NOT is_error THEN 10 END AS sample_weight FROM everything WHERE is_error OR n / 10 % 10 = 0;
SELECT verdict, current_count, current_mean, current_error_rate, round(current_p50) FROM gputrace_regressions('sampled', 'everything');
SELECT verdict FROM gputrace_regressions('SELECT operation, duration, is_error FROM sampled', 'everything');

-- Aggregating ignores weights: (100 * 100 + 90 * 10) / 190.
SELECT span_count, near(duration_mean, 10900 / 190.0, 1e-9) FROM gputrace_aggregate('sampled');

-- Certainty comes from the spans seen, so three are too few whatever they stand for.
SELECT verdict FROM changes(3, $$span(1, NULL, 'a: op', 10 + 10 * now, weight => 1000)$$);

-- A span of 40 ms with this weight, and one of 10 ms with none. An invalid weight counts as 1, which makes the mean 25.
SELECT weight, round(current_mean::numeric, 1) FROM unnest('{2,0.5,NULL,0,-1,NaN,Infinity,1e300}'::float8[]) weight,
    traces(1, format($$span(1, NULL, 'a: op', 40, weight => %L) || span(2, NULL, 'a: op', 10)$$, weight)) source,
    gputrace_regressions(source, 'SELECT * FROM everything WHERE false');

-- Weights beyond the range of the sums keep their order: the mean stays near the span that weighs more.
SELECT weight, round(current_mean) FROM unnest('{1e30,1e-30}'::float8[]) weight,
    traces(1, format($$span(1, NULL, 'a: op', 40, weight => %L) || span(2, NULL, 'a: op', 10)$$, weight)) source,
    gputrace_regressions(source, 'SELECT * FROM everything WHERE false');
