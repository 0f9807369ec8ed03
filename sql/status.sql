-- What the extension says about itself: devices, runs, the engine, settings and the catalog.
\i test/regress/setup.sql

CREATE TABLE baseline AS SELECT 'x' AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate;
CREATE TABLE spans AS SELECT 'x' AS operation, n AS duration, false AS is_error FROM generate_series(1, 1000) n;

-- The cpu is always there. A device is usable, or says why not.
SELECT count(*) FILTER (WHERE executor = 'cpu' AND usable) AS cpus,
       bool_and(name <> '' AND usable = (problem IS NULL)) AS described
FROM gputrace_devices();

-- This connection has run nothing yet. Then it runs on the executor asked for, in passes of the size asked for.
SELECT count(*) FROM gputrace_last_run();
SET gputrace.max_rows_per_pass = 100;
SELECT span_count FROM gputrace_score_summary('spans', 'baseline');
SELECT current_setting('gputrace.executor') IN (executor, 'auto') AS as_asked,
       (device, executor) IN (SELECT name, executor FROM gputrace_devices() WHERE usable) AS on_a_device,
       span_count, passes >= 10 AS in_passes, chunks_uploaded, chunks_resident, read_ms >= 0 AND engine_ms >= 0 AS timed
FROM gputrace_last_run();
RESET gputrace.max_rows_per_pass;

-- A call that fails leaves the last run as it was.
SELECT refusal($$SELECT * FROM gputrace_score('SELECT *, 1 / (duration - 5) AS duration FROM spans', 'baseline')$$);
SELECT span_count FROM gputrace_last_run();

-- A chunk that the engine has never seen is uploaded once.
CREATE TABLE packed AS SELECT * FROM gputrace_pack('SELECT *, gen_random_uuid() AS trace_id FROM spans');
SELECT span_count FROM gputrace_score_summary('packed', 'baseline');
SELECT chunks_uploaded, chunks_resident FROM gputrace_last_run();
SELECT span_count FROM gputrace_score_summary('packed', 'baseline');
SELECT chunks_uploaded, chunks_resident FROM gputrace_last_run();
SELECT engine_pid NOT IN (SELECT pid FROM pg_stat_activity) AS its_own_process, resident_chunks > 0 AS holds_chunks,
       cache_hits > 0 AS has_hits, host_memory BETWEEN 1 AND host_memory_limit AS within_its_limit
FROM gputrace_status();

-- A source that looks at the jobs finds the one that is reading it, which is gone afterwards.
SELECT operation FROM gputrace_aggregate($$
    SELECT concat_ws(' ', kind, phase) AS operation, 1 AS duration, false AS is_error
    FROM gputrace_jobs() WHERE pid = pg_backend_pid()$$);
SELECT count(*) FROM gputrace_jobs() WHERE pid = pg_backend_pid();

SELECT setting, refusal('SET gputrace.' || setting)
FROM unnest(ARRAY['executor = gpu', 'max_rows_per_pass = 0', 'memory_limit = ''1MB''']) setting;

-- Every function has a comment, and only those that run no source are anything but volatile and parallel unsafe.
CREATE VIEW functions AS
SELECT * FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname LIKE 'gputrace\_%';
SELECT count(*) > 10 AS found, array_agg(proname) FILTER (WHERE obj_description(oid) IS NULL) AS uncommented FROM functions;
SELECT array_agg(proname) AS mismarked FROM functions
WHERE proargnames[1] IN ('spans', 'source', 'current', 'packed') AND proretset AND (provolatile, proparallel) <> ('v', 'u');
