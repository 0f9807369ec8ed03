-- Whole traces, in place of the bare spans of spans.sql.
ALTER TABLE spans ADD span_id text, ADD parent_span_id text, ADD kind text;

-- Replaces some hours with 100 requests each. One spends 5 ms itself, and makes its queries one after another.
CREATE FUNCTION plant_requests(first int, last int, queries int, ms float8 DEFAULT 10, query text DEFAULT 'SELECT items')
RETURNS void
BEGIN ATOMIC
    DELETE FROM spans WHERE start_time >= hour(first) AND start_time < hour(last + 1);
    INSERT INTO spans (trace_id, span_id, parent_span_id, service, operation, kind, start_time, duration, is_error)
    SELECT format('t%s-%s', h, n), 's' || q, CASE WHEN q > 0 THEN 's0' END, 'shop',
           CASE q WHEN 0 THEN 'GET /cart' ELSE query END, CASE q WHEN 0 THEN 'server' ELSE 'client' END,
           hour(h) + n * interval '1 s' + CASE q WHEN 0 THEN 0 ELSE 1 + (q - 1) * ms END * pace * interval '1 ms',
           CASE q WHEN 0 THEN 5 + queries * ms ELSE ms END * pace, false
    FROM generate_series(first, last) h, generate_series(0, 99) n, generate_series(0, queries) q,
         LATERAL (SELECT 0.8 + 0.1 * (n % 5)) AS p (pace);
END;
