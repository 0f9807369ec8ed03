-- How a source's columns are found and read, and when two keys are the same.
\i test/regress/setup.sql

-- With this baseline, a span's score is its duration, plus 1 for an error.
CREATE TABLE baseline AS SELECT 'x' AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate;
CREATE FUNCTION span_with(columns text) RETURNS text RETURN 'SELECT ''x'' AS operation, false AS is_error, ' || columns;
CREATE DOMAIN milliseconds AS numeric CHECK (VALUE >= 0);
CREATE DOMAIN latency AS milliseconds;
CREATE DOMAIN failure AS boolean;

-- Any order and letter case; of two with one name, the last counts.
SELECT operation, duration, is_error FROM gputrace_score(
    $$SELECT 'no' AS duration, true AS "IS_ERROR", 1 AS other, 'x' AS "Operation", 7 AS "DURATION"$$, 'baseline');

SELECT value, duration, problem
FROM unnest(ARRAY['2::smallint', '2::int', '2::bigint', '2.5::real', '2.5::float8', '2.5::numeric', '2.5::latency',
                  '9223372036854775807', $$interval '2500 microseconds'$$, $$interval '1 day 1 second'$$,
                  $$interval '-1 second'$$, 'NULL::interval']) value,
     gputrace_score(span_with(value || ' AS duration'), 'baseline');

-- A bigint or numeric is rounded to real once, as a cast does it, and not through double precision.
SELECT agree(format('SELECT duration FROM gputrace_score(%L, ''baseline'')', span_with(value || ' AS duration')),
             format('SELECT %s::real', value))
FROM unnest('{1152921573326323713, 1.00000005960464477539062500001}'::text[]) value;

-- The two times give the duration, unless there is one.
SELECT start_time, duration, problem
FROM (VALUES ($$timestamptz '2024-05-01 12:00+02'$$, $$timestamptz '2024-05-01 10:00:01.5+00'$$),
             ($$timestamp '2024-05-01 12:00'$$, $$timestamp '2024-05-01 12:00:00.000001'$$),
             ($$timestamp '2024-05-01 12:00'$$, $$timestamptz '2024-05-01 11:00+00'$$),
             ($$timestamp '2024-05-01 12:00'$$, 'NULL::timestamp'),
             ($$timestamp '2024-05-01 12:00'$$, $$timestamp '2024-05-01 12:00', 8 AS duration, now()$$)) v (s, e),
     gputrace_score(span_with(format('%s AS start_time, %s AS end_time', s, e)), 'baseline');
SELECT problem FROM gputrace_score(span_with($$now() AS start_time, timestamptz 'infinity' AS end_time$$), 'baseline');

-- A timestamp with no zone is in the session's, as a cast takes it.
SET timezone = 'Asia/Tokyo';
SELECT start_time FROM gputrace_score(span_with($$1 AS duration, timestamp '2024-05-01 12:00' AS start_time$$), 'baseline');
SET timezone = 'UTC';

SELECT value, is_error, score
FROM unnest(ARRAY['true', 'NULL::boolean', 'true::failure', '0', '2', '-1::smallint', '4294967296', 'NULL::int']) value,
     gputrace_score(span_with('0 AS duration, ' || value || ' AS is_error'), 'baseline');

-- Ids of any type come back as their text.
SELECT trace_id, span_id
FROM unnest(ARRAY[$$'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid$$, $$'\x00ff'::bytea$$, '-9223372036854775807', $$''$$,
                  $$'naïve ☃'::varchar$$, 'ARRAY[1, 2]', 'NULL::text']) value,
     gputrace_anomalies(span_with(format('9 AS duration, %1$s AS trace_id, %1$s AS span_id', value)), 'baseline');

-- Keys meet by their text, whatever their types.
CREATE TYPE verb AS ENUM ('get', '7');
SELECT value, operation, problem
FROM unnest(ARRAY['7', '7::bigint', '7::numeric', '7::float8', $$'7'::verb$$, $$'7'::name$$, $$'7'::jsonb$$,
                  '7.0', $$'07'$$, $$'7 '$$]) value,
     gputrace_score(span_with('1 AS duration, ' || value || ' AS operation'), $$SELECT *, '7' AS operation FROM baseline$$);

-- Values that are equal but read differently are different keys.
SELECT operation, span_count
FROM gputrace_aggregate(span_with($$1 AS duration, unnest('{1.0, 1.00, 1.0}'::numeric[]) AS operation$$));

-- Byte for byte: NULL is not '' or 'NULL', case and composition matter, and service and operation do not run together.
CREATE TABLE keys AS
SELECT service, operation, 1 AS duration, false AS is_error
FROM (VALUES ('ab', 'c'), ('a', 'bc'), ('a', 'BC'), ('', 'abc'), (NULL, 'abc'), ('a', ''), ('a', NULL), ('a', 'NULL'),
             (NULL, NULL), ('a', U&'\00E9'), ('a', U&'e\0301')) v (service, operation);
SELECT service, operation::bytea, span_count FROM gputrace_aggregate('TABLE keys UNION ALL TABLE keys');
SELECT count(*), count(problem) FROM gputrace_score('keys', $$SELECT * FROM gputrace_aggregate('keys')$$);

-- A key that is stored compressed, or out of line, is the same key.
CREATE TABLE long_keys (operation text, duration int DEFAULT 1, is_error boolean);
INSERT INTO long_keys VALUES (repeat('long ', 4000));
ALTER TABLE long_keys ALTER operation SET STORAGE external;
INSERT INTO long_keys VALUES (repeat('long ', 4000));
SELECT operation = repeat('long ', 4000) AS intact, span_count FROM gputrace_aggregate('long_keys');

-- A group's numbers may be of any type too: (12 - 2) / 4 + 0.5.
SELECT score FROM gputrace_score(span_with('12 AS duration'),
    $$SELECT 'x' AS "OPERATION", 2::latency AS duration_mean, 4::smallint AS duration_stddev, 0.5::real AS error_rate$$);

-- With duration_mean, a source is groups even if it has the columns of spans.
SELECT baseline_mean FROM gputrace_score(span_with('1 AS duration'), 'SELECT *, 99 AS duration, true AS is_error FROM baseline');
