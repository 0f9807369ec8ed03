
-- A function that reads a source is VOLATILE and PARALLEL UNSAFE, the defaults, since the source may be either.
-- It reads with parallel workers all the same, through this aggregate, which refuses any other caller.
-- The cost has the planner ask for workers once a source is worth their start.
CREATE FUNCTION gputrace_internal.read_transition(internal, VARIADIC "any") RETURNS internal
AS 'MODULE_PATHNAME', 'gputrace_read_transition' LANGUAGE c PARALLEL SAFE COST 10;
CREATE FUNCTION gputrace_internal.read_serialize(internal) RETURNS bytea
AS 'MODULE_PATHNAME', 'gputrace_read_serialize' LANGUAGE c STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.read_deserialize(bytea, internal) RETURNS internal
AS 'MODULE_PATHNAME', 'gputrace_read_deserialize' LANGUAGE c STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.read_combine(internal, internal) RETURNS internal
AS 'MODULE_PATHNAME', 'gputrace_read_nothing' LANGUAGE c PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.read_final(internal) RETURNS boolean
AS 'MODULE_PATHNAME', 'gputrace_read_nothing' LANGUAGE c PARALLEL SAFE;

CREATE OR REPLACE AGGREGATE gputrace_internal.read_spans(VARIADIC "any") (
    STYPE = internal,
    SFUNC = gputrace_internal.read_transition,
    SERIALFUNC = gputrace_internal.read_serialize,
    DESERIALFUNC = gputrace_internal.read_deserialize,
    COMBINEFUNC = gputrace_internal.read_combine,
    FINALFUNC = gputrace_internal.read_final,
    PARALLEL = SAFE
);

