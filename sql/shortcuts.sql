-- Two shortcuts, each held to the long way: reading a plain table by the page, and summarising only loud spans.
\i test/regress/setup.sql

-- Packing keeps every column, so it shows all that was read. Any filter rules the shortcut out.
CREATE FUNCTION pages_agree(source text) RETURNS text
RETURN agree(format('SELECT * FROM gputrace_unpack(%L)', format('SELECT * FROM gputrace_pack(%L)', source)),
             format('SELECT * FROM gputrace_unpack(%L)', format('SELECT * FROM gputrace_pack(%L)',
                    format('SELECT * FROM (%s) s WHERE random() < 2', source))));

-- Columns of every width and alignment, NULLs anywhere, and text that is long, compressed or out of line.
CREATE TABLE spans (flag boolean, note text, small smallint, trace_id uuid, gone float8, span_id bigint, is_error boolean,
                    operation varchar, letter "char", duration interval, service text, start_time timestamptz, tail name);
INSERT INTO spans
SELECT nullif(n % 3, 2) = 1, repeat('x', nullif(n % 200, 7)), nullif(n % 5, 0), CASE WHEN n % 11 > 0 THEN md5(n::text)::uuid END,
       n, n, nullif(n % 7, 6) = 0,
       CASE n % 500 WHEN 0 THEN repeat('compressible ', 1000)
                    WHEN 1 THEN (SELECT string_agg(md5((n + i)::text), '') FROM generate_series(1, 300) i)
                    ELSE repeat('o', nullif(n % 150, 9)) END,
       'c', nullif(n % 13, 0) * interval '1 ms', 's' || nullif(n % 4, 0)::text, timestamptz '2024-05-01' + n * interval '1 s', 't'
FROM generate_series(1, 3000) n;
ALTER TABLE spans DROP COLUMN gone;
SELECT pages_agree('TABLE spans');
SELECT pages_agree('SELECT operation, operation AS service, small AS duration, flag AS is_error, note AS span_id FROM spans');

-- Old rows lack a new column, and new rows lie among them. 1,000 of the 3,000 go.
ALTER TABLE spans ADD COLUMN parent_span_id text DEFAULT 'root';
DELETE FROM spans WHERE span_id % 3 = 0;
VACUUM spans;
UPDATE spans SET parent_span_id = 'moved' WHERE span_id % 10 = 1;
SELECT pages_agree('TABLE spans');

-- Rows that the snapshot does not see stay unseen, and a filter is obeyed. Ids up to 300 leave 200 rows.
BEGIN;
DELETE FROM spans WHERE span_id > 300;
SELECT pages_agree('TABLE spans');
ROLLBACK;
SELECT pages_agree('SELECT * FROM spans WHERE span_id <= 300');

-- Each partition has its columns in another order, and one needs a filter.
CREATE TABLE parts (span_id int, operation text, duration real, is_error boolean) PARTITION BY RANGE (span_id);
CREATE TABLE part_1 PARTITION OF parts FOR VALUES FROM (0) TO (1000);
CREATE TABLE part_2 (is_error boolean, duration real, operation text, span_id int);
ALTER TABLE parts ATTACH PARTITION part_2 FOR VALUES FROM (1000) TO (2000);
INSERT INTO parts SELECT n, 'op ' || n % 9, n, n % 2 = 0 FROM generate_series(0, 1999) n;
SELECT pages_agree('TABLE parts');
SELECT pages_agree('SELECT * FROM (TABLE part_1 UNION ALL SELECT * FROM parts WHERE span_id >= 1500) s');

-- The statistics still count each row: twice 1,000 here.
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('part_1'::regclass) AS before \gset
SELECT span_count FROM gputrace_score_summary('part_1');
SELECT pg_stat_get_xact_tuples_returned('part_1'::regclass) - :before AS rows_returned;
COMMIT;

-- Quiet spans are skipped once a batch has met an anomaly: at best from its second tile of 16,384 spans on.
DROP TABLE spans;
CREATE TABLE spans AS SELECT * FROM random_spans(36000, 60, 700);
CREATE TABLE baseline AS SELECT * FROM random_groups(60, 710);
UPDATE baseline SET duration_stddev = 1 WHERE duration_stddev = 0;
-- A tile with over 2,048 loud spans is scored whole, so most of those with a problem move to sound groups.
UPDATE spans s SET service = service_of(0), operation = operation_of(0)
WHERE id % 8 > 0 AND NOT EXISTS (SELECT FROM baseline b WHERE b.operation = s.operation AND is_measure(duration_mean)
                                 AND is_measure(duration_stddev) AND is_rate(error_rate));
CREATE TABLE packed AS SELECT * FROM gputrace_pack('SELECT * FROM spans ORDER BY id');
CREATE FUNCTION summary_agrees(policy text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS expected;
    EXECUTE format('CREATE TABLE expected AS SELECT * FROM gputrace_score(''packed'', ''baseline'', %s)', policy);
    RETURN agree(format('SELECT * FROM gputrace_score_summary(''packed'', ''baseline'', %s)', policy), $query$
        SELECT count(*), count(*) FILTER (WHERE is_anomaly), count(problem), max(score),
               (array_agg(span_index ORDER BY score DESC, span_index))[1],
               (array_agg(trace_id ORDER BY score DESC, span_index))[1], (array_agg(span_id ORDER BY score DESC, span_index))[1],
               7, '{no baseline, invalid duration, invalid baseline}'::text[]
        FROM expected$query$);
END $$;
SET client_min_messages = warning;
SELECT policy, summary_agrees(policy) FROM unnest(ARRAY[
    'threshold => 3', $$duration_mode => 'two-sided', threshold => 1.7$$, 'threshold => 0', 'threshold => 1e6',
    'error_weight => 3.3', 'duration_weight => 0, threshold => 0.9']) policy;

-- Durations one step apart, on either side of 103 = mean + 3 deviations. 19,999 steps lie below, so 20,001 reach it.
SELECT span_count, anomaly_count FROM gputrace_score_summary(
    $$SELECT 1 AS operation, 103 + (20000 - n) / 131072.0 AS duration, false AS is_error FROM generate_series(0, 39999) n$$,
    'SELECT 1 AS operation, 100 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate');
