\set echo_before :ECHO \set ECHO none
-- Ways to describe the traces of two windows in a few lines.
--
-- A trace is an expression: span() and calls(), joined by ||. In it, n is the trace's number from 1, and "now" is 1 in
-- the current window and 0 in the baseline. Times are in ms, and a name is a service, a colon and an operation.
CREATE TYPE planned_span AS (span_id integer, parent_span_id integer, name text, duration float8, start float8, kind text,
                             attributes jsonb, is_error boolean, sample_weight float8);

CREATE FUNCTION span(id integer, parent integer, name text, duration float8, start float8 = 0, kind text = NULL,
                     attributes jsonb = NULL, fails boolean = false, weight float8 = NULL)
RETURNS planned_span[] LANGUAGE sql IMMUTABLE
RETURN ARRAY[(id, parent, name, duration, start, kind, attributes, fails, weight)::planned_span];

-- Their ids count up from "id". They follow one another, unless "every" gives the time between their starts.
CREATE FUNCTION calls(count integer, id integer, parent integer, name text, duration float8, every float8 = NULL,
                      attributes jsonb = NULL)
RETURNS planned_span[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT (id + i, parent, name, duration, i * coalesce(every, duration), NULL, attributes, false, NULL)::planned_span
             FROM generate_series(0, count - 1) i);

CREATE FUNCTION tag(key text, value anycompatible) RETURNS jsonb LANGUAGE sql STABLE AS 'SELECT jsonb_build_object(key, value)';

-- A source with so many traces, spread evenly over an hour.
CREATE FUNCTION traces(count integer, trace text, now integer = 1) RETURNS text LANGUAGE sql
RETURN format($$SELECT n AS trace_id, split_part(name, ': ', 1) AS service, substr(name, strpos(name, ': ') + 2) AS operation,
                       timestamptz '2024-05-01' + (n * 3600000::bigint / %1$s + start) * interval '1 ms' AS start_time, s.*
                FROM generate_series(1, %1$s) n, (VALUES (%3$s)) w(now), unnest(%2$s) s$$, count, trace, now);

-- The groups of which there is something to say.
CREATE FUNCTION changes(count integer, trace text) RETURNS TABLE (operation text, verdict text, explanation text)
LANGUAGE sql AS $$
    SELECT operation, verdict, explanation FROM gputrace_regressions(traces(count, trace, 1), traces(count, trace, 0))
    WHERE verdict <> 'unchanged' OR explanation LIKE '%, but %'
$$;
\pset format unaligned
\pset fieldsep ' | '
\pset tuples_only on
\set ECHO :echo_before
