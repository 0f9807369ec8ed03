-- Sources that are refused, and what the error says.
\i test/regress/setup.sql

CREATE TABLE spans AS SELECT 'x' AS operation, 10 AS duration, false AS is_error;
CREATE TABLE baseline AS SELECT 'x' AS operation, 5 AS span_count, 1 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate;
CREATE SEQUENCE counter;
CREATE INDEX an_index ON spans (duration);
CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'DELETE FROM spans RETURNING 1';
CREATE FUNCTION scoring(source text) RETURNS text RETURN refusal(format('SELECT * FROM gputrace_score(%L, ''baseline'')', source));

-- Not a relation, or not one query.
SELECT source, scoring(source) FROM unnest(ARRAY['', ' ', ';', '-- nothing', 'missing', 'nowhere.spans', 'an_index',
    'SELECT * FROM', 'SELECT * FROM missing', 'TABLE spans; TABLE spans', 'spans; DROP TABLE spans',
    'TABLE spans) s; DROP TABLE spans; SELECT * FROM (TABLE spans', 'SELECT * FROM spans WHERE duration > $1']) source;

-- Not read-only.
SELECT source, scoring(source) FROM unnest(ARRAY['DELETE FROM spans RETURNING *', 'DROP TABLE spans', 'COMMIT',
    'EXPLAIN TABLE spans', 'SELECT * INTO copy FROM spans', 'SELECT * FROM spans FOR UPDATE',
    'WITH d AS (DELETE FROM spans RETURNING *) TABLE d', 'SELECT *, writes() AS duration FROM spans',
    'SELECT *, nextval(''counter'') AS duration FROM spans']) source;
SELECT count(*), to_regclass('copy') AS copy, (SELECT is_called FROM counter) FROM spans;

-- The transaction may write again after a read, whether that failed or not.
BEGIN;
SELECT scoring('SELECT *, 1 / (duration - 10) AS duration FROM spans'), scoring('spans');
INSERT INTO spans TABLE spans;
ROLLBACK;

-- A missing column: the error lists those found, and shows an alias.
CREATE TABLE misnamed (id int, name text, duration real, status text);
SELECT * FROM gputrace_score('misnamed');
SELECT * FROM gputrace_score('SELECT name AS operation, duration, status FROM misnamed');
SELECT * FROM gputrace_score('SELECT operation, is_error, now() AS start_time FROM spans');
SELECT * FROM gputrace_score($$VALUES ('x', 1, true)$$);
SELECT * FROM gputrace_score('SELECT FROM spans');
SELECT * FROM gputrace_timeline('spans', 'baseline');

-- A mistyped one.
SELECT * FROM gputrace_score('SELECT *, ''10'' AS duration FROM spans');
SELECT * FROM gputrace_score('SELECT *, ''ERROR'' AS is_error FROM spans');
SELECT scoring('SELECT *, 0.5 AS is_error FROM spans');
SELECT scoring('SELECT *, ''x''::bytea AS chunk FROM spans');

-- An optional column's type matters only to a call that uses it.
SELECT scoring('SELECT *, 5 AS start_time FROM spans');
SELECT span_count FROM gputrace_aggregate('SELECT *, 5 AS start_time FROM spans');

-- Groups need only the columns that the call uses.
CREATE VIEW no_count AS SELECT operation, duration_mean, duration_stddev, error_rate FROM baseline;
CREATE VIEW no_stddev AS SELECT operation, span_count, duration_mean, error_rate FROM baseline;
SELECT call, refusal('SELECT * FROM gputrace_' || call) FROM unnest(ARRAY[
    $$score('spans', 'no_count')$$, $$score('spans', 'no_count', min_baseline_count => 1)$$,
    $$score('spans', 'no_stddev')$$, $$compare('spans', 'no_stddev')$$, $$compare('spans', 'no_count')$$]) call;
SELECT * FROM gputrace_score('spans', 'SELECT *, true AS error_rate FROM baseline');

-- Groups cannot stand for spans, nor rows for chunks.
SELECT * FROM gputrace_score('baseline', 'baseline');
SELECT * FROM gputrace_unpack('spans');

-- Two rows with one key.
SELECT * FROM gputrace_score('spans', 'TABLE baseline UNION ALL TABLE baseline');
SELECT * FROM gputrace_compare('SELECT *, NULL AS operation FROM baseline, generate_series(1, 2)', 'baseline');

-- Services on one side alone would match nothing. A column of NULLs has none, and an empty source is exempt.
SELECT * FROM gputrace_score('SELECT *, ''shop'' AS service FROM spans', 'baseline');
SELECT call, refusal('SELECT * FROM gputrace_' || call) FROM unnest(ARRAY[
    $$score_summary('spans', 'SELECT *, 1 AS service FROM baseline')$$,
    $$compare('SELECT *, 1 AS service FROM spans', 'baseline')$$,
    $$score('SELECT *, NULL AS service FROM spans', 'baseline')$$,
    $$compare('SELECT *, 1 AS service FROM spans', 'TABLE baseline LIMIT 0')$$]) call;

-- A key or an id may have 64 KiB, and no more.
SELECT name, bytes, scoring(format('SELECT *, repeat(''x'', %s) AS %s FROM spans', bytes, name))
FROM unnest('{operation, trace_id, span_id}'::text[]) name, unnest('{65536, 65537}'::int[]) bytes ORDER BY 1, 2;
SELECT refusal($$SELECT * FROM gputrace_pack('SELECT *, repeat(''x'', 65537) AS service FROM spans')$$);

-- After all that, a call is still right: (10 - 1) / 1.
SELECT score FROM gputrace_score('spans', 'baseline');
