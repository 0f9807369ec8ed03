-- What a release's dump is made of. A dump that has been released is never made again; a new format gets a new one:
--
--   scripts/test --run sh -c 'psql -Xq -f test/formats/contents.sql -f test/formats/contents-0.2.0.sql >&2 && pg_dump --no-owner' |
--       grep -Ev '^(--|\\(un)?restrict|$)' >test/formats/VERSION.dump
\set ON_ERROR_STOP on
SET timezone = 'UTC';
CREATE EXTENSION gputrace;

-- A chunk for each part: every spelling of an id and every odd value, then ids of one size, then no ids or times.
CREATE TABLE spans AS
SELECT 1 AS part, id AS trace_id, n::text AS span_id, lag(id) OVER () AS parent_span_id,
       (ARRAY['shop', U&'caf\00E9', '', NULL])[n % 4 + 1] AS service, (ARRAY['pay', NULL])[n % 2 + 1] AS operation,
       ('{2024-05-01 10:00:00.000001, NULL, infinity, -infinity, 1900-01-01}'::timestamptz[])[n % 5 + 1] AS start_time,
       ('{1.5, 0, NULL, -1, NaN, Infinity, 3e38}'::real[])[n % 7 + 1] AS duration, n % 3 = 0 AS is_error
FROM unnest(ARRAY['0', '18446744073709551615', '-7', '007', '0af7651916cd43dd8448eb211c80319c', '0AF7651916CD43DD', '\x00ff',
                  '0af76519-16cd-43dd-8448-eb211c80319c', '', NULL, U&'\2603', repeat('long', 40)]) WITH ORDINALITY u (id, n)
UNION ALL
SELECT 2, md5(n::text), left(md5((-n)::text), 16), NULL, 'shop', 'cart', timestamptz '2024-05-01' + n * interval '1 s', n * n, n = 7
FROM generate_series(1, 20) n
UNION ALL
SELECT 3, NULL, NULL, NULL, NULL, 'bare', NULL, 10 ^ n, false FROM generate_series(-3, 3) n;
ALTER TABLE spans ALTER duration TYPE real;
CREATE TABLE packed AS SELECT part, p.* FROM generate_series(1, 3) part, gputrace_pack('SELECT * FROM spans WHERE part = ' || part) p;
CREATE TABLE groups AS SELECT * FROM gputrace_aggregate('spans');

-- For five hours, 50 traces an hour. A root spends 8 to 12 ms itself, 30 more from hour 3 on, and 5 in a child. The
-- first child of each hour fails.
CREATE VIEW traces AS
SELECT hour, format('t%s-%s', hour, n) AS trace_id, depth AS span_id, nullif(depth - 1, 0) AS parent_span_id, 'shop' AS service,
       CASE depth WHEN 1 THEN 'root' ELSE 'child' END AS operation,
       timestamptz '2024-05-06 00:00+00' + hour * interval '1 hour' + n * interval '1 s' + depth * interval '1 ms' AS start_time,
       CASE depth WHEN 1 THEN 13 + n % 5 + 30 * (hour >= 3)::int ELSE 5 END AS duration, depth = 2 AND n = 0 AS is_error
FROM generate_series(0, 4) hour, generate_series(0, 49) n, generate_series(1, 2) depth;
CREATE TABLE profiles AS
SELECT hour, measure, p.* FROM generate_series(0, 3) hour, unnest('{own time, duration}'::text[]) measure,
     gputrace_profile('SELECT * FROM traces WHERE hour = ' || hour, measure) p;

SELECT FROM gputrace_create_report('hourly', 'traces', baseline_length => '2 hours', schedule => 'none');
SELECT FROM gputrace_run_report('hourly', '2024-05-06 02:00+00');
SELECT FROM gputrace_run_report('hourly', '2024-05-06 03:00+00');
