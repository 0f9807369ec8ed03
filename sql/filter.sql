-- Filters, over rows and over chunks.
\i test/regress/setup.sql
SET client_min_messages = error;

-- Traces of three spans, each the parent of the next. Only the first has a tenant, and the second may override it.
CREATE TABLE spans AS
SELECT (n / 3)::text AS trace_id, n::text AS span_id, CASE WHEN n % 3 > 0 THEN (n - 1)::text END AS parent_span_id,
       CASE WHEN n % 11 > 0 THEN 's' || n % 3 END AS service, 'o' || n % 2 AS operation,
       timestamptz '2024-05-01 12:00' + n / 3 * interval '1 second' + n % 3 * interval '1 ms' AS start_time,
       (100 - 30 * (n % 3) + n % 17)::real AS duration, n % 13 = 0 AS is_error,
       jsonb_strip_nulls(jsonb_build_object(
           'pod', CASE WHEN n % 29 > 0 THEN 'p' || n % 301 END, 'version', 41 + n / 3 % 2, 'it''s', n % 5 = 0,
           'tenant', CASE WHEN n % 3 = 0 THEN 't' || n / 3 % 4 WHEN n % 30 = 1 THEN 't9' END)) AS attributes
FROM generate_series(0, 71999) n;
CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans');
CREATE TABLE baseline AS SELECT * FROM gputrace_aggregate('spans');

-- Whether the chunks' spans, and the engine's totals of chunks and of rows, are those of a plain condition.
CREATE FUNCTION chooses(arguments text, condition text, OUT spans bigint, OUT unpacked boolean, OUT chunks boolean, OUT rows boolean)
LANGUAGE plpgsql AS $$
DECLARE
    of_rows text;
    of_chunks text;
    plain text := 'SELECT *, span_id::int AS n FROM spans WHERE ' || replace(condition, '#', 'span_id::int');
    totals text := 'SELECT service, operation, span_count, duration_mean, error_rate FROM gputrace_aggregate(%L)';
BEGIN
    EXECUTE format('SELECT gputrace_filter(''spans'', %1$s), gputrace_filter(''packed'', %1$s)', arguments) INTO of_rows, of_chunks;
    EXECUTE format('SELECT count(*) FROM (%s) s', plain) INTO spans;
    EXECUTE format('SELECT (SELECT sum(span_id::int) FROM gputrace_unpack(%L)) IS NOT DISTINCT FROM sum(n) FROM (%s) s', of_chunks, plain)
    INTO unpacked;
    chunks := agree(format(totals, of_chunks), format(totals, plain)) LIKE '%agree';
    rows := agree(format(totals, of_rows), format(totals, plain)) LIKE '%agree';
END $$;

SELECT c.*, arguments FROM (VALUES
    ($$NULL$$, $$true$$),
    ($$'s1', 'o0'$$, $$service = 's1' AND operation = 'o0'$$),
    ($$attributes => '{"pod": "p7"}'$$, $$attributes->>'pod' = 'p7'$$),
    ($$attributes => '{"pod": ["p7", "p250", "q"], "version": "41"}'$$, $$attributes->>'pod' IN ('p7', 'p250') AND # / 3 % 2 = 0$$),
    ($$attributes => '{"version": 42, "it''s": true}'$$, $$# / 3 % 2 = 1 AND # % 5 = 0$$),
    ($$attributes => '{"pod": null}'$$, $$# % 29 = 0$$),
    ($$attributes => '{"pod": []}'$$, $$false$$),
    ($$attributes => '{"unknown": "'') OR true --"}'$$, $$false$$),
    ($$excluding => '{"pod": "p7", "service": "s0", "is_error": true}'$$,
     $$attributes->>'pod' IS DISTINCT FROM 'p7' AND service IS DISTINCT FROM 's0' AND NOT is_error$$),
    ($$attributes => '{"tenant": "t0"}'$$, $$# % 12 = 0$$),
    ($$attributes => '{"tenant": "t0"}', inherit => true$$, $$# / 3 % 4 = 0 AND # % 30 NOT IN (1, 2)$$),
    ($$excluding => '{"tenant": ["t9", null]}', inherit => true$$, $$# % 30 NOT IN (1, 2)$$)
) v (arguments, condition), chooses(arguments, condition) c;

-- Filters and windows nest in either order. Of the 12,000 traces from 13:00 to 16:20, half have that version.
\set since '\'2024-05-01 13:00\''
\set until '\'2024-05-01 16:20\''
SELECT source, (SELECT sum(span_count) FROM gputrace_aggregate(nested))
FROM unnest('{spans, packed}'::text[]) source, unnest(ARRAY[
    gputrace_window(gputrace_filter(source, attributes => '{"version": 42}'), :since, :until),
    gputrace_filter(gputrace_window(source, :since, :until), attributes => '{"version": 42}'),
    gputrace_filter(gputrace_window(gputrace_filter(source, attributes => '{"version": 42}'), :since, :until), operation => 'o1')]) nested;

-- The engine finds the rows of the spans that it picks, and their times.
SELECT gputrace_filter('packed', attributes => '{"version": 42}') AS chosen \gset
CREATE VIEW plain AS SELECT * FROM spans WHERE attributes->>'version' = '42';
CREATE TABLE repacked AS SELECT * FROM gputrace_pack(:'chosen');
SELECT agree(format(call, :'chosen'), format(call, plain)) FROM (VALUES
    ($$SELECT span_id, start_time, score FROM gputrace_anomalies(%L, 'baseline', threshold => 1) ORDER BY span_id$$, 'plain'),
    ($$SELECT * FROM gputrace_timeline(%L, 'baseline')$$, 'plain'),
    ($$SELECT * FROM gputrace_score_summary(%L, 'baseline')$$, 'repacked')) v (call, plain);

-- Own time comes from the whole trace. So a filter gives a group the profile that it has without one.
SELECT source, agree(format('SELECT * FROM gputrace_profile(%L)', gputrace_filter(source, 's1')),
                     format('SELECT * FROM gputrace_profile(%L) WHERE service = ''s1''', source))
FROM unnest('{spans, packed}'::text[]) source;

-- A window that cuts traces in two leaves them whole too, and so gives the profiles of a filter that takes the same spans.
CREATE TABLE marked AS SELECT * FROM gputrace_pack($$
    SELECT trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error,
           jsonb_build_object('early', start_time < '2024-05-01 12:00:09.001') AS attributes FROM spans WHERE span_id::int < 3000$$);
SELECT agree(format('SELECT * FROM gputrace_profile(%L)', gputrace_window('marked', '2024-05-01 12:00:09.001', NULL)),
             format('SELECT * FROM gputrace_profile(%L)', gputrace_filter('marked', attributes => '{"early": false}')));

-- Regressions between two filters are the same from chunks as from rows.
SELECT agree(format(call, 'packed'), format(call, 'spans')) FROM (VALUES ($$
    SELECT service, operation, verdict, explanation FROM gputrace_regressions(
        gputrace_filter(%1$L, attributes => '{"version": 42}'), gputrace_filter(%1$L, attributes => '{"version": 41}'))$$)) v (call);

-- A column comes before an attribute of the same name. Beside chunks, it chooses whole ones.
SELECT sum(span_count) FROM gputrace_aggregate(gputrace_filter('SELECT *, span_id AS pod FROM spans', attributes => '{"pod": [5, 6]}'));
SELECT sum(span_count) FROM gputrace_aggregate(gputrace_filter('SELECT chunk, region FROM packed, generate_series(1, 3) region',
                                                               attributes => '{"region": 2}'));

-- What cannot be answered is an error.
SELECT refusal(format('SELECT gputrace_aggregate(gputrace_filter(%L, attributes => %L))', source, attributes)) FROM (VALUES
    ($$SELECT * FROM gputrace_pack($q$SELECT operation, duration, is_error, jsonb_build_object('url', repeat(span_id, 3)) AS attributes FROM spans$q$)$$, '{"url": "111"}'),
    ($$SELECT * FROM gputrace_pack('SELECT * FROM spans LIMIT 99', '{version}')$$, '{"pod": "p7"}'),
    ('SELECT operation, duration, is_error FROM spans', '{"pod": "p7"}'),
    ('packed', '{"span_id": "7"}'),
    ('spans', '["pod"]'),
    ('spans', '{"pod": {"name": "p7"}}'),
    ('SELECT chunk, ''[1]''::jsonb AS gputrace_filter FROM packed', '{}')) v (source, attributes);
