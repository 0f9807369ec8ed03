-- The query that a hint offers can be run as it is.
\i test/regress/setup.sql

CREATE FUNCTION hint_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE statement;
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN hint;
END $$;

CREATE TABLE spans AS SELECT 'x' AS operation, now() AS start_time, 10 AS duration, false AS is_error;
CREATE TABLE groups AS SELECT * FROM gputrace_aggregate('spans');
CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans');
CREATE TYPE status AS ENUM ('OK', 'ERROR');

-- Each column of the wrong type, with the conversion offered, and what becomes of a call that takes it.
SELECT name, value, substring(hint FROM 'SELECT \*, (.*) AS') AS conversion,
       refusal(format(call, replace(substring(hint FROM 'SELECT.*'), '(...)', '(' || source || ')')))
FROM (VALUES ('spans', 'duration', $$'5'$$), ('spans', 'duration', '5::money'), ('spans', 'duration', $$'5'::jsonb$$),
             ('spans', 'duration', $$time '00:00:05'$$), ('spans', 'is_error', '0.5'), ('spans', 'is_error', $$'OK'$$),
             ('spans', 'is_error', $$'OK'::status$$), ('spans', 'is_error', $$'true'::jsonb$$),
             ('spans', 'start_time', '5'), ('spans', 'start_time', 'current_date'),
             ('groups', 'error_rate', 'true'), ('groups', 'span_count', '5::money'),
             ('groups', 'duration_sketch', 'duration_sketch::text'), ('packed', 'during', $$'(,)'$$)) v (relation, name, value),
     LATERAL (SELECT format('SELECT %s, %s AS %s FROM %s', string_agg(attname, ', '), value, name, relation) AS source
              FROM pg_attribute WHERE attrelid = relation::regclass AND attnum > 0 AND attname <> name) s,
     format('SELECT FROM gputrace_%s(%%L)', CASE relation WHEN 'groups' THEN 'aggregate' ELSE 'timeline' END) AS call,
     hint_of(format(call, source)) AS hint;

-- Where no cast exists, it gives an example.
SELECT hint_of($$SELECT FROM gputrace_score('SELECT *, true AS duration FROM spans')$$);

-- Spans that happen to have a column "chunk" are not told to cast it.
SELECT hint_of($$SELECT FROM gputrace_score('SELECT *, 7 AS chunk FROM spans')$$);

-- A table that is off the search path keeps its schema.
CREATE SCHEMA "Elsewhere";
CREATE TABLE "Elsewhere".spans (name text);
CREATE TABLE "Elsewhere".groups AS TABLE groups UNION ALL TABLE groups;
SELECT hint_of($$SELECT FROM gputrace_score('"Elsewhere".spans')$$);
SELECT hint_of($$SELECT FROM gputrace_score('spans', '"Elsewhere".groups')$$);
DROP TABLE "Elsewhere".spans, "Elsewhere".groups;
DROP SCHEMA "Elsewhere";
