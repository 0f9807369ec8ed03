-- A store holds each span of its table once, whenever and however often it runs.
\i test/regress/setup.sql
\i test/stores/spans.sql
SET client_min_messages = warning;

-- Runs are an hour apart and 90 minutes behind, so a span of the last hour is never due, and one of 3 hours ago always is.
SELECT plant('old', 300, ago => '5 hours'), plant('new', 20, ago => '10 minutes');
SELECT gputrace_create_store('traces', 'spans', every => '1 hour', delay => '90 minutes', schedule => 'none');
SELECT name, spans, every, delay, keep_rows, schedule, packed_until, next_due <= now() AS is_due, chunk_count FROM gputrace_stores;
SELECT differences('traces');

-- 300 traces of 3 spans are due. A second run has nothing to do.
SELECT * FROM run('traces');
SELECT * FROM run('traces');
SELECT next_due = packed_until + '2.5 hours' AS is_next, next_due > now() - interval '1 minute' AS is_ahead, chunk_count, packed_spans
FROM gputrace_stores;
SELECT differences('traces');

-- Every kind of function gives what the rows give.
SELECT agree($$SELECT * FROM gputrace_aggregate('traces') ORDER BY 1, 2$$, $$SELECT * FROM gputrace_aggregate('spans') ORDER BY 1, 2$$);
SELECT agree($$SELECT span_count, anomaly_count FROM gputrace_score_summary('TRACES', threshold => 1)$$,
             $$SELECT span_count, anomaly_count FROM gputrace_score_summary('spans', threshold => 1)$$);
SELECT agree($$SELECT trace_id, span_id, score FROM gputrace_anomalies('traces', threshold => 1, top => 1000) ORDER BY 1, 2$$,
             $$SELECT trace_id, span_id, score FROM gputrace_anomalies('spans', threshold => 1, top => 1000) ORDER BY 1, 2$$);
SELECT profiles_agree('traces', 'spans');

-- Windows and filters nest in any order. Every third trace is tenant 0's, which only its root says.
SELECT (SELECT count(*) FROM gputrace_unpack(source)) AS spans, expected
FROM (VALUES (gputrace_window('traces', NULL, now() - interval '1 hour'), 900),
             (gputrace_window('traces', now() - interval '1 hour', NULL), 60),
             (gputrace_window('traces', now(), now() - interval '1 day'), 0),
             (gputrace_filter('traces', operation => 'query'), 320),
             (gputrace_filter('traces', attributes => '{"tenant": 0}'), 106),
             (gputrace_window(gputrace_filter('traces', attributes => '{"tenant": 0}', inherit => true), now() - interval '1 hour', NULL), 18),
             (gputrace_filter(gputrace_window('traces', NULL, now() - interval '1 hour'), attributes => '{"tenant": 0}', inherit => true), 300))
    cases (source, expected);

-- A late span is there at once, and in its trace: the root's own time falls from 100 - 40 - 13 to 37.
INSERT INTO spans SELECT trace_id, 'late', span_id, 'cache', 'get', start_time + '80 ms', 10, false FROM spans WHERE span_id = 'old 3 root';
SELECT loose_spans FROM gputrace_stores;
SELECT differences('traces'), profiles_agree('traces', 'spans');
SELECT depth, span_id, own_time FROM gputrace_trace('traces', 'old 3');
SELECT span_id FROM gputrace_unpack(gputrace_filter('traces', 'cache', attributes => '{"tenant": 0}', inherit => true));
SELECT * FROM run('traces');
SELECT chunk_count, packed_spans, loose_spans FROM gputrace_stores;
SELECT differences('traces'), profiles_agree('traces', 'spans');

-- So are spans with no start, from long ago and from next year, and one that is the twin of a packed one.
INSERT INTO spans (operation, start_time, duration, is_error)
SELECT 'odd', t, 0.1, true FROM unnest('{NULL, -infinity, 1970-01-01, 2999-01-01, infinity}'::timestamptz[]) t;
INSERT INTO spans SELECT * FROM spans WHERE span_id = 'old 7 query';
SELECT differences('traces');
SELECT * FROM run('traces');
SELECT differences('traces'), profiles_agree('traces', 'spans');

-- A copy is exact under any settings, and outlasts a change of the table's columns.
SET extra_float_digits = -10;
SET datestyle = 'SQL, DMY';
INSERT INTO spans VALUES ('t', 's', NULL, E'"\\', 'exact', '2020-02-01 00:00:00.000001', 1.0 / 3, true, '{"a": "\"é"}');
RESET extra_float_digits;
SET datestyle = 'ISO, MDY';
ALTER TABLE spans ADD note text;
SELECT differences('traces');
ALTER TABLE spans DROP note;
SELECT * FROM run('traces');

-- A span that is rolled back was never there, and a failed run leaves all as it was.
BEGIN;
SELECT plant('undone', 1, ago => '5 hours');
SELECT packed_spans FROM run('traces');
ROLLBACK;
SELECT differences('traces');

-- A span cannot move across packed_until.
SELECT refusal($$UPDATE spans SET start_time = now() WHERE span_id = 'old 1 root'$$);
SELECT refusal($$UPDATE spans SET start_time = '2020-01-01' WHERE span_id = 'new 1 root'$$);
UPDATE spans SET start_time = start_time - interval '1 ms' WHERE span_id = 'new 1 root';
SELECT differences('traces');

-- Rows that came in while the trigger was off are found by the next run.
ALTER TABLE spans DISABLE TRIGGER USER;
SELECT plant('unseen', 2, ago => '5 hours');
SELECT refusal($$SELECT gputrace_run_store('traces')$$) ~ '^55000: store "traces" cannot run, because trigger .* is disabled' AS is_refused;
SELECT gputrace_alter_store('traces');
SELECT * FROM run('traces');
SELECT differences('traces');
SELECT gputrace_drop_store('traces');
SELECT (SELECT count(*) FROM gputrace_internal.chunks) AS chunks, (SELECT count(*) FROM pg_trigger WHERE tgrelid = 'spans'::regclass) AS triggers;
SELECT refusal($$SELECT gputrace_unpack('traces')$$);

-- A trace that goes on beyond packed_until waits, so that it is packed whole: of its 3 spans, only the root is due.
TRUNCATE spans;
SELECT gputrace_create_store('traces', 'spans', every => '1 second', delay => '30 minutes', schedule => 'none');
SELECT plant('whole', 5, ago => '50 minutes'), plant('cut', 1, ago => '20 minutes');
UPDATE spans SET start_time = start_time - interval '20 minutes' WHERE span_id = 'cut 1 root';
SELECT * FROM run('traces');
SELECT loose_spans, differences('traces'), profiles_agree('traces', 'spans') FROM gputrace_stores;

-- A span that is fresh, in a trace that is packed, joins it too.
INSERT INTO spans VALUES ('whole 1', 'after', 'whole 1 root', 'mail', 'send', now() - interval '10 minutes', 5, false);
SELECT profiles_agree('traces', 'spans'),
       (SELECT count(*) FROM gputrace_unpack(gputrace_filter('traces', 'mail', attributes => '{"tenant": 1}', inherit => true))) AS inheriting;
SELECT gputrace_alter_store('traces', delay => '0');
SELECT * FROM run('traces');
SELECT chunk_count, loose_spans, differences('traces'), profiles_agree('traces', 'spans') FROM gputrace_stores;
SELECT gputrace_drop_store('traces');

-- Chunks of over 10,000 spans are joined only with later ones of at least half their size. A late span finds its own.
TRUNCATE spans;
SELECT gputrace_create_store('traces', 'spans', schedule => 'none');
SELECT plant('a', 9000, ago => '9 hours'), (SELECT joined_chunks FROM run('traces'));
SELECT plant('b', 4000, ago => '8 hours'), (SELECT joined_chunks FROM run('traces'));
INSERT INTO spans SELECT trace_id, 'late', span_id, 'cache', 'get', start_time + '80 ms', 10, false FROM spans WHERE span_id = 'a 3 root';
SELECT joined_chunks FROM run('traces');
SELECT span_count FROM gputrace_internal.chunks ORDER BY last_start;
SELECT profiles_agree('traces', 'spans');

-- Stored chunks stay resident, and a window that ends before the fresh spans sends nothing at all.
SELECT plant('new', 1, ago => '0'), span_count FROM gputrace_score_summary('traces');
SELECT span_count FROM gputrace_aggregate(gputrace_window('traces', NULL, now() - interval '1 hour')) WHERE operation = 'query';
SELECT chunks_uploaded, chunks_resident FROM gputrace_last_run();
SELECT plant('c', 4000, ago => '7 hours'), (SELECT joined_chunks FROM run('traces'));
SELECT span_count FROM gputrace_internal.chunks ORDER BY last_start;
SELECT gputrace_drop_store('traces');

-- Columns may be generated. From PostgreSQL 18 on, this duration is virtual.
SELECT CASE WHEN current_setting('server_version_num')::integer < 180000 THEN 'STORED' ELSE 'VIRTUAL' END AS kind \gset
CREATE TABLE raw (
    operation text, is_error boolean, began float8, ended float8,
    start_time timestamptz GENERATED ALWAYS AS (to_timestamp(began)) STORED, duration float8 GENERATED ALWAYS AS (ended - began) :kind);
SELECT gputrace_create_store('traces', 'raw', schedule => 'none');
SELECT packed_spans FROM run('traces');
INSERT INTO raw VALUES ('late', false, 60, 67);
SELECT start_time, duration FROM gputrace_spans('traces');
SELECT refusal('UPDATE raw SET began = 5e9');
SELECT gputrace_drop_store('traces');

-- Reading a store for each of many rows gathers no memory: the smallest allocation takes 16 bytes.
SELECT gputrace_create_store('traces', 'raw', schedule => 'none');
CREATE FUNCTION memory_used() RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    RETURN sum(used_bytes) FROM pg_backend_memory_contexts WHERE name NOT IN ('CacheMemoryContext', 'index info');
END $$;
SELECT (max(memory_used()) FILTER (WHERE n = 30) - max(memory_used()) FILTER (WHERE n = 20)) / 10 < 8 AS is_flat,
       max(memory_used()) FILTER (WHERE n < 4) > 0 AS is_warm
FROM generate_series(1, 30) n, gputrace_spans('traces' || left('', n));
SELECT gputrace_drop_store('traces');
