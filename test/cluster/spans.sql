-- Two hours of traces, a root and its child in each. In the second hour "pay" is five times as slow and "search" is new.
-- Of each hour's 1,200 spans, one has a negative duration.
CREATE TABLE spans AS
SELECT 't' || n AS trace_id, depth AS span_id, nullif(depth - 1, 0) AS parent_span_id, service,
       CASE WHEN n >= 600 AND n % 50 = 1 THEN 'search' ELSE operation END AS operation,
       timestamptz '2024-05-01 10:00+00' + n * interval '6 s' + depth * interval '1 us' AS start_time,
       CASE WHEN n % 600 = 7 AND depth = 2 THEN -1
            ELSE (10 + (n * 37 % 1201) ^ 3 / 1e8) * CASE WHEN n >= 600 AND n % 4 = 0 THEN 5 ELSE 1 END + 3 * (2 - depth)
       END::float8 AS duration,
       n % 97 = 0 AS is_error
FROM generate_series(0, 1199) n, generate_series(1, 2) depth,
     LATERAL (SELECT CASE depth WHEN 1 THEN 'front' ELSE (ARRAY['bank', NULL, '', 'NULL'])[n % 4 + 1] END AS service,
                     -- These would break a row, an array, a literal or a format that was not quoted.
                     (ARRAY['pay', $$a'); DROP TABLE spans; -- "\,(){}%s$1$$, E' é\n日本 ', NULL])[n % 4 + 1] AS operation) keys;
