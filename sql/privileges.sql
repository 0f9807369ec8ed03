-- A call sees exactly what its caller may see.
\i test/regress/setup.sql

CREATE ROLE regress_gputrace_reader;
CREATE TABLE spans AS
SELECT tenant, 'secret ' || n AS trace_id, 'x' AS operation, n AS duration, false AS is_error
FROM unnest('{regress_gputrace_reader, regress_gputrace_reader, other}'::text[]) WITH ORDINALITY u (tenant, n);
CREATE TABLE packed AS
SELECT tenant, chunk FROM (SELECT DISTINCT tenant FROM spans) t,
     gputrace_pack(format('SELECT * FROM spans WHERE tenant = %L', tenant));
CREATE VIEW owners_view AS SELECT operation, duration, is_error FROM spans;
CREATE VIEW callers_view WITH (security_invoker) AS TABLE spans;
CREATE FUNCTION owners_count() RETURNS bigint SECURITY DEFINER
RETURN (SELECT span_count FROM gputrace_score_summary('tour.spans'));
GRANT SELECT ON owners_view, callers_view TO regress_gputrace_reader;
\set VERBOSITY terse

-- No privilege on the table, though its chunks are resident.
SELECT span_count FROM gputrace_score_summary('packed');
SET ROLE regress_gputrace_reader;
SELECT * FROM gputrace_score('spans');
SELECT * FROM gputrace_score('TABLE spans');
SELECT * FROM gputrace_score('owners_view', 'spans');
SELECT * FROM gputrace_score_summary('packed');
SELECT * FROM gputrace_score_summary('callers_view');
SELECT * FROM gputrace_calls('owners_view', 'spans');
SELECT * FROM gputrace_entry_points('spans', 'owners_view');
SELECT span_count, owners_count() FROM gputrace_score_summary('owners_view');
RESET ROLE;

-- A window does not hide the cause.
CREATE TABLE timed AS SELECT *, now() AS start_time FROM spans;
SET ROLE regress_gputrace_reader;
SELECT * FROM gputrace_score(gputrace_window('timed', NULL, NULL));
RESET ROLE;

-- A required column must be readable. An optional one that is not counts as absent, unless a query names it.
GRANT SELECT (operation, duration) ON spans TO regress_gputrace_reader;
SET ROLE regress_gputrace_reader;
SELECT * FROM gputrace_score('spans');
RESET ROLE;
GRANT SELECT (is_error) ON spans TO regress_gputrace_reader;
SET ROLE regress_gputrace_reader;
SELECT trace_id, duration FROM gputrace_score('spans');
SELECT max_trace_id FROM gputrace_score_summary('spans');
SELECT trace_id FROM gputrace_unpack($$SELECT * FROM gputrace_pack('spans')$$) LIMIT 1;
SELECT * FROM gputrace_score('SELECT trace_id, operation, duration, is_error FROM spans');
RESET ROLE;

-- Row security leaves the reader its own two spans, of durations 1 and 2, as rows or packed.
GRANT SELECT ON spans, packed TO regress_gputrace_reader;
ALTER TABLE spans ENABLE ROW LEVEL SECURITY;
ALTER TABLE packed ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON spans USING (tenant = current_user);
CREATE POLICY own ON packed USING (tenant = current_user);
SET ROLE regress_gputrace_reader;
SELECT trace_id, baseline_mean FROM gputrace_score('spans');
SELECT trace_id, baseline_mean FROM gputrace_score('packed');
SET row_security = off;
SELECT * FROM gputrace_score('spans');
RESET row_security;

-- An explanation names only attributes that the role can read, though the owner has just made all of them resident.
RESET ROLE;
CREATE TABLE calls AS
SELECT now, n AS trace_id, 'x' AS operation, CASE WHEN now AND n % 10 = 3 THEN 50 ELSE 10 END AS duration, false AS is_error,
       jsonb_build_object('customer', 'secret ' || n % 10) AS attributes, 'hush ' || n % 10 AS account
FROM generate_series(1, 500) n, unnest('{true, false}'::boolean[]) now;
CREATE TABLE earlier AS SELECT operation, duration, is_error, '{}'::jsonb AS attributes, '' AS account FROM calls WHERE NOT now;
DELETE FROM calls WHERE NOT now;
CREATE TABLE full_chunks AS SELECT * FROM gputrace_pack('calls');
CREATE TABLE bare_chunks AS SELECT * FROM gputrace_pack('calls', '{}');
CREATE FUNCTION named(source text, attributes text[] = NULL) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(explanation, '; ') FROM (
        SELECT explanation FROM gputrace_explain(source, 'earlier', attributes => named.attributes) UNION ALL
        SELECT explanation FROM gputrace_partial_regressions(source, 'earlier', attributes => named.attributes)) e $$;
CREATE FUNCTION owner_knows() RETURNS boolean SECURITY DEFINER RETURN named('full_chunks') LIKE '%secret 3%';
GRANT SELECT (trace_id, operation, duration, is_error) ON calls TO regress_gputrace_reader;
GRANT SELECT ON earlier, bare_chunks TO regress_gputrace_reader;
SELECT named('calls') LIKE '%secret 3%' AS key, named('calls', '{account}') LIKE '%hush 3%' AS "column";
SET ROLE regress_gputrace_reader;
SELECT owner_knows(), named('calls') AS rows, named('bare_chunks') AS chunks;
SELECT named('calls', '{customer}');
SELECT named('calls', '{account}');
SELECT named('full_chunks');
SELECT gputrace_internal.answer('full_chunks', NULL, '\x0003000000');
SELECT named('bare_chunks', '{customer}');

-- A user picks the executor and the pass size; the rest is the administrator's.
SET gputrace.max_rows_per_pass = 1000;
SET gputrace.executor = cpu;
SELECT name, left(refusal(format('SET gputrace.%s = %L', name, value)), 5) IN ('42501', '55P02') AS refused
FROM (VALUES ('memory_limit', '1GB'), ('cpu_threads', '1'), ('device', '0')) v (name, value);
RESET ROLE;

DROP OWNED BY regress_gputrace_reader;
DROP ROLE regress_gputrace_reader;
