-- Pairs of healthy windows, of many shapes and sizes, raise at most 1 alarm in 100.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- Nearly normal, with a deviation of 1.
CREATE FUNCTION bell(n bigint, seed bigint) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN 2 * (draw(n, seed) + draw(n, seed + 1) + draw(n, seed + 2) - 1.5);

-- What stays the same for a system: its calls and their order, the spread of its times, its stalls, and its errors,
-- which come in bursts of up to 4 traces. Half of the systems name their routes; only those change their mix much.
CREATE TABLE systems AS
SELECT s AS system, 1 + floor(draw(s, 1) * 5)::int AS most_calls, s % 3 = 0 AS is_parallel, s % 2 = 0 AS has_attributes,
       0.1 * 300 ^ draw(s, 2) AS scale, 0.1 + draw(s, 3) AS spread, 0.03 * draw(s, 4) ^ 2 AS stall_rate,
       0.05 * draw(s, 5) ^ 2 AS error_rate, 1 + s / 2 % 4 AS burst
FROM generate_series(1, 20) s;

-- What differs between its windows: 30 to 3,000 traces, the share of the costly route, and the sampling of the cheap one.
CREATE TABLE windows AS
SELECT *, round(30 * 100 ^ draw(w, 6))::int AS traces, CASE WHEN draw(w, 7) < 0.3 THEN 4 ELSE 1 END AS sampling,
       0.4 + (draw(w, 8) - 0.5) * CASE WHEN has_attributes THEN 0.6 ELSE 0.06 END AS costly_share
FROM systems, generate_series(6 * system, 6 * system + 5) w;

-- Each operation drifts by up to 4% either way in each window. Times are log-normal, and a stall is 5 to 500 times as long.
CREATE FUNCTION draw_time(v windows, t bigint, part integer) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN v.scale * (0.96 + 0.08 * draw(v.w, 10 + least(part, 4))) * exp(v.spread * bell(t, 100 + 10 * part)) *
       CASE WHEN draw(t, 103 + 10 * part) < v.stall_rate THEN 5 / (draw(t, 104 + 10 * part) + 0.01) ELSE 1 END;

-- A page calls an API, which runs queries. The first query's failure travels up.
CREATE FUNCTION spans_of(number integer)
RETURNS TABLE (trace_id bigint, span_id integer, parent_span_id integer, service text, operation text, kind text,
               start_time timestamptz, duration float8, is_error boolean, attributes jsonb, sample_weight integer)
LANGUAGE sql STABLE AS $$
    WITH requests AS MATERIALIZED (
        SELECT v, t, is_costly, draw(t / burst, 21) < error_rate AS fails, 1 + floor(draw(t, 22) * most_calls)::int AS calls,
               draw_time(v, t, 1) AS page, draw_time(v, t, 2) / 4 AS gap, draw_time(v, t, 3) AS handler,
               timestamptz '2024-05-01' + (t % 10000)::float8 / traces * interval '1 hour' AS began
        FROM windows v, generate_series(v.w * 10000::bigint, v.w * 10000 + traces - 1) t, LATERAL (SELECT draw(t, 20) < costly_share) c(is_costly)
        WHERE v.w = number AND (is_costly OR draw(t, 23) * sampling < 1)),
    queries AS (
        SELECT t, array_agg(ms ORDER BY i) AS times, CASE WHEN bool_and((v).is_parallel) THEN max(ms) ELSE sum(ms) END AS waited
        FROM requests, generate_series(1, calls) i, LATERAL (SELECT draw_time(v, t, 3 + i) * CASE WHEN is_costly THEN 5 ELSE 1 END) q(ms)
        GROUP BY t)
    SELECT t, id, parent, service, operation, CASE WHEN (v).has_attributes THEN kind END, began + start * interval '1 ms', ms,
           fails AND id <= 4,
           CASE WHEN (v).has_attributes THEN jsonb_build_object(key, is_costly, 'error.type', floor(draw(t / (v).burst, 24) ^ 3 * 4)) END,
           CASE WHEN is_costly THEN 1 ELSE (v).sampling END
    FROM requests JOIN queries USING (t), LATERAL (
        VALUES (1, NULL::int, 'web', 'page', 'server', 'http.route', 0::float8, page + gap + handler + waited),
               (2, 1, 'web', 'GET', 'client', 'url.template', page, gap + handler + waited),
               (3, 2, 'api', 'handler', 'server', 'http.route', page + gap / 2, handler + waited)
        UNION ALL
        SELECT 3 + i::int, 3, 'api', 'SELECT', 'client', 'db.query.text',
               page + gap / 2 + CASE WHEN (v).is_parallel THEN 0 ELSE sum(ms) OVER (ORDER BY i) - ms END, ms
        FROM unnest(times) WITH ORDINALITY u(ms, i)) s(id, parent, service, operation, kind, key, start, ms)
$$;
CREATE TABLE profiles AS SELECT w, p.* FROM windows, gputrace_profile(format('SELECT * FROM spans_of(%s)', w)) p;
CREATE TABLE findings AS
SELECT c.system, c.w AS current, b.w AS baseline, r.*
FROM windows c JOIN windows b ON b.system = c.system AND b.w <> c.w,
     gputrace_regressions('SELECT * FROM profiles WHERE w = ' || c.w, 'SELECT * FROM profiles WHERE w = ' || b.w) r;

-- 20 systems have 30 pairs each. If there are too many alarms, they are listed.
CREATE VIEW alarms AS SELECT DISTINCT current, baseline FROM findings WHERE is_regression;
SELECT count(DISTINCT (current, baseline)) AS pairs, (SELECT count(*) FROM alarms) * 100 <= count(DISTINCT (current, baseline)) FROM findings;
SELECT system, current, baseline, operation, baseline_count, verdict, explanation FROM findings
WHERE is_regression AND (SELECT count(*) FROM alarms) > 6 ORDER BY 1, 2, 3, 4;

-- The search for partial regressions does not raise that rate.
CREATE TABLE chunks AS SELECT w, chunk FROM windows, gputrace_pack(format('SELECT * FROM spans_of(%s)', w));
SELECT count(*) FILTER (WHERE (current, baseline) IN (TABLE alarms) OR EXISTS (SELECT FROM gputrace_partial_regressions(
           'SELECT chunk FROM chunks WHERE w = ' || current, 'SELECT chunk FROM chunks WHERE w = ' || baseline))) * 100 <= count(*)
FROM (SELECT DISTINCT current, baseline FROM findings) pairs;

-- The quiet is not deafness: in every system, the largest window with all times tripled is slower than the next largest.
SELECT count(*) FILTER (WHERE EXISTS (
    SELECT FROM gputrace_regressions(format('SELECT *, duration * 3 AS duration FROM spans_of(%s)', largest[1]),
                                     'SELECT * FROM profiles WHERE w = ' || largest[2]) WHERE is_regression)) AS found
FROM (SELECT array_agg(w ORDER BY traces DESC) AS largest FROM windows GROUP BY system) s;
