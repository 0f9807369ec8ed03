-- gputrace_trace: one trace, as a waterfall lists it.
\i test/regress/setup.sql
\i test/regress/traces.sql

CREATE FUNCTION outline(source text, baseline text = NULL) RETURNS TABLE (line text) LANGUAGE sql AS $$
    SELECT format('%s%s %s: %s, own %s', repeat('. ', depth), span_id, operation, duration, own_time) ||
           coalesce(', usual ' || round(usual_own_time), '') || CASE WHEN is_error THEN ', failed' ELSE '' END ||
           CASE WHEN on_critical_path THEN ' *' ELSE '' END
    FROM gputrace_trace(source, '1', baseline)
$$;

-- Each span is followed by what lies below it. Going back from the root's end, the critical path takes "pay", then
-- "stock", the last to end before that began. "price" ran beside "stock", and nobody waits for the consumer.
-- The root's children cover 5 to 45 and 50 to 90 ms. "pay" is a remote call, whose gap of 10 ms both ends are charged.
CREATE TABLE spans AS
SELECT n::text AS trace_id, span_id::text, parent_span_id::text, split_part(name, ': ', 1) AS service,
       split_part(name, ': ', 2) AS operation, kind, timestamptz '2024-05-01' + (n * 1000 + start) * interval '1 ms' AS start_time,
       duration, is_error, attributes
FROM generate_series(1, 3000) n,
     unnest(span(7, 1, 'mail: send', 500, 95, 'consumer') || span(6, 5, 'bank: charge', 30, 55, 'server', fails => true) ||
            span(5, 1, 'shop: pay', 40, 50, 'client') || span(4, 3, 'shop: query', 10, 12, 'client', '{"db": "main", "rows": 3}') ||
            span(3, 1, 'shop: stock', 35, 10) || span(2, 1, 'shop: price', 20, 5) || span(1, NULL, 'shop: order', 100, 0, 'server'));
SELECT outline('spans');
SELECT * FROM gputrace_trace('spans', '1') WHERE span_id = '4';

-- Own times are those of gputrace_own_time.
SELECT agree($$SELECT span_id, own_time FROM gputrace_trace('spans', '7') ORDER BY 1$$,
             $$SELECT span_id, duration FROM gputrace_own_time('spans') WHERE trace_id = '7' ORDER BY 1$$);

-- The usual is the median own time in a baseline of spans or of profiles. Here it has all at half, and no mail.
CREATE VIEW before AS
SELECT trace_id, span_id, parent_span_id, service, operation, kind, is_error, duration / 2 AS duration,
       date_trunc('second', start_time) + (start_time - date_trunc('second', start_time)) / 2 AS start_time
FROM spans WHERE service <> 'mail' AND length(trace_id) < 3;
SELECT operation, own_time, usual_own_time FROM gputrace_trace('spans', '1', 'before');
SELECT agree($$SELECT * FROM gputrace_trace('spans', '1', 'before')$$,
             $$SELECT * FROM gputrace_trace('spans', '1', 'SELECT * FROM gputrace_profile(''before'')')$$);

-- Chunks give the same, but for attributes as text. So does a trace that is split over chunks, or read by workers.
CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans');
CREATE TABLE split AS
SELECT p.* FROM unnest('{true, false}'::text[]) half, gputrace_pack(format('SELECT * FROM spans WHERE (span_id < ''4'') = %s', half)) p;
SELECT agree(format('SELECT outline(%L)', source), $$SELECT outline('spans')$$) FROM unnest('{packed, split}'::text[]) source;
SELECT attributes FROM gputrace_trace('packed', '1') WHERE attributes IS NOT NULL;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT agree($$SELECT outline('spans')$$, $$SELECT outline('packed')$$);
RESET parallel_setup_cost;
RESET min_parallel_table_scan_size;

-- A filter, or a window on chunks, chooses among traces and cuts none. Two windows on one chunk repeat no span.
SELECT source, (SELECT count(*) FROM gputrace_trace(gputrace_filter(source, service => 'bank'), '1')),
       (SELECT count(*) FROM gputrace_trace(gputrace_filter(source, service => 'nobody'), '1'))
FROM unnest('{spans, packed}'::text[]) source;
SELECT count(*) FROM gputrace_trace(gputrace_window('packed', '2024-05-01 00:00:01.05', NULL), '1');
SELECT count(*) FROM gputrace_trace(gputrace_window('packed', '2024-05-01 00:00:02', NULL), '1');
SELECT count(*) FROM gputrace_trace(gputrace_window('packed', NULL, '2024-05-01 00:00:01.05') || ' UNION ALL ' ||
                                    gputrace_window('packed', '2024-05-01 00:00:01.05', NULL), '1');

-- An id is text, whatever its column's type, and an index on that column finds it.
CREATE TABLE typed AS
SELECT trace_id AS text, trace_id::int AS int, md5(trace_id)::uuid AS uuid, int2send(trace_id::int2) AS bytea, operation, duration, is_error
FROM spans;
SELECT format('CREATE INDEX ON typed (%I)', name) FROM unnest('{text, int, uuid, bytea}'::text[]) name \gexec
ANALYZE typed;
BEGIN;
SELECT seq_scan AS scans FROM pg_stat_xact_user_tables WHERE relid = 'typed'::regclass \gset
SELECT name, (SELECT count(*) FROM gputrace_trace(source, id)),
       (SELECT count(*) FROM unnest(ARRAY['', '012', '\x0', '99999999999999999999', $$' OR true; --\$$]) odd, gputrace_trace(source, odd))
FROM (VALUES ('text', '12'), ('int', '12'), ('uuid', md5('12')::uuid::text), ('bytea', '\x000c')) v (name, id),
     format('SELECT %I AS trace_id, operation, duration, is_error FROM typed', name) source;
SELECT seq_scan - :scans FROM pg_stat_xact_user_tables WHERE relid = 'typed'::regclass;
COMMIT;

-- A call that overlaps the next by less than a tenth of that is still a step. A remote child's clock may be off.
SELECT outline(traces(1, $$span(1, NULL, 'a: root', 100) || span(2, 1, 'a: first', 52) || span(3, 1, 'a: second', 50, 50) ||
                           span(4, 3, 'b: skewed', 40, -5000) || span(5, 1, 'a: detached', 900, 60)$$));

-- An orphan is a root, and off the path even if it is longer. A cycle's longest span is its root. A repeat is listed
-- twice and counts once. A client and a server may share an id. Invalid durations and missing starts are kept.
SELECT outline(traces(1, $$span(1, NULL, 'a: root', 50, 1) || span(2, 99, 'a: orphan', 80) || span(3, 2, 'a: its child', 5)$$));
SELECT outline(traces(1, $$span(1, 3, 'a: x', 10, 2) || span(2, 1, 'a: y', 5, 3) || span(3, 2, 'a: z', 30) || span(4, 4, 'a: self', 1, 9)$$));
SELECT outline(traces(1, $$span(1, NULL, 'a: root', 50) || span(2, 1, 'a: twice', 20) || span(2, 1, 'a: twice', 20) || span(3, 2, 'a: below', 5)$$));
SELECT outline(traces(1, $$span(1, NULL, 'a: root', 50) || span(2, 1, 'b: serve', 20, 5) || span(2, 1, 'a: call', 30) || span(3, 2, 'b: work', 5, 6)$$));
SELECT outline(traces(1, $$span(1, NULL, 'a: root', 50) || span(2, 1, 'a: no start', 5, NULL) || span(3, 1, 'a: negative', -1, 1) ||
                           span(4, 1, 'a: null', NULL, 2) || span(5, 4, 'a: below', 3, 2) || span(6, 1, 'a: not a number', 'NaN', 3)$$));

-- A chain of 50,000 spans, and as many calls one after another. All of either are on the critical path.
SELECT count(*), max(depth), bool_and(on_critical_path), sum(own_time::float8)
FROM (VALUES ('nullif(n - 1, 0)', '50001 - n', '0'), ('nullif(1, n)', 'CASE n WHEN 1 THEN 50000 ELSE 1 END', 'n - 1')) v (parent, duration, start),
     gputrace_trace(format($$SELECT 1 AS trace_id, n AS span_id, %s AS parent_span_id, 'x' AS operation, %s AS duration, false AS is_error,
                                    timestamptz '2024-05-01' + (%s) * interval '1 ms' AS start_time
                             FROM generate_series(1, 50000) n$$, parent, v.duration, start), '1')
GROUP BY parent ORDER BY 2;

-- A role that cannot read the attributes gets none.
CREATE ROLE regress_gputrace_tracer;
GRANT SELECT (trace_id, span_id, parent_span_id, operation, start_time, duration, is_error) ON spans TO regress_gputrace_tracer;
SET ROLE regress_gputrace_tracer;
SELECT count(*), count(attributes), count(service) FROM gputrace_trace('spans', '1');
SELECT refusal($$SELECT * FROM gputrace_trace('packed', '1')$$);
RESET ROLE;
DROP OWNED BY regress_gputrace_tracer;
DROP ROLE regress_gputrace_tracer;

SELECT count(*) FROM gputrace_trace('spans', 'no such trace');
SELECT refusal($$SELECT * FROM gputrace_trace('spans', NULL)$$);
SELECT refusal($$SELECT * FROM gputrace_trace('typed', '1')$$);
SELECT refusal($$SELECT * FROM gputrace_trace('SELECT * FROM gputrace_profile(''before'')', '1')$$);
SELECT refusal($$SELECT * FROM gputrace_trace('spans', '1', 'SELECT * FROM gputrace_profile(''before'', ''duration'')')$$);
