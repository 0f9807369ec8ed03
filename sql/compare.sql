-- Comparing groups: the formula, groups on one side, flags, and the summary.
\i test/regress/setup.sql

CREATE TABLE baseline (service text, operation text, span_count bigint, duration_mean float8, error_rate float8);
CREATE TABLE current (LIKE baseline);
INSERT INTO baseline VALUES
    ('shop', 'slower', 100, 10, 0), ('shop', 'faster', 100, 10, 0.5), ('shop', 'failing', 100, 10, 0.25),
    ('shop', 'borderline', 100, 8, 0), ('shop', 'gone', 40, 1, 0), (NULL, 'busier', 10, 4, 0);
INSERT INTO current VALUES
    (NULL, 'busier', 40, 4, 0),         -- 0, and a count term of 3
    ('shop', 'new', 5, 1000, 1),        -- only a count term, of 5 / 1
    ('shop', 'borderline', 100, 10, 0), -- 0.25: on the threshold
    ('shop', 'failing', 100, 10, 0.75), -- 0.5
    ('shop', 'faster', 50, 5, 0),       -- 0, and a count term of 0.5
    ('shop', 'slower', 100, 25, 0.125); -- 1.5 + 0.125

SELECT * FROM gputrace_compare('current', 'baseline');
SELECT * FROM gputrace_compare_summary('current', 'baseline');

-- 0.5, 2, 0.25, 0.5, 2.5, 3.5 and 1.5.
SELECT operation, score, is_regression
FROM gputrace_compare('current', 'baseline', threshold => 2, duration_weight => 2, error_weight => 4, count_weight => 0.5);

-- The floor stands in for a smaller mean: 25 / 20.
SELECT baseline_mean, duration_ratio, score FROM gputrace_compare('current', 'baseline', 0.25, 1, 0, 0, 20)
WHERE operation = 'slower';

CREATE FUNCTION one_group(count numeric, mean float8, rate float8) RETURNS text
RETURN format('SELECT ''x'' AS operation, %L::numeric AS span_count, %L::float8 AS duration_mean, %L::float8 AS error_rate',
              count, mean, rate);

-- count_delta is exact where a real, or a double, is not.
SELECT count_delta, score > 0 AS counts
FROM gputrace_compare(one_group(9007199254740993, 1, 0), one_group(9007199254740992, 1, 0), count_weight => 1);

-- An invalid group, on each side.
SELECT v.*, c.problem AS as_current, b.problem AS as_baseline, c.score + b.score AS scores,
       c.is_regression OR b.is_regression AS regression
FROM (VALUES (NULL, 1, 0), (-1, 1, 0), ('NaN', 1, 0), ('inf', 1, 0), (1, NULL, 0), (1, -1, 0), (1, 'NaN', 0), (1, 'inf', 0),
             (1, 1e39, 0), (1, 1, NULL), (1, 1, -0.1), (1, 1, 1.1), (1.0, 1::float8, 'NaN'::float8)) v (count, mean, rate),
     gputrace_compare(one_group(count, mean, rate), one_group(1, 1, 0), threshold => 0) c,
     gputrace_compare(one_group(1, 1, 0), one_group(count, mean, rate), threshold => 0) b;

-- Both at once, and overflow: 1e38 / 0.001.
SELECT problem FROM gputrace_compare(one_group(1, -1, 0), one_group(1, -1, 0));
SELECT * FROM gputrace_compare_summary(one_group(1, -1, 0), one_group(1, -1, 0));
SELECT score, is_regression, problem FROM gputrace_compare(one_group(1, 1e38, 0), one_group(1, 0, 0));
SELECT * FROM gputrace_compare_summary(one_group(1, 1e38, 0), one_group(1, 0, 0));

-- An absent side is never flagged; the side that is there may be.
\set none 'SELECT * FROM baseline LIMIT 0'
SELECT presence, problem FROM gputrace_compare(one_group(1, -1, 0), :'none');
SELECT presence, problem FROM gputrace_compare(:'none', one_group(1, -1, 0));
SELECT count(*) FROM gputrace_compare(:'none', :'none');
SELECT * FROM gputrace_compare_summary(:'none', :'none');

-- Ties go to the first key, however the rows are ordered.
SELECT max_score, max_service, max_operation
FROM gputrace_compare_summary('SELECT * FROM baseline ORDER BY operation DESC', 'baseline');

-- Spans serve on either side: 2 spans with mean 30 and one error, against "slower".
CREATE TABLE spans AS SELECT 'shop' AS service, 'slower' AS operation, n * 20 AS duration, n = 1 AS is_error FROM generate_series(1, 2) n;
SELECT current_count, current_mean, score FROM gputrace_compare('spans', 'baseline') WHERE presence = 'both';
SELECT baseline_count, baseline_mean, score FROM gputrace_compare('baseline', 'spans') WHERE presence = 'both';

-- Spans that aggregating leaves out are reported.
INSERT INTO spans VALUES ('shop', 'slower', NULL, true);
SELECT current_count, current_mean, score FROM gputrace_compare('spans', 'baseline') WHERE presence = 'both';
