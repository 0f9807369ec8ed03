-- Comparing and scoring in one call.
\i test/regress/setup.sql

CREATE TABLE baseline AS
SELECT operation, 4 AS span_count, 10 AS duration_mean, 2 AS duration_stddev, 0 AS error_rate
FROM unnest('{gone, slow, steady}'::text[]) operation;
CREATE TABLE spans (trace_id text, span_id text, operation text, duration real, is_error boolean);
INSERT INTO spans VALUES
    ('a', '1', 'steady', 8, false), ('a', '2', 'steady', 12, false),  -- 0 and 1; the mean is unchanged
    ('b', '1', 'slow', 10, true), ('b', '2', 'slow', 26, false),      -- 1 and 8
    ('c', '1', 'slow', 26, false), ('c', '2', 'slow', 18, false);     -- 8 and 4; the group scores 1 + 0.25

SELECT * FROM gputrace_analyze('spans', 'baseline');

-- Each policy reaches its own half. Spans of "slow": 3, 4, 4, 2; of "steady": 0.5, 0.5.
-- Groups: "gone" 1, "slow" 2 * 1 + 4 * 0.25, "steady" 0.5.
SELECT operation, score, is_regression, anomaly_count, max_span_score, max_span_id
FROM gputrace_analyze('spans', 'baseline', span_threshold => 2.5, duration_mode => 'two-sided',
    span_duration_weight => 0.5, span_error_weight => 3, group_threshold => 1, group_duration_weight => 2,
    group_error_weight => 4, count_weight => 1);

-- The floors: (26 - 10) / 4, and 20 / 16 - 1 + 0.25.
SELECT score, max_span_score FROM gputrace_analyze('spans', 'baseline', deviation_floor => 4, mean_floor => 16)
WHERE operation = 'slow';

-- The spans of a new group have no baseline, which its row would not show.
INSERT INTO spans VALUES ('d', '1', 'new', 1000, true);
SELECT presence, score, anomaly_count, max_span_score, max_trace_id FROM gputrace_analyze('spans', 'baseline')
WHERE operation = 'new';

-- Each source is read once.
CREATE FUNCTION noisy(name text) RETURNS SETOF spans LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'read %', name;
    RETURN QUERY TABLE spans;
END $$;
SELECT count(*) FROM gputrace_analyze($$SELECT * FROM noisy('spans')$$, $$SELECT * FROM noisy('baseline')$$);

SELECT operation, presence, anomaly_count FROM gputrace_analyze('SELECT * FROM spans LIMIT 0', 'baseline');
