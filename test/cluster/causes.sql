-- Requests of two versions, which each make one query. In version 1 the queries of one pod of 25 take three times as
-- long, and those of one tenant fail in one zone. The tenant's key would break a query that did not quote it.
CREATE TABLE causes AS
SELECT version || 't' || n AS trace_id, depth AS span_id, nullif(depth - 1, 0) AS parent_span_id, 'shop' AS service,
       (ARRAY['GET /cart', 'SELECT'])[depth] AS operation, timestamptz '2024-05-01' + n * interval '1 s' AS start_time,
       ((10 + n * 37 % 101 / 20.0) * CASE WHEN version = 1 AND n % 25 = 3 THEN 3 ELSE 1 END + 5 * (2 - depth))::float8 AS duration,
       version = 1 AND n % 7 = 2 AND n % 3 = 1 AS is_error,
       CASE depth WHEN 1 THEN jsonb_build_object('version', version, 'ten''ant%s', n % 7)
                  ELSE jsonb_build_object('pod', n % 25, 'zone', n % 3) END AS attributes
FROM generate_series(0, 1) version, generate_series(1, 1500) n, generate_series(1, 2) depth;
