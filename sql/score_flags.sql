-- Bad data: each flag, which comes first, and how it is reported.
\i test/regress/setup.sql

CREATE TABLE baseline (operation text, duration_mean float8, duration_stddev float8, error_rate float8);
INSERT INTO baseline VALUES
    ('fine', 10, 1, 0), ('always fails', 10, 1, 1), ('steady', 0, 0, 0), ('vast', 3e38, 0, 0), ('spread', 0, 1e30, 0),
    ('mean null', NULL, 1, 0), ('mean negative', -1, 1, 0), ('mean nan', 'NaN', 1, 0), ('mean infinite', 'inf', 1, 0),
    ('mean too large', 1e39, 1, 0),
    ('stddev null', 1, NULL, 0), ('stddev negative', 1, -1, 0), ('stddev nan', 1, 'NaN', 0), ('stddev infinite', 1, 'inf', 0),
    ('rate null', 1, 1, NULL), ('rate negative', 1, 1, -0.01), ('rate over 1', 1, 1, 1.01), ('rate nan', 1, 1, 'NaN');
CREATE FUNCTION one_span(operation text, duration float8) RETURNS text
RETURN format('SELECT %L AS operation, %L::float8 AS duration, true AS is_error', operation, duration);

-- Durations. Zero of either sign and the largest real are valid.
SELECT d AS given, score, is_anomaly, problem
FROM unnest('{NULL, -1, NaN, inf, -inf, 3.5e38, 0, -0, 3.4028235e38}'::float8[]) d,
     gputrace_score(one_span('fine', d), 'baseline', threshold => 0);

-- Baselines. The rates 0 and 1 are valid; "always fails" scores 2 + 0.
SELECT b.operation, score, is_anomaly, problem
FROM baseline b, gputrace_score(one_span(b.operation, 12), 'baseline', threshold => 0)
WHERE b.operation ~ 'mean|stddev|rate|fails';

-- "problem" is the first that applies. Flags 1 and 2 add up, and hide 4.
SELECT name, d, problem, flags, problems
FROM (VALUES ('unknown', 1), ('unknown', -1), ('mean null', -1), ('mean null', 1), ('steady', 1e38)) v (name, d),
     gputrace_score(one_span(name, d), 'baseline'), gputrace_score_summary(one_span(name, d), 'baseline');

-- Overflow at each step: 1e38 / 0.001, 10 * 1e38, 3e38 + 3e38, and 0 times an overflow.
SELECT step, score, is_anomaly, problem
FROM (VALUES ('divide', 'steady', 1e38, 1, 1), ('multiply', 'fine', 1e38, 10, 1), ('add', 'fine', 3e38, 1, 3e38),
             ('no weight', 'steady', 1e38, 0, 1)) v (step, name, d, dw, ew),
     gputrace_score(one_span(name, d), 'baseline', duration_weight => dw, error_weight => ew);

-- Far too fast: in slow mode the deviation is cut to 0 first, which leaves the error's 1.
SELECT mode, score, problem
FROM unnest('{slow, two-sided}'::text[]) mode, gputrace_score(one_span('vast', 0), 'baseline', duration_mode => mode);

-- Underflow and subnormals are 0, with no flag: 1e-30 / 1e30, 1e-10 / 1e30, and 1e-40 / 0.001.
SELECT name, d, score, problem
FROM (VALUES ('spread', 1e-30::float8), ('spread', 1e-10), ('steady', 1e-40), ('steady', 1e-60)) v (name, d),
     gputrace_score(one_span(name, d), 'baseline', error_weight => 0);

-- A numeric beyond double precision is bad data like any other.
SELECT problem FROM gputrace_score(
    $$SELECT 'fine' AS operation, unnest('{1e400, NaN, Infinity, 1e-400}'::numeric[]) AS duration, false AS is_error$$, 'baseline');

-- Rows that show the problems come with no warning. Those that would hide them come with one.
CREATE TABLE spans AS
SELECT 't' AS trace_id, 's' || n AS span_id, operation, duration, false AS is_error, now() AS start_time
FROM (VALUES (1, 'fine', 20), (2, 'unknown', 1), (3, 'unknown', 2), (4, 'fine', NULL), (5, 'rate nan', 1),
             (6, 'steady', 1e38)) v (n, operation, duration);
SELECT count(problem) FROM gputrace_score('spans', 'baseline');
SELECT invalid_count, flags, problems FROM gputrace_score_summary('spans', 'baseline');
SELECT sum(invalid_count) FROM gputrace_timeline('spans', 'baseline');
SELECT span_id, score FROM gputrace_anomalies('spans', 'baseline');
SELECT sum(span_count) FROM gputrace_histogram('spans', 'baseline');

-- So do invalid spans in a baseline that is aggregated on the way: the mean is that of 10 and 20.
SELECT baseline_mean FROM gputrace_score(one_span('x', 1),
    $$SELECT 'x' AS operation, unnest('{10, NULL, -1, 20}'::int[]) AS duration, false AS is_error$$);
