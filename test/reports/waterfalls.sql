-- Single traces to draw. Each starts at hour 0 of spans.sql, and times are in ms.
CREATE TABLE waterfalls (trace_id text, span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
                         duration float8, is_error boolean, kind text, attributes jsonb);

CREATE FUNCTION add(trace text, id text, parent text, service text, operation text, start float8, duration float8,
                    fails boolean DEFAULT false, kind text DEFAULT NULL, attributes jsonb DEFAULT NULL) RETURNS void
BEGIN ATOMIC
    INSERT INTO waterfalls VALUES (trace, id, parent, service, operation, hour(0) + start * interval '1 ms', duration, fails, kind, attributes);
END;

SELECT add('order', '1', NULL, 'shop', 'order', 0, 300), add('order', '2', '1', 'shop', 'price', 10, 50),
       add('order', '3', '1', 'shop', 'stock', 20, 140), add('order', '5', '1', 'shop', 'pay', 180, 100, true),
       add('order', '4', '3', 'shop', 'query', 30, 120, false, 'client',
           '{"sql": "SELECT 1", "rows": 3, "share": 0.5, "cached": false, "list": [1, 2], "big": 12345678901234567890, "none": null}');

-- The same own times, but for a query of 20 ms.
CREATE VIEW usual AS
SELECT trace_id, span_id, NULL AS parent_span_id, service, operation, start_time, is_error,
       CASE operation WHEN 'query' THEN 20 ELSE duration END AS duration
FROM gputrace_own_time($$SELECT * FROM waterfalls WHERE trace_id = 'order'$$);

-- Forty items are fetched by turns with a connection each. The seventh is slow, and the ninth fails.
SELECT add('loop', 'root', NULL, 'shop', 'list', 0, 900);
SELECT add('loop', 'get' || n, 'root', 'shop', 'GET /items/' || 1000 + n, 20 * n, CASE n WHEN 7 THEN 16 ELSE 4 END, n = 9),
       add('loop', 'query' || n, 'get' || n, 'shop', 'query', 20 * n + 1, 2), add('loop', 'connect' || n, 'root', 'shop', 'connect', 20 * n + 17, 1)
FROM generate_series(1, 40) n;
SELECT add('loop', 'log' || n, 'root', 'shop', 'log', 850 + n, 1) FROM generate_series(1, 4) n;

SELECT add('untidy', '1', NULL, 'a', 'root', 0, 100), add('untidy', '2', '1', 'b', 'skewed', -5000, 20),
       add('untidy', '3', '2', 'b', 'below', -4995, 5), add('untidy', '4', '1', 'a', 'twice', 30, 10), add('untidy', '4', '1', 'a', 'twice', 30, 10),
       add('untidy', '5', '1', 'a', 'no time', NULL, 'NaN'), add('untidy', '6', '99', 'a', 'orphan', 50, 10),
       add('untidy', '7', '8', 'a', 'ring', 60, 10), add('untidy', '8', '7', 'a', 'ring''s child', 61, 5);

INSERT INTO waterfalls SELECT 'deep', n, nullif(n - 1, 0), 'a', 'step', hour(0), 20001 - n, false FROM generate_series(1, 20000) n;
