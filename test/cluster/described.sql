-- Spans with kinds, attributes and weights. A request spends 5 ms itself, makes one query of 10 ms, and starts a consumer.
-- Later, half of the requests make 4 queries and stand for one request each, and half make 8 and stand for three: 7 in the mean.
CREATE TABLE described AS
SELECT 't' || n AS trace_id, q AS span_id, CASE WHEN q <> 0 THEN 0 END AS parent_span_id, 'shop' AS service,
       CASE q WHEN -1 THEN 'audit' WHEN 0 THEN 'GET /cart' ELSE 'SELECT' END AS operation,
       CASE q WHEN -1 THEN 'consumer' WHEN 0 THEN 'server' ELSE 'client' END AS kind,
       timestamptz '2024-05-01 10:00+00' + n * interval '1 s' + greatest(10 * q - 9, 0) * interval '1 ms' AS start_time,
       CASE q WHEN 0 THEN 5 + 10 * queries ELSE 10 END::float8 AS duration, false AS is_error,
       CASE WHEN q > 0 THEN jsonb_build_object('db.query.text', 'SELECT * FROM items WHERE id = ' || q) END AS attributes,
       CASE queries WHEN 8 THEN 3 ELSE 1 END AS sample_weight, n >= 200 AS is_later
FROM generate_series(0, 399) n, LATERAL (SELECT CASE WHEN n < 200 THEN 1 ELSE 4 + 4 * (n % 2) END) AS calls (queries),
     generate_series(-1, queries) q;
