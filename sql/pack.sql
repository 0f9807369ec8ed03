-- Packing spans into chunks, which every function takes in place of the rows.
\i test/regress/setup.sql

CREATE TABLE odd (trace_id text, span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
                  duration float8, is_error boolean, release text);
INSERT INTO odd VALUES
    ('0af7651916cd43dd8448eb211c80319c', 'b7ad6b7169203331', NULL, 'shop', 'pay', '2024-05-01 12:00:00.000001', 1.23456789, true),
    ('0AF7651916CD43DD8448EB211C80319C', '007', 'b7ad6b7169203331', 'shop', 'naïve ☃', '1960-01-01', 0, false),
    ('', '', '', '', '', '294000-01-01', -1, NULL),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    ('a"b', 'c\d', 'e,f', 'shop', 'pay', '2024-05-01', 'NaN', false),
    ('g', 'h', 'i', 'shop', 'pay', '2024-05-01', 'Infinity', false);
CREATE TABLE packed_odd AS SELECT * FROM gputrace_pack('odd');
SELECT first_start, last_start, span_count FROM packed_odd;

-- Nothing is lost but a duration's last digits. A NULL is_error is false.
SELECT * FROM gputrace_unpack('packed_odd');

-- Absent columns stay NULL, and the others come back as the types of spans.
SELECT * FROM gputrace_unpack($$SELECT * FROM gputrace_pack(
    'SELECT 7 AS operation, 5 AS span_id, interval ''2 s'' AS duration, 1 AS is_error')$$);
SELECT first_start, last_start, span_count FROM gputrace_pack('SELECT operation, duration, is_error FROM odd');
SELECT start_time FROM gputrace_unpack($$SELECT * FROM gputrace_pack(
    'SELECT 1 AS operation, 1 AS duration, 0 AS is_error, unnest(''{-infinity, infinity}''::timestamptz[]) AS start_time')$$);
SELECT count(*) FROM gputrace_pack('SELECT * FROM odd LIMIT 0');

-- Three chunks, each with keys of its own.
CREATE TABLE spans AS SELECT * FROM random_spans(3000, 1500, 10);
CREATE TABLE baseline AS SELECT * FROM random_groups(1500, 20);
CREATE TABLE packed AS
SELECT part, p.* FROM generate_series(0, 2) part,
     gputrace_pack(format('SELECT * FROM spans WHERE (id - 1) / 1000 = %s ORDER BY id', part)) p;
\set rows 'SELECT * FROM spans ORDER BY id'
\set chunks 'SELECT * FROM packed ORDER BY part'

SELECT call, agree(format('SELECT * FROM gputrace_' || call, :'chunks'), format('SELECT * FROM gputrace_' || call, :'rows'))
FROM unnest(ARRAY[
    $$score(%L, 'baseline')$$, 'score(%L)', $$score('spans', %L)$$, $$anomalies(%L, 'baseline', top => 25)$$,
    $$score_summary(%L, 'baseline')$$, $$timeline(%L, 'baseline', '1 day') ORDER BY 2, 3$$, $$histogram(%L, 'baseline')$$,
    'aggregate(%L)', $$compare(%L, 'baseline')$$, $$compare('baseline', %L)$$, $$compare_summary(%L, 'baseline')$$,
    $$analyze(%L, 'baseline')$$]) call;

-- Chunks are read in the order given, as often as they are named.
SELECT span_index, span_id FROM gputrace_score('SELECT * FROM packed ORDER BY part DESC', 'baseline') WHERE span_index % 1000 = 1;
SELECT span_count FROM gputrace_score_summary('SELECT chunk FROM packed, generate_series(1, 2)', 'baseline');
SELECT span_count FROM gputrace_score_summary('SELECT * FROM packed LIMIT 0', 'baseline');

-- A NULL chunk, as an outer join makes, has no spans.
SELECT span_count FROM gputrace_score_summary('SELECT chunk FROM packed UNION ALL SELECT NULL', 'baseline');

-- With a chunk, a source is packed whatever else it has.
SELECT span_count FROM gputrace_score_summary('SELECT *, 1 AS duration_mean, 2 AS duration FROM packed', 'baseline');

-- Packing chunks again joins them.
CREATE TABLE repacked AS SELECT * FROM gputrace_pack(:'chunks');
SELECT span_count FROM repacked;
SELECT agree($$SELECT * FROM gputrace_unpack('repacked')$$, format('SELECT * FROM gputrace_unpack(%L)', :'chunks'));

-- Chunks obey transactions, though they are resident.
BEGIN;
DELETE FROM packed WHERE part = 1;
SELECT span_count FROM gputrace_score_summary('packed', 'baseline');
ROLLBACK;
SELECT span_count FROM gputrace_score_summary('packed', 'baseline');

-- A chunk's text is the chunk, and no cast skips the check that reading it makes.
SELECT agree($$SELECT * FROM gputrace_unpack('SELECT chunk::text::gputrace_chunk FROM packed_odd')$$,
             $$SELECT * FROM gputrace_unpack('packed_odd')$$);
SELECT refusal($$SELECT overlay(chunk::text PLACING 'ffff' FROM 3)::gputrace_chunk FROM packed_odd$$);
SELECT count(*) AS casts FROM pg_cast WHERE casttarget = 'gputrace_chunk'::regtype;

-- Spans with OpenTelemetry's ids, ten to a trace, take at most half the heap's space.
CREATE TABLE realistic AS
SELECT md5((id / 10)::text) AS trace_id, left(md5(span_id), 16) AS span_id, left(md5(parent_span_id), 16) AS parent_span_id,
       service, operation, start_time, duration, is_error
FROM random_spans(50000, 200, 30);
CREATE TABLE packed_realistic AS SELECT * FROM gputrace_pack('realistic');
SELECT pg_table_size('packed_realistic') * 2 <= pg_table_size('realistic') AS half;
