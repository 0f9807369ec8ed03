-- Every argument is checked, by every function that takes it, and the error names it.
\i test/regress/setup.sql

CREATE TABLE spans AS SELECT 'x' AS operation, now() AS start_time, 1 AS duration, false AS is_error;

SELECT * FROM gputrace_score('spans', threshold => -1);
SELECT * FROM gputrace_score('spans', deviation_floor => 0);
SELECT * FROM gputrace_score('spans', duration_mode => 'fast');
SELECT * FROM gputrace_compare('spans', 'spans', count_weight => NULL);

CREATE TABLE takes (function text, argument text);
INSERT INTO takes
SELECT * FROM unnest('{score, anomalies, score_summary, timeline, histogram}'::text[]),
              unnest('{threshold, duration_mode, duration_weight, error_weight, deviation_floor, min_baseline_count}'::text[]) a
UNION ALL
SELECT * FROM unnest('{compare, compare_summary}'::text[]),
              unnest('{threshold, duration_weight, error_weight, count_weight, mean_floor}'::text[]) a
UNION ALL
SELECT 'analyze', unnest('{span_threshold, duration_mode, span_duration_weight, span_error_weight, deviation_floor,
    min_baseline_count, group_threshold, group_duration_weight, group_error_weight, count_weight, mean_floor}'::text[])
UNION ALL
VALUES ('anomalies', 'top'), ('timeline', 'bucket'), ('histogram', 'bounds');

CREATE TABLE examples (pattern text, good text[], bad text[]);
INSERT INTO examples VALUES
    ('threshold|weight', '{0, 3e38}', '{NULL, -1, -1e-9, NaN, Infinity, -Infinity, 1e39}'),
    ('floor', '{1e-30, 3e38}', '{NULL, 0, -1, NaN, Infinity, 1e39, 1e-60}'),
    ('mode', '{slow, two-sided}', '{NULL, "", fast, two_sided}'),
    ('min_baseline_count', '{0, 9223372036854775807}', '{NULL, -1}'),
    ('top', '{0, NULL}', '{-1}'),
    ('bucket', '{1 microsecond, 10000 days}', '{NULL, 0, -1 minute, 1 month, 1 year 1 day, 2000000000 days}'),
    ('bounds', '{"{}", "{-1}"}', '{NULL, "{2,1}", "{1,NULL}", "{1,NaN}", "{{1,2},{3,4}}"}');

SET client_min_messages = error;
CREATE TABLE outcomes AS
SELECT function, argument, value, is_good,
       refusal(format('SELECT * FROM gputrace_%s(''spans'', ''spans'', %s => %L)', function, argument, value))
FROM takes JOIN examples ON argument ~ pattern,
     LATERAL (SELECT unnest(good), true UNION ALL SELECT unnest(bad), false) v (value, is_good);
RESET client_min_messages;

-- Class 22 is "data exception".
SELECT argument, count(DISTINCT function) AS functions,
       bool_and(refusal = 'ACCEPTED') FILTER (WHERE is_good) AS accepts_good,
       bool_and(refusal ~ ('^22...: .*\m' || argument || '\M')) FILTER (WHERE NOT is_good) AS refuses_bad_by_name
FROM outcomes GROUP BY 1 ORDER BY 1;

-- A policy is checked even if there is nothing to score.
SELECT refusal($$SELECT * FROM gputrace_score('SELECT * FROM spans LIMIT 0', error_weight => -1)$$);

-- Only a baseline for scoring may be NULL.
SELECT call, refusal('SELECT * FROM gputrace_' || call) FROM unnest(ARRAY[
    'score(NULL)', 'anomalies(NULL)', 'score_summary(NULL)', 'timeline(NULL)', 'histogram(NULL)', 'aggregate(NULL)',
    'compare(NULL, ''spans'')', 'compare(''spans'', NULL)', 'compare_summary(''spans'', NULL)',
    'analyze(NULL, ''spans'')', 'pack(NULL)', 'unpack(NULL)']) call;

-- Numbers of any type may be computed.
SELECT span_count FROM gputrace_score_summary('spans', threshold => (SELECT avg(duration) FROM spans),
    duration_weight => 1::real, error_weight => 2::bigint, deviation_floor => sqrt(2), min_baseline_count => 1::smallint);
