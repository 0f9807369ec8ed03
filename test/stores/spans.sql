\set echo_before :ECHO \set ECHO none
-- A table of spans for the tests of stores, and ways to compare a store with it.

CREATE TABLE spans (
    trace_id text COLLATE "C", span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
    duration float8, is_error boolean, attributes jsonb);
CREATE INDEX ON spans (start_time);

-- Traces "NAME 1" and so on, a millisecond apart. Each is a root of 100 ms, with a call of 40 and a query of 10 to 16.
CREATE FUNCTION plant(name text, count integer, ago interval) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO spans (trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error, attributes)
    SELECT trace, trace || ' ' || operation, trace || parent, 'shop', operation,
           now() - ago + (n + start_ms) * interval '1 ms', duration, n % 50 = 0, attributes
    FROM generate_series(1, count) n, concat(name, ' ', n) trace,
         LATERAL (VALUES ('root', NULL, 0, 100, jsonb_build_object('tenant', (n % 3)::text)),
                         ('call', ' root', 5, 40, NULL),
                         ('query', ' root', 50, 10 + n % 7, NULL)) s (operation, parent, start_ms, duration, attributes);
END $$;

CREATE FUNCTION run(store text) RETURNS TABLE (packed_spans bigint, joined_chunks bigint, dropped_rows bigint, dropped_chunks bigint)
LANGUAGE sql AS 'SELECT packed_spans, joined_chunks, dropped_rows, dropped_chunks FROM gputrace_run_store(store)';

-- How many spans a store lacks and how many it has too many, against a table.
CREATE FUNCTION differences(store text, truth text DEFAULT 'spans') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    verdict text;
BEGIN
    EXECUTE format($query$
        SELECT format('%%s missing, %%s extra', coalesce(sum(greatest(n, 0)), 0), coalesce(sum(greatest(-n, 0)), 0))
        FROM (SELECT sum(sign) AS n
              FROM (SELECT 1 AS sign, ROW(%1$s)::text AS span FROM %2$s UNION ALL SELECT -1, ROW(%1$s)::text FROM gputrace_spans($1)) s
              GROUP BY span) s
        $query$, 'trace_id, span_id, parent_span_id, service, operation, start_time, duration::real, is_error, nullif(attributes, ''{}'')', truth)
    INTO verdict USING store;
    RETURN verdict;
END $$;

-- Profiles by own time are the same only if every trace is whole.
CREATE FUNCTION profiles_agree(a text, b text) RETURNS boolean LANGUAGE sql AS $$
    SELECT ARRAY(SELECT p::text FROM gputrace_profile(a, 'own time') p ORDER BY 1)
         = ARRAY(SELECT p::text FROM gputrace_profile(b, 'own time') p ORDER BY 1)
$$;
\set ECHO :echo_before
