-- A chunk gives the same answers wherever its bytes lie: in the row, in TOAST, compressed, or in no table at all.
\i test/regress/setup.sql

-- 24 parts of 1,000 spans, whose long ids make a megabyte a part and compress well, and a last part of 10.
CREATE TABLE spans AS
SELECT id, (id - 1) / 1000 AS part, rpad(trace_id, 1000, '.') AS trace_id, span_id,
       service, operation, start_time, duration, is_error
FROM random_spans(24010, 5, 10);
CREATE INDEX ON spans (part);
CREATE TABLE baseline AS SELECT * FROM random_groups(5, 20);
CREATE VIEW made AS
SELECT part, chunk FROM generate_series(0, 24) part, gputrace_pack(format('SELECT * FROM spans WHERE part = %s ORDER BY id', part));

-- Each source gets a window of its own, so that its chunks are not yet resident and must be fetched.
CREATE FUNCTION reads_as_rows(chunks text, since timestamptz) RETURNS TABLE (call text, verdict text) LANGUAGE sql AS $f$
    SELECT call, agree(format('SELECT * FROM gputrace_' || call, gputrace_window(chunks, since, NULL)),
                       format('SELECT * FROM gputrace_' || call, gputrace_window('SELECT * FROM spans ORDER BY id', since, NULL)))
    FROM unnest(ARRAY[$$anomalies(%L, 'baseline', top => 300)$$, $$score_summary(%L, 'baseline')$$,
                      $$timeline(%L, 'baseline', '1 hour') ORDER BY 2, 3$$, $$score(%L, 'baseline') LIMIT 2000$$]) call
$f$;

-- Chunks that a source makes as it goes. A backend keeps 16 MB of them in memory, and the rest in a file.
SELECT sum(pg_column_size(chunk)) > 20 * 2 ^ 20 AS beyond_memory FROM made;
SELECT * FROM reads_as_rows('made', NULL);

-- A column that the user has set to compress them.
CREATE TABLE compressed (part integer, chunk gputrace_chunk COMPRESSION pglz);
ALTER TABLE compressed ALTER chunk SET STORAGE extended;
INSERT INTO compressed TABLE made;
SELECT pg_column_compression(chunk) AS method, pg_column_size(chunk) < 2000 AS in_the_row, count(*)
FROM compressed GROUP BY 1, 2 ORDER BY 1, 2;
SELECT * FROM reads_as_rows('SELECT * FROM compressed ORDER BY part', '2024-05-01 12:01');

-- The default: never compressed.
CREATE TABLE stored AS TABLE made;
SELECT count(pg_column_compression(chunk)) AS compressed FROM stored;
SELECT * FROM reads_as_rows('SELECT * FROM stored ORDER BY part', '2024-05-01 12:02');
