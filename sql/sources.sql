-- What a source may be: a relation of any kind, or one read-only query.
\i test/regress/setup.sql

CREATE TABLE spans AS SELECT n, 'x' AS operation, n * 10 AS duration, false AS is_error FROM generate_series(1, 4) n;
CREATE FUNCTION spans_in(source text) RETURNS bigint RETURN (SELECT span_count FROM gputrace_score_summary(source));

-- Names, as regclass reads them. Each of these has 4 spans.
CREATE TABLE "Odd; ""name""" AS TABLE spans;
CREATE TABLE "select" AS TABLE spans;
CREATE TABLE values_seen AS TABLE spans;
CREATE VIEW a_view AS TABLE spans;
CREATE MATERIALIZED VIEW materialized AS TABLE spans;
CREATE TEMP TABLE temporary AS TABLE spans;
CREATE UNLOGGED TABLE unlogged AS TABLE spans;
CREATE TABLE parent (LIKE spans);
CREATE TABLE child () INHERITS (parent);
INSERT INTO child TABLE spans;
CREATE TABLE partitioned (LIKE spans) PARTITION BY RANGE (n);
CREATE TABLE low PARTITION OF partitioned FOR VALUES FROM (1) TO (3);
CREATE TABLE high (is_error boolean, dropped int, duration int, operation text, n int);
ALTER TABLE high DROP dropped;
ALTER TABLE partitioned ATTACH PARTITION high FOR VALUES FROM (3) TO (5);
INSERT INTO partitioned TABLE spans;
SELECT source, spans_in(source) FROM unnest(ARRAY['spans', 'SPANS', ' tour . spans ', '"Odd; ""name"""', '"select"',
    'values_seen', 'a_view', 'materialized', 'temporary', 'pg_temp.temporary', 'unlogged', 'parent', 'partitioned']) source;
SELECT spans_in('spans'::regclass::oid::text) AS by_oid, spans_in('high') AS one_partition;

-- Queries. Each of these has 4 spans too.
SELECT source, spans_in(source) FROM unnest(ARRAY[
    'SELECT * FROM spans', 'select*from spans', 'TABLE spans', '(SELECT * FROM spans)', 'SELECT * FROM spans;',
    'SELECT * FROM spans ; -- done', 'SELECT * FROM spans -- all;', '/* é; */ TABLE spans /* b */ ; /* c */',
    'WITH s AS (TABLE spans) TABLE s', 'TABLE low UNION ALL TABLE low', $$SELECT *, ';' AS ")" FROM spans$$,
    'SELECT * FROM spans ORDER BY n DESC']) source;
SELECT spans_in($$SELECT * FROM (VALUES ('x', 1, true)) v (operation, duration, is_error)$$);

-- A source may itself call gputrace.
SELECT spans_in($$SELECT * FROM gputrace_score('spans') WHERE score > 0$$) AS above_the_mean;
SELECT spans_in($$SELECT operation, spans_in('low') AS duration, is_error FROM spans$$);

-- It sees what the caller sees: this transaction's writes, and not its own statement's.
BEGIN;
DELETE FROM spans WHERE n = 4;
SELECT spans_in('spans');
INSERT INTO spans SELECT 5, operation, duration, is_error FROM gputrace_score('spans');
SELECT spans_in('spans');
WITH gone AS (DELETE FROM spans RETURNING n)
SELECT count(*) AS deleted, (SELECT span_count FROM gputrace_score_summary('spans')) AS seen FROM gone;
ROLLBACK;

-- It runs once for each argument that names it, and twice if it is its own baseline.
CREATE FUNCTION noisy() RETURNS SETOF spans LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'read';
    RETURN QUERY TABLE spans;
END $$;
SELECT count(*) FROM gputrace_score('SELECT * FROM noisy()', 'spans');
SELECT count(*) FROM gputrace_anomalies('SELECT * FROM noisy()', 'spans', threshold => 1);
SELECT span_count FROM gputrace_score_summary('SELECT * FROM noisy()');
SELECT count(*) FROM gputrace_compare('SELECT * FROM noisy()', 'SELECT * FROM noisy()');

-- Columns that the call does not use are not computed.
SELECT spans_in('SELECT *, 1 / (n - n) AS unused FROM spans');
SELECT span_count FROM gputrace_aggregate('SELECT *, 1 / (n - n) AS trace_id FROM spans');

-- Calls work in read-only transactions, prepared statements and cursors.
BEGIN READ ONLY;
PREPARE counted (text) AS SELECT span_count FROM gputrace_score_summary($1);
EXECUTE counted('spans');
EXECUTE counted('low');
DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT span_index, duration FROM gputrace_score('spans');
FETCH 1 FROM held;
SELECT spans_in('low');
COMMIT;
FETCH LAST FROM held;
