-- What cannot have a store, or would break one, is refused with its cause.
\i test/regress/setup.sql
\i test/stores/spans.sql

CREATE VIEW a_view AS TABLE spans;
CREATE TEMP TABLE a_temporary (LIKE spans);
CREATE TABLE no_zone (operation text, start_time timestamp, duration real, is_error boolean);
CREATE TABLE no_error (operation text, start_time timestamptz PRIMARY KEY, duration real);
CREATE TABLE a_parent (LIKE spans INCLUDING ALL);
CREATE TABLE a_child () INHERITS (a_parent);
CREATE FOREIGN DATA WRAPPER store_wrapper;
CREATE SERVER store_server FOREIGN DATA WRAPPER store_wrapper;
CREATE TABLE sharded (LIKE spans) PARTITION BY LIST (service);
CREATE FOREIGN TABLE a_shard PARTITION OF sharded FOR VALUES IN ('shop') SERVER store_server;
SELECT arguments, refusal(format('SELECT gputrace_create_store(%s)', arguments))
FROM (VALUES ($$NULL, 'spans'$$), ($$'my traces', 'spans'$$), ($$'a.b', 'spans'$$), ($$repeat('a', 64), 'spans'$$), ($$'Spans', 'spans'$$),
             ($$'s', NULL$$), ($$'s', 'a_view'$$), ($$'s', 'a_temporary'$$), ($$'s', 'no_zone'$$), ($$'s', 'no_error'$$), ($$'s', 'a_parent'$$),
             ($$'s', 'sharded'$$), ($$'s', 'spans', every => '0'$$), ($$'s', 'spans', every => '1 month'$$), ($$'s', 'spans', delay => NULL$$),
             ($$'s', 'spans', keep_rows => '-1 s'$$), ($$'s', 'spans', keep_chunks => '1000 years'$$),
             ($$'s', 'spans', attributes => '{NULL}'$$), ($$'s', 'spans', schedule => '* * * * *'$$)) cases (arguments);
DROP FOREIGN DATA WRAPPER store_wrapper CASCADE;

-- Notices say what would make it slow, and that nothing runs it.
DROP INDEX spans_start_time_idx;
SELECT gputrace_create_store('Café-traces', 'spans'), plant('old', 1, ago => '1 day');
SELECT gputrace_create_store('Café-traces', 'spans');
SELECT gputrace_alter_store('Café-traces', reset => '{delay}');
SELECT gputrace_run_store('other');
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT gputrace_run_store('Café-traces');
ROLLBACK;

-- Its name may be typed as a relation's would be. A store outlasts its table's name.
SELECT packed_spans FROM run('Café-traces');
ALTER TABLE spans RENAME TO renamed;
SELECT (SELECT count(*) FROM gputrace_spans(name)) FROM unnest(ARRAY['Café-traces', '"Café-traces"', E' Café-traces\n']) name;

-- A name or an id beyond the limit of 65,536 bytes is cut, whether it is late or fresh, and stops no run.
INSERT INTO renamed (span_id, operation, start_time, duration, is_error)
SELECT repeat('x', 70000), repeat('é', length), t, 1, false FROM unnest('{32768, 32769}'::integer[]) length, unnest('{2020-01-01, 2999-01-01}'::timestamptz[]) t;
CREATE VIEW lengths AS
SELECT length(span_id) AS id, length(operation) AS name, count(*) FROM gputrace_spans('Café-traces') WHERE duration = 1 GROUP BY 1, 2 ORDER BY 2;
TABLE lengths;
ALTER TABLE renamed ENABLE TRIGGER USER;
SELECT packed_spans FROM run('Café-traces');
TABLE lengths;

-- A span is refused rather than lost.
ALTER TABLE renamed RENAME start_time TO began;
INSERT INTO renamed (began) VALUES ('2020-01-01');
SELECT refusal($$SELECT gputrace_spans('Café-traces')$$);
DROP VIEW a_view;
DROP TABLE renamed;
SELECT gputrace_spans('Café-traces');
SELECT gputrace_run_store('Café-traces');
SELECT gputrace_drop_store('Café-traces');
SELECT count(*) FROM gputrace_internal.chunks;
