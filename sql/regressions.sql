-- Verdicts, from spans and from profiles.
\i test/regress/setup.sql

-- A batch is "calls" spans of "ms" each, of which the first "errors" fail. Each operation is named for its verdict.
CREATE TABLE batches (is_current boolean, service text, operation text, calls integer, ms float8, errors integer);
INSERT INTO batches VALUES
    (false, 'a', 'slower', 100, 10, 0), (true, 'a', 'slower', 100, 30, 0),
    (false, 'a', 'failing', 100, 10, 0), (true, 'a', 'failing', 100, 10, 60),
    (false, 'b', 'slower and failing', 100, 10, 0), (true, 'b', 'slower and failing', 100, 30, 50),
    (false, 'b', 'slower tail', 1000, 10, 0), (true, 'b', 'slower tail', 875, 10, 0), (true, 'b', 'slower tail', 125, 50, 0),
    (false, 'c', 'faster', 100, 30, 0), (true, 'c', 'faster', 100, 10, 0),
    (false, 'c', 'unchanged', 5000, 10, 0), (true, 'c', 'unchanged', 5000, 12, 0),
    (false, 'c', 'too few', 3, 10, 0), (true, 'c', 'too few', 3, 20, 0),
    (true, 'c', 'new', 10, 10, 1),
    (false, 'c', 'gone', 100, 10, 0),
    (false, 'd', 'silent', 100, 10, 0),
    (false, 'e', 'too few', 5, 10, 0);
CREATE VIEW spans AS
SELECT is_current, format('%s ms, call %s', ms, calls + 1 - n) AS trace_id, service, operation, ms AS duration, n <= errors AS is_error
FROM batches, generate_series(1, calls) n;
CREATE TABLE today AS SELECT * FROM spans WHERE is_current;
CREATE TABLE before AS SELECT * FROM spans WHERE NOT is_current;
CREATE TABLE findings AS SELECT * FROM gputrace_regressions('today', 'before');

-- The cost is the rise in the mean, plus 100 times that in the error rate. Of equal examples, the least id is shown.
SELECT service, operation, verdict, is_regression, cost, service_cost, measure, example_trace_id FROM findings;
SELECT explanation FROM findings;

-- Percentiles are within 1% of the truth, and exact where all spans agree.
SELECT operation, current_count, baseline_count, current_mean, baseline_mean, round(current_p50) AS current_p50, baseline_p50,
       current_p95, baseline_p95, current_error_rate, baseline_error_rate, added_per_call, added_total
FROM findings WHERE operation IN ('slower and failing', 'slower tail', 'new', 'gone');

-- The statistics, by their formulas. The noise floor is 1 ms, the variance's floor of 0.25 has faded to a third at 100
-- spans, and the shares get half a span of the common share.
SELECT near(z_slow, ln(31 / 11.0) / sqrt(0.25 * 50 / 150 * 0.02 + 0.05 ^ 2), 1e-9) AS z_slow,
       near(z_error, 2 * (asin(sqrt(50.125 / 100.5)) - asin(sqrt(0.125 / 100.5))) / sqrt(0.02 + 0.05 ^ 2), 1e-9) AS z_error,
       near(z_tail, 2 * (asin(sqrt(100.25 / 100.5)) - asin(sqrt(0.25 / 100.5))) / sqrt(2 * 0.02 + 0.05 ^ 2), 1e-9) AS z_tail
FROM findings WHERE operation = 'slower and failing';

-- Sensitivity. From 10 to 12 ms is ln(13 / 11) = 0.167. That is 3.3 standard errors at the default drift, and 16.6 at
-- 0.01, which a noise floor of 100 ms brings down to 1.8.
SELECT drift, threshold, noise_floor, verdict, round(z_slow::numeric, 1) AS z_slow
FROM (VALUES (0.05, 5, NULL), (0.05, 3, NULL), (0.01, 5, NULL), (0.01, 5, 100)) v(drift, threshold, noise_floor),
     gputrace_regressions('today', 'before', drift, threshold, noise_floor)
WHERE operation = 'unchanged';

-- The noise floor follows the data, so work that takes microseconds gets the same verdicts.
SELECT agree($$SELECT service, operation, verdict FROM gputrace_regressions('SELECT *, duration / 1e4 AS duration FROM today',
                   'SELECT *, duration / 1e4 AS duration FROM before') ORDER BY 1, 2$$,
             'SELECT service, operation, operation FROM findings ORDER BY 1, 2');

-- Chunks and profiles give the same rows as spans.
CREATE TABLE today_packed AS SELECT * FROM gputrace_pack('today');
CREATE TABLE today_profiles AS SELECT * FROM gputrace_profile('today');
CREATE TABLE before_profiles AS SELECT * FROM gputrace_profile('before');
SELECT current, baseline, agree(format('SELECT * FROM gputrace_regressions(%L, %L)', current, baseline), 'TABLE findings')
FROM unnest('{today,today_packed,today_profiles}'::text[]) current, unnest('{before,before_profiles}'::text[]) baseline
ORDER BY 1, 2;

-- No data is never taken for health.
SELECT verdict, count(*) FROM gputrace_regressions('SELECT * FROM today WHERE false', 'before') GROUP BY 1;
SELECT verdict, count(*) FROM gputrace_regressions('today', 'SELECT * FROM before_profiles WHERE false') GROUP BY 1;
SELECT count(*) FROM gputrace_regressions('SELECT * FROM today WHERE false', 'SELECT * FROM before WHERE false');

-- Invalid durations are left out, with a warning.
SELECT verdict, current_count, current_mean FROM gputrace_regressions(
    $$SELECT *, CASE WHEN operation <> 'slower' THEN duration END AS duration FROM today$$, 'before') WHERE operation = 'slower';

SELECT arguments, refusal(format($$SELECT FROM gputrace_regressions('today', 'before', %s)$$, arguments)) FROM unnest(ARRAY[
    'drift => -1', 'drift => NULL', $$drift => 'NaN'$$, 'threshold => 0', $$threshold => 'Infinity'$$, 'noise_floor => 0',
    $$measure => 'self'$$, 'measure => NULL', $$measure => 'own time'$$]) arguments;
SELECT refusal(format($$SELECT FROM gputrace_regressions('today', %L)$$, baseline)) FROM unnest(ARRAY[
    NULL, $$SELECT * FROM gputrace_aggregate('before')$$, 'SELECT operation, duration, is_error FROM before']) baseline;
