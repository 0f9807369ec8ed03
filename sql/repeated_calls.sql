-- A statement that calls a function for each of many rows must not gather memory with each call.
\i test/regress/setup.sql

CREATE TABLE spans AS
SELECT 1 AS trace_id, n AS span_id, nullif(1, n) AS parent_span_id, 'checkout' AS operation,
       timestamptz '2024-05-01' AS start_time, 10 * n AS duration, false AS is_error
FROM generate_series(1, 3) n;
CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans');
CREATE TABLE baseline AS SELECT * FROM gputrace_aggregate('spans');
CREATE TABLE calls AS SELECT n, profile, duration_sketch FROM gputrace_profile('spans'), baseline, generate_series(1, 20) n;

-- The catalog caches change whenever another connection does something.
CREATE FUNCTION memory_used() RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    RETURN sum(used_bytes) FROM pg_backend_memory_contexts WHERE name NOT IN ('CacheMemoryContext', 'index info');
END $$;

-- The bytes gained for each call from the 10th to the 20th. The smallest allocation takes 16.
CREATE FUNCTION leak_of(calling_query text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    leak numeric;
BEGIN
    EXECUTE format('SELECT (max(memory_used()) FILTER (WHERE n = 20) - max(memory_used()) FILTER (WHERE n = 10)) / 10,
                           max(memory_used()) FILTER (WHERE n < 4)
                    FROM (%s) calls', calling_query) INTO leak;
    RETURN leak;
END $$;

CREATE FUNCTION answers_of(source text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN format('SELECT gputrace_internal.answer(%L, NULL, $1)', source);

-- An argument that depends on the row makes the executor call the function again.
CREATE TABLE cases (name, arguments) AS
SELECT 'gputrace_' || name, replace(arguments, '?', $$ || left('', n)$$)
FROM (VALUES ('aggregate', $$'spans'?$$), ('aggregate', $$'TABLE baseline'?$$), ('analyze', $$'spans'?, 'baseline'$$),
             ('anomalies', $$'packed'?, threshold => 1$$), ('compare', $$'spans'?, 'packed'$$),
             ('compare_summary', $$'baseline'?, 'baseline'$$), ('devices', ''), ('histogram', $$'spans'?$$),
             ('calls', $$'spans'?, 'packed'$$), ('entry_points', $$'spans'?, 'packed'$$),
             ('jobs', ''), ('last_run', ''), ('own_time', $$'spans'?$$), ('pack', $$'spans'?$$),
             ('percentile', 'duration_sketch, 0.5'), ('profile', $$'spans'?$$), ('profile_summary', 'profile'),
             ('regressions', $$'spans'?, 'packed'$$), ('score', $$'spans'?$$), ('score_summary', $$'spans'?$$),
             ('spans', $$'packed'?$$), ('status', ''), ('timeline', $$'spans'?$$), ('unpack', $$'packed'?$$),
             ('trace', $$'spans'?, '1', 'packed'$$), ('internal.traces', $$'packed'?, '{1}', 'spans'$$),
             ('explain', $$'spans'?, 'packed'$$), ('partial_regressions', $$'spans'?, 'packed'$$),
             ('internal.explain_each', $$'spans'?, 'packed', '{NULL}', '{checkout}', NULL, 5$$),
             ('internal.answer', $$'packed'?, NULL, '\x0003000000'$$),
             ('internal.explain_each', $$'spans'?, 'packed', '{NULL}', '{checkout}', NULL, 5, true$$),
             ('internal.answer', $$'packed'?, NULL, '\x0003000000', true$$),
             ('internal.explain_by_queries', $$answers_of('spans')?, answers_of('packed'), NULL, NULL, NULL, 5$$),
             ('internal.explain_each_by_queries', $$answers_of('spans')?, answers_of('packed'), '{NULL}', '{NULL}', NULL, 5$$),
             ('internal.partial_by_queries', $$answers_of('spans')?, answers_of('packed'), 0.05, 5, NULL, NULL$$),
             ('window', $$'spans'?, now(), NULL$$)) c (name, arguments);

-- A function without arguments is called again only in a select list. The constant row keeps a call that returns none.
SELECT count(*) AS cases, string_agg(format('%s(%s): %s, %s', name, arguments, in_from, in_list), E'\n')
                          FILTER (WHERE (in_from < 8 AND in_list < 8) IS NOT TRUE) AS leaking
FROM cases,
     leak_of(format('SELECT n FROM calls LEFT JOIN LATERAL %s(%s) f ON f IS NOT NULL', name, arguments)) in_from,
     leak_of(format('SELECT n, %s(%s), generate_series(1, 1) FROM calls OFFSET 0', name, arguments)) in_list;

-- No set-returning function in C is missing from the cases.
SELECT proname AS untested FROM pg_proc
WHERE probin LIKE '%gputrace' AND proretset AND proname NOT IN (SELECT split_part(name, '.', -1) FROM cases);
