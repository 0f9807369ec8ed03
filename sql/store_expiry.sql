-- A store drops rows and chunks only if it is asked to, and rows only once every store of the table has packed them.
\i test/regress/setup.sql
\i test/stores/spans.sql
SET client_min_messages = warning;

-- 10 traces, which are 30 spans, on each of the last 4 days, and 3 spans now.
SELECT count(plant('day ' || n, 10, ago => n * interval '24 hours')) FROM generate_series(1, 4) n;
SELECT plant('now', 1, ago => '0');
CREATE TABLE truth AS TABLE spans;
SELECT gputrace_create_store('traces', 'spans', delay => '1 hour', schedule => 'none');
SELECT * FROM run('traces');

-- A second store holds the rows back until it has packed them too: at first all, then those of the last two days.
SELECT gputrace_create_store('slow', 'spans', delay => '60 hours', schedule => 'none'), gputrace_alter_store('traces', keep_rows => '0');
SELECT dropped_rows FROM run('traces');
SELECT packed_spans, dropped_rows FROM run('slow');
SELECT dropped_rows FROM run('traces');

-- So it does with a late span.
WITH late AS (INSERT INTO spans (operation, start_time, duration, is_error) VALUES ('late', now() - interval '80 hours', 1, false) RETURNING *)
INSERT INTO truth TABLE late;
SELECT packed_spans, dropped_rows FROM run('traces');
SELECT differences('traces', 'truth'), differences('slow', 'truth');
SELECT gputrace_drop_store('slow');

-- Fresh rows stay, whatever keep_rows says.
SELECT dropped_rows FROM run('traces');
SELECT count(*) AS rows, differences('traces', 'truth'), profiles_agree('traces', 'truth') FROM spans;

-- The one chunk has expired in part. Its old spans are hidden at once, and left out when it is next written.
SELECT gputrace_alter_store('traces', keep_chunks => '60 hours');
DELETE FROM truth WHERE start_time < now() - interval '60 hours';
SELECT dropped_chunks FROM run('traces');
SELECT packed_spans, differences('traces', 'truth') FROM gputrace_stores;
SELECT gputrace_alter_store('traces', reset => '{keep_rows, keep_chunks}'), plant('more', 1, ago => '2 hours');
INSERT INTO truth SELECT * FROM spans WHERE trace_id = 'more 1';
SELECT * FROM run('traces');
SELECT keep_rows, keep_chunks, packed_spans, differences('traces', 'truth') FROM gputrace_stores;

-- keep_chunks drops no row.
SELECT gputrace_alter_store('traces', keep_chunks => '1 hour');
SELECT dropped_rows, dropped_chunks FROM run('traces');
SELECT (SELECT count(*) FROM spans) AS rows, count(*) AS spans FROM gputrace_spans('traces');
SELECT gputrace_drop_store('traces');

-- A partitioned table, in two levels and with other types. One partition has its columns in another order.
DROP TABLE spans;
CREATE TABLE spans (
    trace_id uuid, span_id bytea, service text, operation text, "Start_Time" timestamptz, duration interval, is_error integer, region text)
PARTITION BY LIST (lower(region));
CREATE TABLE eu PARTITION OF spans FOR VALUES IN ('eu') PARTITION BY RANGE ("Start_Time");
CREATE TABLE eu_all PARTITION OF eu DEFAULT;
CREATE TABLE us (region text, is_error integer, duration interval, "Start_Time" timestamptz, operation text, service text, span_id bytea, trace_id uuid);
CREATE FUNCTION add(part regclass, region text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($query$
        INSERT INTO %s (trace_id, span_id, operation, "Start_Time", duration, is_error, region)
        VALUES (md5($1)::uuid, '\x01', 'get', '2024-05-01', '2 s', 0, $1)$query$, part) USING region;
END $$;
CREATE VIEW regions AS SELECT attributes, count(*), sum(duration) FROM gputrace_spans('traces') GROUP BY 1 ORDER BY 1;
SELECT add('spans', 'eu'), add('us', 'us'), gputrace_create_store('traces', 'spans', attributes => '{region}', schedule => 'none');
SELECT packed_spans FROM run('traces');

-- A move to another partition is an insert, which would count the span again.
SELECT refusal($$UPDATE spans SET region = 'us'$$);
UPDATE spans SET region = region, operation = 'put';

-- An attached table's rows are found by the next run, which does not take a late one twice. Nor does it if that comes back.
ALTER TABLE spans ATTACH PARTITION us FOR VALUES IN ('us');
SELECT add('us', 'us');
SELECT packed_spans FROM run('traces');
ALTER TABLE spans DETACH PARTITION us;
SELECT add('us', 'us');
ALTER TABLE spans ATTACH PARTITION us FOR VALUES IN ('us');
SELECT gputrace_alter_store('traces', keep_rows => '0');
SELECT packed_spans, dropped_rows FROM run('traces');
TABLE regions;
SELECT count(*) FROM gputrace_trace('traces', md5('us')::uuid::text);
SELECT gputrace_drop_store('traces');
