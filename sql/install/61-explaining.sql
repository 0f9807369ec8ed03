CREATE FUNCTION gputrace_explain(
    current text, baseline text, service text DEFAULT NULL, operation text DEFAULT NULL, attributes text[] DEFAULT NULL,
    top integer DEFAULT 5)
RETURNS TABLE (
    rank integer, symptom text, attributes jsonb, same_spans jsonb, span_count bigint, bad_count bigint,
    expected_count double precision, share double precision, score double precision, example_trace_id text, explanation text)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 5;
COMMENT ON FUNCTION gputrace_explain IS 'the attributes of the spans that got slower or began to fail';

CREATE FUNCTION gputrace_partial_regressions(
    current text, baseline text, drift double precision DEFAULT 0.05, threshold double precision DEFAULT 5,
    noise_floor double precision DEFAULT NULL, attributes text[] DEFAULT NULL)
RETURNS TABLE (
    service text, operation text, verdict text, attributes jsonb, span_count bigint, z double precision,
    cost double precision, example_trace_id text, explanation text)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gputrace_partial_regressions IS 'regressions in a small part of a group, or hidden by a change of its mix';

-- Explains several scopes, with one reading of the sources. "place" is the scope's, in the two arrays. A scope with
-- nothing to search also has a row with no rank, whose symptom is 'no baseline' or 'no attributes'. Whole durations
-- show where calls were added, which own time does not.
CREATE FUNCTION gputrace_internal.explain_each(
    current text, baseline text, services text[], operations text[], attributes text[], top integer,
    by_duration boolean DEFAULT false)
RETURNS TABLE (
    place integer,
    rank integer, symptom text, attributes jsonb, same_spans jsonb, span_count bigint, bad_count bigint,
    expected_count double precision, share double precision, score double precision, example_trace_id text, explanation text)
AS 'MODULE_PATHNAME', 'gputrace_explain_each' LANGUAGE c ROWS 100;

-- The search asks its windows questions. A shard answers one with this function.
CREATE FUNCTION gputrace_internal.answer(source text, attributes text[], question bytea, by_duration boolean DEFAULT false)
RETURNS SETOF bytea
AS 'MODULE_PATHNAME', 'gputrace_answer' LANGUAGE c ROWS 1;

-- In place of each source, these take a query that is given a question as $1, and returns the answers.
CREATE FUNCTION gputrace_internal.explain_by_queries(
    current text, baseline text, service text, operation text, attributes text[], top integer)
RETURNS TABLE (
    rank integer, symptom text, attributes jsonb, same_spans jsonb, span_count bigint, bad_count bigint,
    expected_count double precision, share double precision, score double precision, example_trace_id text, explanation text)
AS 'MODULE_PATHNAME', 'gputrace_explain_by_queries' LANGUAGE c ROWS 5;

CREATE FUNCTION gputrace_internal.explain_each_by_queries(
    current text, baseline text, services text[], operations text[], attributes text[], top integer)
RETURNS TABLE (
    place integer,
    rank integer, symptom text, attributes jsonb, same_spans jsonb, span_count bigint, bad_count bigint,
    expected_count double precision, share double precision, score double precision, example_trace_id text, explanation text)
AS 'MODULE_PATHNAME', 'gputrace_explain_each_by_queries' LANGUAGE c ROWS 100;

CREATE FUNCTION gputrace_internal.partial_by_queries(
    current text, baseline text, drift double precision, threshold double precision, noise_floor double precision,
    attributes text[])
RETURNS TABLE (
    service text, operation text, verdict text, attributes jsonb, span_count bigint, z double precision,
    cost double precision, example_trace_id text, explanation text)
AS 'MODULE_PATHNAME', 'gputrace_partial_by_queries' LANGUAGE c ROWS 10;
