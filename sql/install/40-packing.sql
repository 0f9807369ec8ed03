CREATE FUNCTION gputrace_pack(spans text)
RETURNS TABLE (first_start timestamptz, last_start timestamptz, span_count integer, chunk gputrace_chunk)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gputrace_pack(text) IS 'packs spans into chunks, which the engine can keep resident';

-- A default would mean dropping the function above, and users' views and grants with it. So that a revoked
-- privilege stays revoked, only a role that may execute that one can call this one.
CREATE FUNCTION gputrace_pack(spans text, attributes text[])
RETURNS TABLE (first_start timestamptz, last_start timestamptz, span_count integer, chunk gputrace_chunk)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gputrace_pack(text, text[]) IS 'packs spans into chunks, with the named columns and attributes';

CREATE FUNCTION gputrace_unpack(packed text)
RETURNS TABLE (
    trace_id text, span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_unpack IS 'the spans in chunks, as rows';

CREATE FUNCTION gputrace_spans(packed text)
RETURNS TABLE (
    trace_id text, span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean, kind text, attributes jsonb, sample_weight real)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_spans IS 'the spans in chunks, as rows, with their kinds, attributes and weights';

-- It runs nothing, but may look at a temporary table.
CREATE FUNCTION gputrace_window(source text, since timestamptz, until timestamptz) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION gputrace_window IS 'a source for the spans that start from one time until before another';

CREATE FUNCTION gputrace_filter(
    source text, service text DEFAULT NULL, operation text DEFAULT NULL, attributes jsonb DEFAULT NULL,
    excluding jsonb DEFAULT NULL, inherit boolean DEFAULT false)
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION gputrace_filter IS 'a source for the spans of a service or an operation, or with certain attributes';

