-- The time that each span itself answers for.
\i test/regress/setup.sql

-- Starts and durations are in ms. "expected" is worked out beside each trace.
CREATE TABLE cases (trace_id text, span_id text, parent_span_id text, service text, start float8, duration float8,
                    expected real);
INSERT INTO cases VALUES
    -- Children cover 10 to 50 and 70 to 80, so 50 of 100 are left.
    ('overlap', 'r', NULL, 'a', 0, 100, 50), ('overlap', '1', 'r', 'a', 10, 30, 30),
    ('overlap', '2', 'r', 'a', 20, 30, 30), ('overlap', '3', 'r', 'a', 25, 5, 5), ('overlap', '4', 'r', 'b', 70, 10, 10),
    -- Children are clipped to their parent: 0 to 5 and 90 to 100. One that ends long after it was not waited for.
    ('clipped', 'r', NULL, 'a', 0, 100, 85), ('clipped', '1', 'r', 'a', -20, 25, 25),
    ('clipped', '2', 'r', 'a', 90, 15, 15), ('clipped', '3', 'r', 'a', 50, 500, 500),
    -- A remote call with a gap of 40, which the caller keeps and the callee gets too: 60 - 10 + 40.
    ('remote', 'top', NULL, 'a', 0, 100, 0), ('remote', 'r', 'top', 'a', 0, 100, 40),
    ('remote', '1', 'r', 'b', 20, 60, 90), ('remote', '2', '1', 'b', 30, 10, 10),
    -- The gap needs no common clock, and is never negative.
    ('skewed', 'top', NULL, 'a', 0, 100, 0), ('skewed', 'r', 'top', 'a', 0, 100, 40), ('skewed', '1', 'r', 'b', -5000, 60, 100),
    ('outlasting', 'top', NULL, 'a', 0, 10, 0), ('outlasting', 'r', 'top', 'a', 0, 10, 0), ('outlasting', '1', 'r', 'b', 5, 11, 11),
    -- The span at which a trace enters a service does work of its own, so its time is no gap.
    ('chain', 'r', NULL, 'a', 0, 100, 20), ('chain', '1', 'r', 'b', 10, 80, 30), ('chain', '2', '1', 'c', 20, 50, 50),
    -- A parent is looked for in the span's own trace only.
    ('orphan', '1', 'r', 'a', 0, 30, 20), ('orphan', '2', '1', 'a', 0, 10, 10),
    (NULL, 'r', NULL, 'a', 0, 100, 100), (NULL, '1', 'r', 'a', 0, 30, 30),
    -- Roots that name themselves or nothing, and a child without an id.
    ('self', 'r', 'r', 'a', 0, 100, 70), ('self', NULL, 'r', 'a', 0, 30, 30),
    ('empty', '', NULL, 'a', 0, 100, 100), ('empty', '1', '', 'a', 0, 30, 30),
    -- The longest span of a cycle becomes its root.
    ('cycle', '1', '3', 'a', 0, 100, 40), ('cycle', '2', '1', 'a', 0, 60, 50), ('cycle', '3', '2', 'a', 0, 10, 10),
    -- Zipkin's client and server share an id. The gap is 20, and the query is the server's child.
    ('shared', 'r', NULL, 'a', 0, 100, 20), ('shared', '1', 'r', 'a', 10, 80, 20),
    ('shared', '1', 'r', 'b', 20, 60, 55), ('shared', '2', '1', 'b', 30, 25, 25),
    -- A span that was sent twice is still an only child, and both copies get its time.
    ('repeat', 'top', NULL, 'a', 0, 100, 0), ('repeat', 'r', 'top', 'a', 0, 100, 40),
    ('repeat', '1', 'r', 'b', 20, 60, 100), ('repeat', '1', 'r', 'b', 20, 60, 100),
    -- An id that is used again: the child belongs to the use that began last before it.
    ('reused', 'r', NULL, 'a', 0, 100, 100), ('reused', 'r', NULL, 'a', 200, 90, 60), ('reused', '1', 'r', 'a', 210, 30, 30),
    -- An invalid duration stays as it is, and covers nothing.
    ('invalid', 'r', NULL, 'a', 0, 100, 100), ('invalid', '1', 'r', 'a', 0, NULL, NULL), ('invalid', '2', 'r', 'a', 0, -5, -5),
    ('invalid', '3', 'r', 'b', 0, 'NaN', 'NaN'), ('invalid', '4', '1', 'b', 0, 30, 30),
    -- Children without a start are taken not to overlap.
    ('timeless', 'r', NULL, 'a', 0, 100, 50), ('timeless', '1', 'r', 'a', NULL, 30, 30), ('timeless', '2', 'r', 'a', NULL, 20, 20);
CREATE VIEW spans AS
SELECT *, coalesce(expected::text, 'none') AS operation, timestamptz '2024-05-01 12:00' + start * interval '1 ms' AS start_time,
       span_id = '2' AS is_error
FROM cases;
CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans');

SELECT source, agree(
    format('SELECT o FROM gputrace_own_time(%L) o ORDER BY o::text', source),
    'SELECT (trace_id, span_id, parent_span_id, service, operation, start_time, expected, is_error IS TRUE) AS o
     FROM spans ORDER BY (trace_id, span_id, parent_span_id, service, operation, start_time, expected, is_error IS TRUE)::text')
FROM unnest(ARRAY['spans', 'packed', 'SELECT * FROM spans ORDER BY duration', 'SELECT * FROM spans ORDER BY duration DESC',
                  'SELECT * FROM spans ORDER BY md5(spans::text)']) source;

-- It is a source for other functions. In "remote", a has 0 and 40, and b has 90 and 10.
SELECT service, span_count, duration_mean FROM gputrace_aggregate(
    $$SELECT *, 'all' AS operation FROM gputrace_own_time('spans') WHERE trace_id = 'remote'$$);

SELECT count(*) FROM gputrace_own_time('SELECT * FROM spans WHERE false');
SELECT refusal(format('SELECT FROM gputrace_own_time(%L)', source)) FROM unnest(ARRAY[
    'SELECT trace_id, span_id, operation, start_time, duration, is_error FROM spans',
    'SELECT trace_id, span_id, parent_span_id, operation, duration, is_error FROM spans',
    $$SELECT * FROM gputrace_aggregate('spans')$$, NULL]) source;

-- Seeded trees, against the rules in plain SQL. Times are whole ms, so the arithmetic is exact.
CREATE TABLE trees AS
SELECT n / 10 AS trace_id, n % 10 AS span_id, CASE WHEN n % 10 > 0 THEN floor(draw(n, 1) * (n % 10))::int END AS parent_span_id,
       floor(draw(n, 2) * 3)::int AS service, 'op' AS operation, start, n % 10 = 3 AS is_error,
       ('{internal,server,client,producer,consumer}'::text[])[1 + floor(draw(n, 5) * 10)] AS kind,
       timestamptz '2024-05-01 12:00' + start * interval '1 ms' AS start_time, floor(draw(n, 4) * 100) AS duration
FROM generate_series(0, 9999) n, floor(draw(n, 3) * 60) start;
ANALYZE trees;
CREATE TABLE plain_own_time AS
WITH awaited AS (
    SELECT p.trace_id, p.span_id, c.span_id AS child, greatest(p.duration - c.duration, 0) AS gap,
           is_remote AND count(*) OVER (PARTITION BY p.trace_id, p.span_id) = 1
                     AND coalesce(p.kind = 'client', p.service = above.service, false) AS is_call,
           int4range(0, p.duration::int) * int4range(placed::int, (placed + c.duration)::int) AS covers
    FROM trees p JOIN trees c ON (c.trace_id, c.parent_span_id) = (p.trace_id, p.span_id)
    LEFT JOIN trees above ON (above.trace_id, above.span_id) = (p.trace_id, p.parent_span_id),
         LATERAL (SELECT c.service <> p.service, c.start - p.start) link(is_remote, delay),
         LATERAL (SELECT CASE WHEN is_remote THEN greatest(least(delay, p.duration - c.duration), 0) ELSE delay END) fit(placed)
    WHERE c.kind IS DISTINCT FROM 'consumer' AND (is_remote AND p.kind = 'producer') IS NOT TRUE
      AND (p.kind = 'client' OR p.is_error OR CASE WHEN is_remote THEN 0 ELSE delay END + c.duration <= p.duration * 1.1 + 1)),
charges AS (
    SELECT trace_id, span_id, duration AS ms FROM trees
    UNION ALL SELECT trace_id, child, gap FROM awaited WHERE is_call
    UNION ALL SELECT trace_id, span_id, lower(part) - upper(part)
              FROM (SELECT trace_id, span_id, unnest(range_agg(covers)) AS part FROM awaited GROUP BY 1, 2) parts)
SELECT trace_id, span_id, sum(ms)::real AS duration FROM charges GROUP BY 1, 2;
SELECT agree($$SELECT trace_id::int, span_id::int, duration FROM gputrace_own_time('trees') ORDER BY 1, 2$$,
             'TABLE plain_own_time ORDER BY 1, 2');

-- With the leader idle, parallel workers read all of it. Each numbers the groups in its own order.
CREATE FUNCTION reader() RETURNS integer LANGUAGE internal PARALLEL SAFE AS 'pg_backend_pid';
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
CREATE TABLE by_workers AS SELECT * FROM gputrace_own_time(format(
    'SELECT *, (reader() <> %s) || '' '' || trace_id AS operation FROM trees', pg_backend_pid()));
COMMIT;
SELECT agree('SELECT trace_id::int, span_id::int, parent_span_id::int, service::int, operation, start_time, is_error, duration
              FROM by_workers ORDER BY 1, 2',
             $$SELECT trace_id, span_id, parent_span_id, service, 'true ' || trace_id, start_time, span_id = 3, p.duration
               FROM trees JOIN plain_own_time p USING (trace_id, span_id) ORDER BY 1, 2$$);

-- A million children of 1 ms, 2 ms apart, leave their parent half of its 2,000,000 ms. They are too many for
-- one batch, so the 5,000 traces of one span each have to be parted from them.
SELECT duration, count(*) FROM gputrace_own_time($$
    SELECT 1 AS trace_id, n AS span_id, 0 AS parent_span_id, 'op' AS operation, false AS is_error,
           timestamptz '2024-05-01' + greatest(n - 1, 0) * interval '2 ms' AS start_time, CASE n WHEN 0 THEN 2e6::real ELSE 1 END AS duration
    FROM generate_series(0, 1000000) n
    UNION ALL SELECT n, 1, NULL, 'op', false, NULL, 7 FROM generate_series(2, 5001) n$$) GROUP BY 1 ORDER BY 1;

-- A cycle 100,000 deep, in which each span is 1 ms longer than its child. The last is 1 ms long.
SELECT duration, count(*) FROM gputrace_own_time($$
    SELECT 1 AS trace_id, n AS span_id, (n + 99999) % 100000 AS parent_span_id, 'op' AS operation, true AS is_error,
           timestamptz '2024-05-01' AS start_time, 100000 - n AS duration
    FROM generate_series(0, 99999) n$$) GROUP BY 1;

-- A trace has to be in memory whole, so its size has a limit.
SELECT refusal(format('SELECT FROM gputrace_own_time(%L)', $$
    SELECT 't' AS trace_id, NULL AS span_id, NULL AS parent_span_id, NULL AS operation, false AS is_error,
           NULL::timestamptz AS start_time, generate_series(0, 4194304) AS duration$$));

-- What memory does not hold goes to a file, where a trace's spans find each other however far apart they came.
-- Each of 4,000 roots of 100 ms has three children of 10 ms, one after another. Their ids make 50 MB.
CREATE VIEW scattered AS
SELECT repeat(md5((n % 4000)::text), 100) AS trace_id, n / 4000 AS span_id, 0 AS parent_span_id, 'op' AS operation, false AS is_error,
       timestamptz '2024-05-01' + n / 4000 * interval '20 ms' AS start_time, CASE WHEN n < 4000 THEN 100 ELSE 10 END AS duration
FROM generate_series(0, 15999) n;
SELECT duration, count(*) FROM gputrace_own_time('scattered') GROUP BY 1 ORDER BY 1;
SET temp_file_limit = '1MB';
SELECT left(refusal($$SELECT FROM gputrace_profile('scattered')$$), 5) AS sqlstate;
