-- However the spans reach the engine, an explanation is the same, to the last bit.
\i test/regress/setup.sql
\i test/regress/shop.sql

-- Noisy times with three causes, in two hours of which the second is the current window. Some spans have weights.
CREATE TABLE spans AS
SELECT hour || trace_id AS trace_id, span_id, parent_span_id, service, operation, duration, is_error, attributes,
       start_time + hour * interval '1 hour' AS start_time, CASE WHEN right(trace_id, 2) < '2' THEN 2.5 END AS sample_weight
FROM generate_series(0, 1) hour,
     gputrace_spans(format('SELECT * FROM gputrace_pack(%L)', shop(
         format('(5 + 10 * draw(n, %1$s)) * CASE WHEN %1$s = 1 AND (pod = 3 OR tenant = 4) THEN 3 ELSE 1 END', hour),
         format('draw(n, 2 + %1$s) < CASE WHEN %1$s = 1 AND flag AND zone = 1 THEN 0.5 ELSE 0.01 END', hour), hour, 3000)));
CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans');
CREATE TABLE pieces AS
SELECT chunk FROM generate_series(0, 6) piece, gputrace_pack(format('SELECT * FROM spans WHERE abs(hashtext(trace_id)) %% 7 = %s', piece));

CREATE FUNCTION hours(source text) RETURNS text LANGUAGE sql
RETURN format('%L, %L', gputrace_window(source, '2024-05-01 01:00', NULL), gputrace_window(source, NULL, '2024-05-01 01:00'));
CREATE FUNCTION results(windows text) RETURNS text LANGUAGE sql
RETURN format($$SELECT e::text FROM gputrace_explain(%1$s, 'cart') e UNION ALL SELECT p::text FROM gputrace_partial_regressions(%1$s) p$$, windows);

-- The reference is made on the CPU, whichever executor the rest runs on.
SELECT current_setting('gputrace.executor') AS executor \gset
SET gputrace.executor = cpu;
SELECT results(hours('spans')) AS query \gset
CREATE TABLE reference AS :query;
SELECT symptom, attributes FROM gputrace_explain(gputrace_window('spans', '2024-05-01 01:00', NULL),
                                                 gputrace_window('spans', NULL, '2024-05-01 01:00'), 'cart') ORDER BY 1, 2;
SET gputrace.executor = :executor;

SELECT way, agree(results(windows), 'TABLE reference')
FROM (VALUES ('rows', hours('spans')), ('in another order', hours('SELECT * FROM spans ORDER BY duration')),
             ('a chunk', hours('packed')), ('resident', hours('packed')), ('many chunks', hours('pieces')),
             ('filters', format('%L, %L', gputrace_filter('packed', attributes => '{"service.version": "1"}'),
                                gputrace_filter('pieces', attributes => '{"service.version": "0"}')))) w (way, windows);
SELECT chunks_uploaded, chunks_resident FROM gputrace_last_run();

SET gputrace.max_rows_per_pass = 100;
SELECT agree(results(hours('pieces')), 'TABLE reference');
RESET gputrace.max_rows_per_pass;

SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT agree(results(hours('spans')), 'TABLE reference');

-- The most that the kernel can be asked: a full task of uneven weights, and 16 candidates that most spans have all of.
-- Those are the slow spans, of which a few lack one of the 16 keys.
CREATE TABLE crowded AS
SELECT n AS trace_id, 'op' AS operation, CASE WHEN n % 20 > 0 THEN 40 ELSE 10 END AS duration, false AS is_error, 1 + n % 3 AS sample_weight, keys AS attributes
FROM generate_series(1, 32768) n
LEFT JOIN (SELECT lacking, jsonb_object_agg('k' || k, 'on') AS keys FROM generate_series(0, 16) lacking, generate_series(1, 16) k
           WHERE k <> lacking GROUP BY lacking) sets ON n % 20 > 0 AND lacking = CASE WHEN n % 10 = 1 THEN n % 17 ELSE 0 END;
CREATE TABLE crowded_chunks AS SELECT * FROM gputrace_pack('crowded');
CREATE VIEW crowded_causes AS
SELECT * FROM gputrace_explain('crowded_chunks', $$SELECT 'op' AS operation, 10 AS duration, false AS is_error FROM generate_series(1, 100)$$, top => 1);
SELECT span_count = (SELECT sum(sample_weight) FROM crowded c WHERE c.attributes @> e.attributes), bad_count = span_count FROM crowded_causes e;
CREATE TABLE crowded_here AS TABLE crowded_causes;
SET gputrace.executor = cpu;
SELECT agree('TABLE crowded_here', 'TABLE crowded_causes');
SET gputrace.executor = :executor;

-- A later round tallies only the groups that an earlier cause has touched; asked by queries, as shards are, it tallies all.
-- Each of 8 operations has 3 pods of its own, and all have the same 5 tenants. Pods 1 and 20 and tenant 2 slow down.
CREATE TABLE fleet AS
SELECT is_now, is_now || '-' || n AS trace_id, 'op' || chr(97 + n % 8) AS operation, false AS is_error, 1 + n / 120 % 2 AS sample_weight,
       (5 + 10 * draw(n, is_now::int)) * CASE WHEN NOT is_now THEN 1 WHEN n % 24 IN (1, 20) THEN 3
                                              WHEN n % 5 = 2 AND draw(n, 2) < 0.25 THEN 2 ELSE 1 END AS duration,
       jsonb_build_object('pod', n % 24, 'tenant', n % 5) AS attributes
FROM generate_series(1, 7200) n, (VALUES (false), (true)) w (is_now);
CREATE TABLE fleet_now AS SELECT * FROM gputrace_pack('SELECT * FROM fleet WHERE is_now');
CREATE TABLE fleet_before AS SELECT * FROM gputrace_pack('SELECT * FROM fleet WHERE NOT is_now');
SELECT attributes FROM gputrace_explain('fleet_now', 'fleet_before') ORDER BY 1;
SELECT agree($$SELECT * FROM gputrace_explain('fleet_now', 'fleet_before')$$,
             $q$SELECT * FROM gputrace_internal.explain_by_queries($$SELECT * FROM gputrace_internal.answer('fleet_now', NULL, $1)$$,
                    $$SELECT * FROM gputrace_internal.answer('fleet_before', NULL, $1)$$, NULL, NULL, NULL, 5)$q$);
