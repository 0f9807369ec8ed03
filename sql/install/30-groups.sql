CREATE FUNCTION gputrace_aggregate(source text)
RETURNS TABLE (
    service text, operation text, span_count bigint, invalid_count bigint, duration_mean float8,
    duration_stddev float8, error_rate float8, duration_min float8, duration_max float8, duration_p50 float8,
    duration_p95 float8, duration_p99 float8, duration_sketch gputrace_sketch)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_aggregate IS 'aggregates spans into groups, or pools the groups of each key';

CREATE FUNCTION gputrace_percentile(sketch gputrace_sketch, fraction float8) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gputrace_percentile IS 'a percentile of a sketch''s durations, within 1%';

CREATE FUNCTION gputrace_compare(
    current text, baseline text,
    threshold float8 DEFAULT 0.25, duration_weight float8 DEFAULT 1, error_weight float8 DEFAULT 1,
    count_weight float8 DEFAULT 0, mean_floor float8 DEFAULT 0.001)
RETURNS TABLE (
    service text, operation text, presence text, current_count bigint, baseline_count bigint, count_delta bigint,
    current_mean real, baseline_mean real, duration_delta real, duration_ratio real, current_error_rate real,
    baseline_error_rate real, error_rate_delta real, score real, is_regression boolean, problem text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_compare IS 'scores how much worse each group is than in the baseline';

CREATE FUNCTION gputrace_compare_summary(
    current text, baseline text,
    threshold float8 DEFAULT 0.25, duration_weight float8 DEFAULT 1, error_weight float8 DEFAULT 1,
    count_weight float8 DEFAULT 0, mean_floor float8 DEFAULT 0.001)
RETURNS TABLE (
    group_count bigint, regression_count bigint, invalid_count bigint, max_score real, max_service text,
    max_operation text, flags integer, problems text[])
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION gputrace_compare_summary IS 'counts the groups that got worse, and finds the worst';

CREATE FUNCTION gputrace_analyze(
    spans text, baseline text DEFAULT NULL,
    span_threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', span_duration_weight float8 DEFAULT 1,
    span_error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0,
    group_threshold float8 DEFAULT 0.25, group_duration_weight float8 DEFAULT 1, group_error_weight float8 DEFAULT 1,
    count_weight float8 DEFAULT 0, mean_floor float8 DEFAULT 0.001)
RETURNS TABLE (
    service text, operation text, presence text, current_count bigint, baseline_count bigint, count_delta bigint,
    current_mean real, baseline_mean real, duration_delta real, duration_ratio real, current_error_rate real,
    baseline_error_rate real, error_rate_delta real, score real, is_regression boolean, problem text,
    anomaly_count bigint, max_span_score real, max_trace_id text, max_span_id text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_analyze IS 'compares groups and scores their spans, from one read of each source';

