-- The same spans make the same profiles, byte for byte, whichever way they take to the engine.
\i test/regress/setup.sql
\i test/regress/awkward.sql
\pset format unaligned
\pset tuples_only on
SET client_min_messages = error;
SET max_parallel_workers_per_gather = 0;

-- There are 4 services of 5 operations, and so 20 profiles for each of the two measures.
CREATE TABLE spans AS SELECT *, dice(hashtext(trace_id), 0, 3) AS part FROM awkward_spans(40000);
UPDATE spans SET part = 0 WHERE part IS NULL;
CREATE TABLE shuffled AS SELECT * FROM spans ORDER BY dice(place, 99, 1000000);
CREATE FUNCTION profiles(source text) RETURNS TABLE (measure text, service text, operation text, digest text) LANGUAGE sql AS $$
    SELECT m, service, operation, md5(profile::text) FROM unnest('{own time, duration}'::text[]) m, gputrace_profile(source, m)
$$;
CREATE FUNCTION same(source text, expected text) RETURNS text LANGUAGE sql
RETURN agree(format('SELECT * FROM profiles(%L)', source), 'TABLE ' || expected);
CREATE TABLE detailed AS SELECT * FROM profiles('spans');

-- Each span is counted once.
SELECT agree($$SELECT service, operation, span_count, error_count FROM gputrace_profile('spans'), gputrace_profile_summary(profile)$$,
             $$SELECT service, operation, count(*), count(*) FILTER (WHERE is_error) FROM spans
               WHERE duration >= 0 AND duration < 'infinity' GROUP BY 1, 2 ORDER BY 1, 2$$);

-- Rows in any order, and chunks, whether they are uploaded or resident.
CREATE TABLE one_chunk AS SELECT chunk FROM gputrace_pack('shuffled');
CREATE TABLE three_chunks AS
SELECT part, chunk FROM generate_series(0, 2) part, gputrace_pack('SELECT * FROM spans WHERE part = ' || part);
SELECT source, same(source, 'detailed') FROM unnest('{shuffled, one_chunk, three_chunks, three_chunks}'::text[]) source;
SELECT chunks_uploaded, chunks_resident FROM gputrace_last_run();

-- A comparison of spans says what that of their stored profiles does.
CREATE TABLE stored AS SELECT part, p.* FROM generate_series(0, 1) part, gputrace_profile('SELECT * FROM spans WHERE part = ' || part) p;
SELECT agree($$SELECT * FROM gputrace_regressions('SELECT * FROM shuffled WHERE part = 1', 'SELECT chunk FROM three_chunks WHERE part = 0')$$,
             $$SELECT * FROM gputrace_regressions('SELECT * FROM stored WHERE part = 1', 'SELECT * FROM stored WHERE part = 0')$$);

-- A version 1 chunk has no kinds, weights or attributes, and need not hold whole traces. It is a version 2 chunk
-- without its extras, whose size is at byte 60, and with 1 as its version, at byte 36. It also spells out every
-- parent's id, which version 2 does only where it finds no such span. So those are packed in capitals, and mended here.
-- It spells out every trace id too, as version 2 does the shortest.
CREATE FUNCTION first_version(chunk gputrace_chunk) RETURNS gputrace_chunk LANGUAGE sql AS $$
    SELECT (sha256(body) || body)::text::gputrace_chunk
    FROM (SELECT replace(chunk::text, encode('SPAN-', 'hex'), encode('span-', 'hex'))::bytea OFFSET 0) whole (b),
         LATERAL (SELECT sum(get_byte(b, 60 + i) << 8 * i)::int FROM generate_series(0, 3) i) extras (size),
         LATERAL (SELECT substr(overlay(set_byte(set_byte(b, 36, 1), 39, get_byte(b, 39) & 1) PLACING '\x00000000' FROM 61),
                                33, length(b) - size - 32) OFFSET 0) cut (body)
$$;
CREATE VIEW bare AS
SELECT place, part, CASE WHEN trace_id IS NOT NULL THEN dense_rank() OVER (ORDER BY trace_id) END AS trace_id,
       'span-' || span_id AS span_id, 'span-' || nullif(parent_span_id, '') AS parent_span_id,
       service, operation, start_time, duration, is_error FROM spans;
CREATE VIEW unlinked AS
SELECT place, part, trace_id, span_id, upper(parent_span_id) AS parent_span_id, service, operation, start_time, duration, is_error FROM bare;
CREATE TABLE plain AS SELECT * FROM profiles('bare');
CREATE TABLE old AS
SELECT first_version(chunk) AS chunk FROM generate_series(0, 3) n, gputrace_pack('SELECT * FROM unlinked WHERE place % 4 = ' || n);
CREATE TABLE mixed AS
SELECT first_version(chunk) AS chunk FROM generate_series(0, 1) n, gputrace_pack('SELECT * FROM unlinked WHERE part > 0 AND place % 2 = ' || n)
UNION ALL SELECT chunk FROM gputrace_pack('SELECT * FROM bare WHERE part = 0');
CREATE TEMPORARY TABLE old_temporary AS TABLE old;
SELECT source, same(source, 'plain') FROM unnest('{old, mixed}'::text[]) source;

-- Many short passes.
SET gputrace.max_rows_per_pass = 1000;
SELECT source, same(source, 'detailed') FROM unnest('{spans, three_chunks}'::text[]) source;
RESET gputrace.max_rows_per_pass;
CREATE TABLE of_errors AS SELECT * FROM profiles(gputrace_filter('three_chunks', attributes => '{"is_error": "true"}'));

-- With this limit an upload may have 32,768 spans. So the rows go in several, and so does the one large chunk.
SET gputrace.memory_limit = '32MB';
SELECT source, same(source, 'detailed') FROM unnest('{shuffled, one_chunk, three_chunks}'::text[]) source;

-- Workers read, unpack and send, with the leader and without it.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT source, same(source, 'detailed') FROM unnest('{shuffled, one_chunk}'::text[]) source;
SELECT source, same(source, 'plain') FROM unnest('{old, mixed, old_temporary}'::text[]) source;
SET parallel_leader_participation = off;
SELECT same('shuffled', 'detailed');

-- They upload the chunks that are not resident, each under its own mask. Only the leader can read a temporary table's.
CREATE TABLE fresh AS SELECT chunk FROM generate_series(0, 1) part, gputrace_pack('SELECT *, 0 AS other FROM spans WHERE part = ' || part);
CREATE TEMPORARY TABLE fresh_temporary AS SELECT chunk FROM gputrace_pack('SELECT *, 0 AS other FROM spans WHERE part = 2');
SELECT same(gputrace_filter('TABLE fresh_temporary UNION ALL TABLE fresh', attributes => '{"is_error": "true"}'), 'of_errors');
SELECT chunks_uploaded, chunks_resident FROM gputrace_last_run();

-- Workers are planned, and none is free.
SET max_parallel_workers = 0;
SELECT same('shuffled', 'detailed'), same('old', 'plain');
RESET max_parallel_workers;

-- Workers' files count against temp_file_limit, and a small source needs none.
SET temp_file_limit = 0;
SELECT replace(refusal($$SELECT gputrace_profile('shuffled', 'own time')$$), '"', '');
SET max_parallel_workers_per_gather = 0;
SELECT same('shuffled', 'detailed');
SELECT count(*) AS file_sets_left FROM pg_ls_dir('base/pgsql_tmp') name WHERE name LIKE 'pgsql_tmp' || pg_backend_pid() || '.%.fileset';
