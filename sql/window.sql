-- Windows of time, over rows and over chunks.
\i test/regress/setup.sql

-- A span each minute from 12:00 to 12:09, whose duration is its minute, and one with no time.
CREATE TABLE spans (span_id text, operation text, start_time timestamptz, duration real, is_error boolean)
PARTITION BY RANGE (start_time);
CREATE TABLE early PARTITION OF spans FOR VALUES FROM ('2024-05-01 12:00') TO ('2024-05-01 12:05');
CREATE TABLE late PARTITION OF spans FOR VALUES FROM ('2024-05-01 12:05') TO ('2024-05-01 12:10');
CREATE TABLE timeless PARTITION OF spans DEFAULT;
INSERT INTO spans SELECT n, 'x', timestamptz '2024-05-01 12:00' + n * interval '1 minute', n, false FROM generate_series(0, 9) n;
INSERT INTO spans VALUES ('none', 'x', NULL, 50, false);
CREATE TABLE packed AS SELECT p.* FROM unnest('{early, late, timeless}'::text[]) part, gputrace_pack(part) p;
CREATE TABLE baseline AS SELECT 'x' AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate;
CREATE FUNCTION ids(source text) RETURNS text
RETURN (SELECT string_agg(span_id, ' ' ORDER BY span_index) FROM gputrace_score(source, 'baseline'));

-- "since" is in and "until" is out. NULL is no bound.
SELECT since, until, ids(gputrace_window('spans', s, u)) AS rows, ids(gputrace_window('packed', s, u)) AS chunks
FROM (VALUES (time '12:03', time '12:07'), ('12:03:00.000001', '12:07:00.000001'), ('12:00', '12:05'), ('12:08', NULL),
             (NULL, '12:02'), ('12:04', '12:04'), ('13:00', '14:00')) v (since, until),
     LATERAL (SELECT date '2024-05-01' + since AS s, date '2024-05-01' + until AS u) t;
SELECT ids(gputrace_window('spans', '-infinity', 'infinity')) AS rows, ids(gputrace_window('packed', '-infinity', 'infinity')) AS chunks;
SELECT ids(gputrace_window('spans', NULL, NULL)) = ids(gputrace_window('packed', NULL, NULL)) AS alike;

-- A window of a query, and of a window.
SELECT source, ids(gputrace_window(gputrace_window(source, '2024-05-01 12:02', '2024-05-01 12:07'), '2024-05-01 12:04', NULL))
FROM unnest(ARRAY['TABLE spans; -- rows', 'SELECT chunk FROM packed -- chunks',
                  'SELECT span_id, operation, duration, is_error, start_time::timestamp AS "Start_Time" FROM spans']) source;

-- Trimmed spans take no index, and part in nothing. Minutes 3 to 6 have the mean 4.5.
SELECT gputrace_window('packed', '2024-05-01 12:03', '2024-05-01 12:07') AS middle \gset
SELECT span_count, max_score, max_span_index, max_span_id FROM gputrace_score_summary(:'middle', 'baseline');
SELECT span_index, span_id FROM gputrace_anomalies(:'middle', 'baseline', top => 2);
SELECT span_count, invalid_count, duration_mean, duration_min, duration_max FROM gputrace_aggregate(:'middle');
SELECT string_agg(span_id, ' ') FROM gputrace_unpack(:'middle');
SELECT first_start, last_start, span_count FROM gputrace_pack(:'middle');

-- A group that has no span in the window is not there at all.
SELECT count(*) FROM gputrace_aggregate(gputrace_window('packed', '2024-05-01 12:00:10', '2024-05-01 12:00:20'));

-- The text means the same window under other settings.
SET timezone = 'America/Los_Angeles';
SET datestyle = 'SQL, DMY';
SELECT gputrace_window('spans', '2024-05-01 12:03+00', '2024-05-01 12:07+00') AS elsewhere \gset
SET timezone = 'UTC';
SET datestyle = 'ISO, MDY';
SELECT ids(:'elsewhere');

-- "during" may be any range, and differ from chunk to chunk.
SELECT during, ids(format('SELECT chunk, %L::tstzrange AS during FROM packed', during))
FROM unnest(ARRAY['[2024-05-01 12:03, 2024-05-01 12:06]', '(2024-05-01 12:03, 2024-05-01 12:06)', '(2024-05-01 12:07,)', 'empty']) during;
SELECT ids('SELECT chunk, tstzrange(last_start, NULL) AS during FROM packed WHERE last_start IS NOT NULL');

-- Partitions outside the window are not read, and an index serves it.
CREATE INDEX late_start ON late (start_time);
SET enable_seqscan = off;
BEGIN;
SELECT sum(pg_stat_get_xact_numscans(oid)) FILTER (WHERE relname = 'early') AS early,
       sum(pg_stat_get_xact_numscans(oid)) FILTER (WHERE relname = 'late_start') AS indexed
FROM pg_class WHERE relnamespace = 'tour'::regnamespace \gset
SELECT ids(gputrace_window('spans', '2024-05-01 12:06', '2024-05-01 12:08'));
SELECT pg_stat_get_xact_numscans('early'::regclass) - :early AS early_scans,
       pg_stat_get_xact_numscans('late_start'::regclass) > :indexed AS used_the_index;
COMMIT;
RESET enable_seqscan;

-- Spans with no times, and groups, have no windows.
SELECT ids(gputrace_window('SELECT operation, duration, is_error FROM spans', '2024-05-01', NULL));
SELECT * FROM gputrace_aggregate(gputrace_window('baseline', '2024-05-01', NULL));
SELECT gputrace_window('DELETE FROM spans RETURNING *', '2024-05-01', NULL);

-- A window that moves within a resident chunk uploads nothing.
SELECT span_count FROM gputrace_aggregate(gputrace_window('packed', '2024-05-01 12:01', NULL));
SELECT span_count FROM gputrace_aggregate(gputrace_window('packed', '2024-05-01 12:02', NULL));
SELECT chunks_uploaded, chunks_resident FROM gputrace_last_run();

-- Only the spans within a window decide whether it has services, as its baseline must too.
CREATE TABLE mixed AS SELECT * FROM gputrace_pack($$
    SELECT nullif(n % 2, 0) AS service, 'op' AS operation, n AS duration, false AS is_error,
           timestamptz '2024-05-01 00:00+00' + n * interval '1 s' AS start_time FROM generate_series(1, 3) n$$);
SELECT n AS span, service AS baseline_service,
       split_part(refusal(format('SELECT FROM gputrace_score_summary(%L, %L)', gputrace_window('mixed', since, since + '1 s'),
                           format('SELECT %L AS service, ''op'' AS operation, 1 AS duration, false AS is_error', service))), ':', 1) AS outcome
FROM generate_series(1, 2) n, unnest('{1, NULL}'::text[]) service,
     LATERAL (SELECT timestamptz '2024-05-01 00:00+00' + n * interval '1 s' AS since) s ORDER BY 1, 2;
