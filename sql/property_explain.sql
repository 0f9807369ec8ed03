-- Among decoys, a planted cause comes first in 95 of 100 draws, and with none at most 1 draw in 100 gives a row.
\i test/regress/setup.sql
\i test/regress/traces.sql

-- Nearly normal, with a deviation of 1.
CREATE FUNCTION bell(n bigint, seed bigint) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN 2 * (draw(n, seed) + draw(n, seed + 1) + draw(n, seed + 2) - 1.5);

-- Each of 10 systems has 5 windows with no cause, and 10 with one or two. In half of the systems every window renames
-- the pods. A cause makes calls 3 to 6 times as slow or, in a third of the windows, 30% of them fail.
CREATE TABLE windows AS
SELECT w, system, (ARRAY['value', 'inherited', 'pair', 'two'])[CASE WHEN w % 15 >= 5 THEN (10 * system + w % 15) % 4 + 1 END] AS planted,
       1000 + floor(draw(w, 1) * 1000)::int AS traces, 0.2 + 0.5 * draw(system, 2) AS spread,
       'pod-' || CASE WHEN system % 2 = 0 THEN w || '-' ELSE '' END AS pods,
       floor(draw(w, 3) * 10)::int AS bad_pod, 1 + floor(draw(w, 4) * 14)::int AS bad_tenant, floor(draw(w, 5) * 3)::int AS bad_zone,
       3 + 3 * draw(w, 6) AS factor, draw(w, 7) < 1 / 3.0 AS plants_failures
FROM generate_series(0, 149) w, LATERAL (SELECT w / 15) s (system);

-- A page calls a handler, which makes one or two queries. The decoys are:
--   tenant 0, which is always 4 times as slow and fails 10 times as often, and has from 3% to 15% of the traffic;
--   "format", which only marks the exports, a slow operation that in half of the windows is 3 times as slow again;
--   the first trace, which has 1,000 more queries, all slow and half of them failed;
--   "session", with a thousand values of noise.
CREATE FUNCTION spans_of(number integer)
RETURNS TABLE (trace_id bigint, span_id integer, parent_span_id integer, service text, operation text, start_time timestamptz,
               duration float8, is_error boolean, attributes jsonb)
LANGUAGE sql STABLE AS $$
    WITH requests AS MATERIALIZED (
        SELECT v.*, t, t % 10000 = 0 AS is_huge, draw(t, 11) < 0.1 AS is_export, draw(t, 12) < 0.3 AS flag,
               CASE WHEN draw(t, 13) < 0.03 + 0.12 * draw(w, 8) THEN 0 ELSE 1 + floor(draw(t, 14) * 14) END AS tenant,
               floor(draw(t, 15) * 10) AS pod, floor(draw(t, 16) * 3) AS zone
        FROM windows v, generate_series(w * 10000::bigint, w * 10000 + traces - 1) t WHERE w = number),
    steps AS MATERIALIZED (
        SELECT t, id, is_export, is_huge,
               CASE id WHEN 1 THEN jsonb_build_object('tenant', tenant, 'flag', flag, 'session', floor(draw(t, 17) * 1000))
                       WHEN 2 THEN jsonb_strip_nulls(jsonb_build_object('pod', pods || pod, 'zone', zone, 'version', w,
                                                                        'format', CASE WHEN is_export THEN 'pdf' END)) END AS attributes,
               10 * exp(spread * bell(t * 2000 + id, 20)) * (0.96 + 0.08 * draw(w, 30 + least(id, 3)))
                  * CASE WHEN tenant = 0 THEN 4 ELSE 1 END * CASE WHEN is_huge AND id > 2 THEN 10 ELSE 1 END
                  * CASE WHEN id <> 2 OR NOT is_export THEN 1 WHEN draw(w, 9) < 0.5 THEN 20 ELSE 60 END
                  * CASE WHEN is_hit AND NOT plants_failures THEN factor ELSE 1 END AS own,
               draw(t * 2000 + id, 23) < CASE WHEN is_huge THEN 0.5 WHEN is_hit AND plants_failures THEN 0.3
                                              WHEN tenant = 0 THEN 0.05 ELSE 0.005 END AS fails
        FROM requests, generate_series(1, CASE WHEN is_huge THEN 1003 ELSE 3 + (t % 2)::int END) id,
             LATERAL (SELECT planted IN ('value', 'two') AND id = 2 AND pod = bad_pod
                          OR planted IN ('inherited', 'two') AND id > 2 AND tenant = bad_tenant
                          OR planted = 'pair' AND id = 2 AND flag AND zone = bad_zone) h (is_hit))
    SELECT t, id, nullif(least(id - 1, 2), 0), (ARRAY['web', 'api', 'db'])[least(id, 3)],
           CASE WHEN id = 2 AND is_export THEN 'export' ELSE (ARRAY['page', 'handler', 'SELECT'])[least(id, 3)] END,
           timestamptz '2024-05-01' + (t % 10000 * 1000 + total - rest) * interval '1 ms', CASE WHEN id <= 2 THEN rest ELSE own END,
           fails, attributes
    FROM (SELECT *, sum(own) OVER (PARTITION BY t) AS total, sum(own) OVER (PARTITION BY t ORDER BY id DESC) AS rest FROM steps) s
$$;
CREATE TABLE chunks AS SELECT w, chunk FROM windows, gputrace_pack(format('SELECT * FROM spans_of(%s)', w)) WHERE planted IS NULL;
CREATE FUNCTION packed(w integer) RETURNS text LANGUAGE sql RETURN 'SELECT chunk FROM chunks WHERE w = ' || w;

-- With two causes, both must come first, in either order.
CREATE TABLE draws AS
SELECT w, planted, plants_failures, due, (
           SELECT coalesce(jsonb_agg(attributes), '[]')
           FROM gputrace_explain(format('SELECT * FROM spans_of(%s)', w), packed(15 * system + w % 5), top => jsonb_array_length(due))
           WHERE (symptom = 'failing') = plants_failures) AS found
FROM windows, jsonb_build_object('pod', pods || bad_pod) pod, jsonb_build_object('tenant', bad_tenant::text) tenant,
     LATERAL (SELECT CASE planted WHEN 'value' THEN jsonb_build_array(pod) WHEN 'inherited' THEN jsonb_build_array(tenant)
                                  WHEN 'pair' THEN jsonb_build_array(jsonb_build_object('flag', 'true', 'zone', bad_zone::text))
                                  ELSE jsonb_build_array(pod, tenant) END) d (due)
WHERE planted IS NOT NULL;
CREATE VIEW misses AS SELECT * FROM draws WHERE NOT (found @> due AND due @> found);
SELECT planted, count(*) FROM draws GROUP BY 1 ORDER BY 1;
SELECT count(*) <= 5 FROM misses;
SELECT * FROM misses WHERE (SELECT count(*) FROM misses) > 5 ORDER BY w;

-- Each system has 20 pairs of windows with no cause.
CREATE TABLE quiet AS
SELECT c.w AS current, b.w AS baseline, (SELECT string_agg(explanation, '; ') FROM gputrace_explain(packed(c.w), packed(b.w))) AS said
FROM windows c JOIN windows b ON b.system = c.system AND b.w <> c.w WHERE c.planted IS NULL AND b.planted IS NULL;
SELECT count(*), count(said) * 100 <= count(*) FROM quiet;
SELECT * FROM quiet WHERE said IS NOT NULL AND (SELECT count(said) FROM quiet) > 2 ORDER BY 1, 2;

-- The search for partial regressions is as quiet, and finds a slow pod, of 10, or a slow tenant, of 15.
SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM gputrace_partial_regressions(packed(current), packed(baseline)))) * 100 <= count(*)
FROM quiet;
SELECT count(*) >= 30, avg((due -> 0 IN (
           SELECT attributes FROM gputrace_partial_regressions(format('SELECT * FROM spans_of(%s)', w), packed(w / 15 * 15))))::int) >= 0.95
FROM draws WHERE planted IN ('value', 'inherited') AND NOT plants_failures;
