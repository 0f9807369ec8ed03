
CREATE FUNCTION gputrace_trace(source text, trace_id text, baseline text DEFAULT NULL)
RETURNS TABLE (
    depth integer, span_id text, parent_span_id text, service text, operation text, kind text, start_time timestamptz,
    duration real, own_time real, usual_own_time real, is_error boolean, on_critical_path boolean, attributes jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 100;
COMMENT ON FUNCTION gputrace_trace IS 'one trace as a waterfall lists it, with own times and the critical path';

-- The same for several traces, with one reading of the source.
CREATE FUNCTION gputrace_internal.traces(source text, trace_ids text[], baseline text)
RETURNS TABLE (
    trace_id text,
    depth integer, span_id text, parent_span_id text, service text, operation text, kind text, start_time timestamptz,
    duration real, own_time real, usual_own_time real, is_error boolean, on_critical_path boolean, attributes jsonb)
AS 'MODULE_PATHNAME', 'gputrace_traces' LANGUAGE c;
