CREATE FUNCTION gputrace_score(
    spans text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0)
RETURNS TABLE (
    span_index bigint, trace_id text, span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean, baseline_mean real, baseline_stddev real, baseline_error_rate real,
    score real, is_anomaly boolean, problem text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_score IS 'scores every span against its group''s baseline';

CREATE FUNCTION gputrace_anomalies(
    spans text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0,
    top bigint DEFAULT NULL)
RETURNS TABLE (
    span_index bigint, trace_id text, span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean, baseline_mean real, baseline_stddev real, baseline_error_rate real,
    score real, is_anomaly boolean, problem text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_anomalies IS 'the spans whose score reaches the threshold, highest first';

CREATE FUNCTION gputrace_score_summary(
    spans text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0)
RETURNS TABLE (
    span_count bigint, anomaly_count bigint, invalid_count bigint, max_score real, max_span_index bigint,
    max_trace_id text, max_span_id text, flags integer, problems text[])
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION gputrace_score_summary IS 'counts the anomalies among spans, and finds the highest score';

CREATE FUNCTION gputrace_timeline(
    spans text, baseline text DEFAULT NULL, bucket interval DEFAULT '1 minute',
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0)
RETURNS TABLE (
    bucket_start timestamptz, service text, operation text, span_count bigint, invalid_count bigint,
    error_count bigint, anomaly_count bigint, duration_mean float8, max_score real)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_timeline IS 'counts spans, errors and anomalies for each bucket of time and group';

CREATE FUNCTION gputrace_histogram(
    spans text, baseline text DEFAULT NULL, bounds float8[] DEFAULT '{1,2,3,5,10,100}',
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0)
RETURNS TABLE (lower_bound float8, upper_bound float8, span_count bigint)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 7;
COMMENT ON FUNCTION gputrace_histogram IS 'counts the spans whose scores lie between each pair of bounds';

