-- Spans of one weight are added up in another way than mixed ones, and two filters share one reading of their chunks.
-- Neither changes a result.
\i test/regress/setup.sql
\i test/regress/awkward.sql
\pset format unaligned
\pset tuples_only on
SET client_min_messages = error;

-- A trace is a chain of three spans. Each service has one weight, and durations often tie. Version "late" runs only
-- in the last tenth of the time, so its slices are shorter than those of its chunks.
CREATE TABLE spans AS
SELECT n % 3 AS part, 't' || n AS trace_id, hop::text AS span_id, nullif(hop - 1, -1)::text AS parent_span_id,
       'service ' || hop AS service, CASE WHEN n % 400 = 0 THEN 'rare' ELSE 'usual' END AS operation,
       timestamptz '2024-05-01' + (n * 900 + hop) * interval '1 ms' AS start_time,
       ((3 - hop) * 300 + dice(n, hop, 200) * CASE version WHEN 'b' THEN 1.25 ELSE 1 END)::real AS duration,
       dice(n, 3 + hop, 25) = 0 AS is_error, ('{1,2.5,10}'::real[])[hop + 1] AS sample_weight,
       jsonb_build_object('version', version) AS attributes
FROM generate_series(0, 5999) n, generate_series(0, 2) hop,
     LATERAL (SELECT CASE WHEN n >= 5400 AND n % 2 = 0 THEN 'late' ELSE chr(97 + dice(n, 9, 2)) END) v (version);

-- No filter below takes these, but they lie in the same chunks, and so make the others' tasks uneven.
CREATE VIEW others AS
SELECT part, 'other ' || trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error, 7::real,
       '{"version": "other"}'::jsonb FROM spans WHERE dice(hashtext(trace_id), 0, 3) = 0;
CREATE TABLE even AS SELECT part, chunk FROM generate_series(0, 2) part, gputrace_pack('SELECT * FROM spans WHERE part = ' || part);
CREATE TABLE uneven AS SELECT part, chunk FROM generate_series(0, 2) part,
    gputrace_pack('SELECT * FROM (TABLE spans UNION ALL TABLE others) s WHERE part = ' || part);

-- A choice is some versions in some parts, of which one may be named twice.
CREATE TABLE choices (name text, versions text[], parts integer[]);
INSERT INTO choices VALUES ('a', '{a}', '{0,1,2}'), ('b', '{b}', '{0,1,2}'), ('late', '{late}', '{0,1,2}'),
    ('all', '{a,b,late}', '{0,1,2}'), ('a in two parts', '{a}', '{0,1}'), ('b in one part', '{b}', '{2}'),
    ('b with a part twice', '{b}', '{0,1,1,2}');
CREATE FUNCTION filtered(chunks text, choice text) RETURNS text LANGUAGE sql AS $$
    SELECT gputrace_filter(format('SELECT chunk FROM %I JOIN unnest(%L::int[]) part USING (part)', chunks, parts),
                           attributes => jsonb_build_object('version', versions))
    FROM choices WHERE name = choice
$$;
CREATE TABLE stored AS
SELECT name, p.* FROM choices, unnest(parts) part,
    gputrace_profile(format('SELECT * FROM spans WHERE part = %s AND attributes ->> ''version'' = ANY (%L)', part, versions)) p;
CREATE FUNCTION pooled(choice text) RETURNS text LANGUAGE sql
RETURN format('SELECT service, operation, profile FROM stored WHERE name = %L', choice);

SELECT chunks, name, agree(format('SELECT service, operation, md5(profile::text) FROM gputrace_profile(%L)', filtered(chunks, name)),
                           format('SELECT service, operation, md5(profile::text) FROM gputrace_profile(%L)', pooled(name)))
FROM unnest('{even, uneven}'::text[]) chunks, unnest('{a, late, all}'::text[]) name ORDER BY 1, 2;

SELECT chunks, current, baseline,
       agree(format('SELECT * FROM gputrace_regressions(%L, %L)', filtered(chunks, current), filtered(chunks, baseline)),
             format('SELECT * FROM gputrace_regressions(%L, %L)', pooled(current), pooled(baseline)))
FROM unnest('{even, uneven}'::text[]) chunks,
     (VALUES ('b', 'a'), ('a', 'late'), ('late', 'all'), ('b', 'a in two parts'), ('b in one part', 'a in two parts'),
             ('b with a part twice', 'a')) pairs (current, baseline)
ORDER BY 1, 2, 3;

-- Counts on either side of what an even record has room for: of children in turn, and of a batch's items.
CREATE TABLE wide AS
SELECT 't' || size AS trace_id, n::text AS span_id, CASE WHEN n > 0 THEN '0' END AS parent_span_id,
       size || CASE WHEN n > 0 THEN ' child' ELSE ' root' END AS operation,
       timestamptz '2024-05-01' + n * interval '2 ms' AS start_time, CASE WHEN n > 0 THEN 1 ELSE 20000 END AS duration,
       false AS is_error, jsonb_build_object('messaging.batch.message_count', size) AS attributes
FROM unnest('{1023, 1024, 2047, 2048, 5000}'::int[]) size, generate_series(0, size) n;

-- A root's context has these sums in a row, each weighted by 256: children, steps, their square, and items.
SELECT size, strpos(profile::text, varint(256 * size) || varint(256 * size) || varint(256 * size * size) || varint(256 * size)) > 0
FROM gputrace_profile('wide'), LATERAL (SELECT split_part(operation, ' ', 1)::bigint) s (size) WHERE operation LIKE '% root' ORDER BY 1;

-- Both sides' spans are counted, in as many passes as one side takes.
SELECT count(*) FROM gputrace_regressions(filtered('even', 'b'), filtered('even', 'a'));
SELECT span_count = (SELECT count(*) FROM spans WHERE attributes ->> 'version' IN ('a', 'b')), passes FROM gputrace_last_run();
SELECT count(*) FROM gputrace_regressions(filtered('even', 'b in one part'), filtered('even', 'a in two parts'));
SELECT passes FROM gputrace_last_run();
