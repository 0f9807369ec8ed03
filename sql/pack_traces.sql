-- Chunks hold whole traces, whatever the order of the source.
\i test/regress/setup.sql
\pset format unaligned
\pset tuples_only on
SET max_parallel_workers_per_gather = 0;

-- 1,100,000 spans in traces of 100, each span the child of the one before. A trace starts every second, and its
-- spans lie 11,000 rows apart.
CREATE UNLOGGED TABLE scattered AS
SELECT n % 11000 AS trace_id, n / 11000 AS span_id, nullif(n / 11000, 0) - 1 AS parent_span_id, 'a' AS operation,
       timestamptz '2024-05-01' + n % 11000 * interval '1 s' AS start_time, 1 AS duration, false AS is_error
FROM generate_series(0, 1099999) n;

-- A span whose parent lay in another chunk would be an orphan.
CREATE FUNCTION census(source text, OUT spans bigint, OUT orphans bigint) LANGUAGE sql
AS $$SELECT span_count, orphan_count FROM gputrace_profile(source, 'own time'), gputrace_profile_summary(profile)$$;

-- One process takes traces in the order of their first spans, and 10,485 of them fit a chunk.
CREATE TABLE serial AS SELECT * FROM gputrace_pack('scattered');
SELECT span_count, extract(epoch FROM first_start - '2024-05-01')::int, extract(epoch FROM last_start - '2024-05-01')::int FROM serial;
SELECT * FROM census('serial');

-- Workers take them by their starts. Samples of one span in 4,096 say where the chunks part, so these barely overlap.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
CREATE TABLE parallel AS SELECT * FROM gputrace_pack('scattered');
SELECT count(*), sum(last_start - first_start) < interval '12000 s' FROM parallel;
SELECT * FROM census('parallel');

-- An ordered source whose traces are contiguous keeps its order, though workers build the chunks.
CREATE VIEW contiguous AS SELECT n / 7 AS trace_id, n AS span_id, NULL AS parent_span_id, 'a' AS operation, 1 AS duration,
                                 false AS is_error
FROM generate_series(1, 1100000) n;
CREATE TABLE ordered AS SELECT * FROM gputrace_pack('contiguous');
SELECT count(*), bool_and(span_id::int = ordinality) FROM gputrace_unpack('ordered') WITH ORDINALITY;

-- Rows with no column for parents are packed as they are read, with no temporary file, and any trace may be split.
CREATE VIEW parentless AS SELECT trace_id, span_id, operation, duration, is_error, span_id % 2 AS zone FROM scattered;
SET max_parallel_workers_per_gather = 0;
SET work_mem = '64MB';
SET temp_file_limit = 0;
SELECT span_count FROM gputrace_pack('parentless');
RESET temp_file_limit;
RESET work_mem;

-- Workers do so too, and keep the listed keys. gputrace_trace finds a trace's spans in all chunks.
SET max_parallel_workers_per_gather = 2;
SET parallel_leader_participation = off;
CREATE TABLE shared AS SELECT * FROM gputrace_pack('parentless', '{zone}');
RESET parallel_leader_participation;
SELECT span_count FROM gputrace_aggregate(gputrace_filter('shared', attributes => '{"zone": "1"}'));
SELECT count(*) FROM gputrace_trace('shared', '7');

-- A source that fits one chunk keeps its order in any case.
SELECT string_agg(span_id, ' ') FROM gputrace_unpack($$SELECT chunk FROM gputrace_pack(
    'SELECT n % 2 AS trace_id, n AS span_id, 0 AS parent_span_id, 1 AS operation, 1 AS duration, false AS is_error
     FROM generate_series(1, 6) n')$$);

-- Few spans can be too large for one chunk: these have 90 MB of names, and a chunk ends after 72 MB, between traces.
CREATE VIEW bulky AS
SELECT n % 30 AS trace_id, n / 30 AS span_id, CASE WHEN n >= 30 THEN '0' END AS parent_span_id,
       repeat('x', 60000) || n AS operation, 1 AS duration, false AS is_error
FROM generate_series(0, 1499) n;
SELECT count(*), sum(span_count), bool_and(span_count % 50 = 0) FROM gputrace_pack('bulky');

-- A trace that is too large for a chunk is split. The 24 spans in the second chunk have lost their parent.
CREATE TABLE split AS SELECT * FROM gputrace_pack($$
    SELECT 1 AS trace_id, n AS span_id, CASE WHEN n > 1 THEN 1 END AS parent_span_id, 'a' AS operation,
           timestamptz '2024-05-01' AS start_time, 1 AS duration, false AS is_error FROM generate_series(1, 1048600) n$$);
SELECT span_count FROM split;
SELECT * FROM census('split');

-- A parent's id takes no room if the parent is there, before its child or after it, and still comes back.
CREATE VIEW linked AS
SELECT n / 4 AS trace_id, left(md5(n::text), 16) AS span_id, CASE WHEN n % 4 <> 1 THEN left(md5((n / 4 * 4 + 1)::text), 16) END AS parent_span_id,
       'a' AS operation, timestamptz '2024-05-01' AS start_time, 1 AS duration, false AS is_error
FROM generate_series(0, 399) n;
CREATE TABLE small AS SELECT * FROM gputrace_pack('linked');
SELECT length(small.chunk::text) = length(roots.chunk::text)
FROM small, gputrace_pack('SELECT trace_id, span_id, operation, start_time, duration, is_error FROM linked') roots;
SELECT count(*) FROM linked JOIN gputrace_unpack('SELECT chunk::text::gputrace_chunk AS chunk FROM small') u USING (span_id, parent_span_id);

-- A trace id is stored once, and its spans point to it, unless it takes at most 5 bytes or over 128. All come back, also
-- to gputrace_anomalies, which fetches single spans' ids.
CREATE VIEW spelt AS
SELECT trace_id, n::text AS span_id, 'a' AS operation, 100 AS duration, false AS is_error
FROM unnest(ARRAY[NULL, '', '7', 'ghij', 'ghijk', md5('a'), repeat('z', 127), repeat('z', 128)]) trace_id, generate_series(1, 2) n;
CREATE TABLE listed AS SELECT chunk::text::gputrace_chunk AS chunk FROM gputrace_pack('spelt');
SELECT count(*) FROM (SELECT trace_id, span_id FROM spelt INTERSECT SELECT trace_id, span_id FROM gputrace_unpack('listed')) same;
SELECT count(*) FROM (
    SELECT trace_id, span_id FROM spelt
    INTERSECT
    SELECT trace_id, span_id FROM gputrace_anomalies('listed', $$
        SELECT 'a' AS operation, 1 + n % 2 AS duration, false AS is_error FROM generate_series(1, 100) n$$)) same;

-- Each further span of a trace takes 5 bytes for that id, 1 for each NULL id, 4 for its duration, 2 for its group, and 1
-- each for its parent, flags and trace number: 16.
SELECT (max(length(chunk::text)) - min(length(chunk::text))) / 2 / 100
FROM unnest('{100, 200}'::int[]) spans, gputrace_pack(format(
    'SELECT md5(''a'') AS trace_id, 1 AS operation, 1 AS duration, false AS is_error FROM generate_series(1, %s)', spans));
