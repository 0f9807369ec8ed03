CREATE FUNCTION gputrace_own_time(spans text)
RETURNS TABLE (
    trace_id text, span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_own_time IS 'the spans, each with the time that it answers for itself as its duration';

CREATE FUNCTION gputrace_profile(source text, measure text DEFAULT 'auto')
RETURNS TABLE (service text, operation text, profile gputrace_group_profile)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_profile IS 'a profile for each group of some spans, or pooled from other profiles';

CREATE FUNCTION gputrace_profile_summary(profile gputrace_group_profile)
RETURNS TABLE (
    measure text, span_count bigint, invalid_count bigint, error_count bigint, orphan_count bigint,
    mean double precision, sketch gputrace_sketch, slowest_trace_id text, failed_trace_id text)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION gputrace_profile_summary IS 'what a profile holds';

CREATE FUNCTION gputrace_regressions(
    current text, baseline text, drift double precision DEFAULT 0.05, threshold double precision DEFAULT 5,
    noise_floor double precision DEFAULT NULL, measure text DEFAULT 'auto')
RETURNS TABLE (
    service text, operation text, verdict text, is_regression boolean, cost double precision,
    service_cost double precision, measure text, current_count bigint, baseline_count bigint,
    current_mean double precision, baseline_mean double precision,
    current_p50 double precision, baseline_p50 double precision,
    current_p95 double precision, baseline_p95 double precision,
    current_error_rate double precision, baseline_error_rate double precision,
    z_slow double precision, z_tail double precision, z_error double precision,
    added_per_call double precision, added_total double precision, example_trace_id text, explanation text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_regressions IS 'a verdict for each group, most costly first';


CREATE FUNCTION gputrace_calls(
    current text, baseline text, drift double precision DEFAULT 0.05, threshold double precision DEFAULT 5,
    noise_floor double precision DEFAULT NULL, measure text DEFAULT 'auto')
RETURNS TABLE (
    service text, operation text, callee_service text, callee_operation text,
    current_calls double precision, baseline_calls double precision,
    current_mean double precision, baseline_mean double precision,
    added_per_call double precision, verdict text, is_regression boolean)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_calls IS 'how often each operation calls each other, now and in the baseline';

CREATE FUNCTION gputrace_entry_points(
    current text, baseline text, drift double precision DEFAULT 0.05, threshold double precision DEFAULT 5,
    noise_floor double precision DEFAULT NULL, measure text DEFAULT 'auto')
RETURNS TABLE (
    service text, operation text, verdict text, is_worse boolean, current_count bigint, baseline_count bigint,
    current_mean double precision, baseline_mean double precision,
    current_error_rate double precision, baseline_error_rate double precision,
    z_slow double precision, z_error double precision, findings jsonb, explanation text)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 100;
COMMENT ON FUNCTION gputrace_entry_points IS 'what users feel, and the regressions that account for it';

CREATE FUNCTION gputrace_fold_name(name text) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gputrace_fold_name IS 'a name with {id} in place of each id';
