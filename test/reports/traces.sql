-- Whole traces whose verdicts are known, in the hours of spans.sql. Hours 0 to 2 are healthy, and hour 3 is not.
CREATE TABLE traces (trace_id text, span_id text, parent_span_id text, service text, operation text, kind text,
                     start_time timestamptz, duration float8, is_error boolean, attributes jsonb, sample_weight float8);

-- Adds 200 traces an hour. The entry point works for 2 ms, and then makes its calls one after another. Each time
-- is multiplied by 0.8 to 1.2. The first "errors" traces of each hour fail, from the call upwards.
CREATE FUNCTION serve(first int, last int, entry text, callee_service text, callee text, ms float8, calls int DEFAULT 1,
                      errors int DEFAULT 0, attributes jsonb DEFAULT '{}')
RETURNS void
BEGIN ATOMIC
    INSERT INTO traces
    SELECT md5(entry || h || '-' || n), call::text, CASE WHEN call > 0 THEN '0' END,
           CASE call WHEN 0 THEN 'front' ELSE callee_service END, CASE call WHEN 0 THEN entry ELSE callee END,
           CASE call WHEN 0 THEN 'server' ELSE 'client' END,
           hour(h) + n * interval '1 s' + CASE call WHEN 0 THEN 0 ELSE 2 + (call - 1) * ms END * pace * interval '1 ms',
           pace * CASE call WHEN 0 THEN 2 + calls * ms ELSE ms END, n < errors, CASE WHEN call > 0 THEN attributes END
    FROM generate_series(first, last) h, generate_series(0, 199) n, generate_series(0, calls) call,
         LATERAL (SELECT 0.8 + 0.1 * (n % 5)) p (pace);
END;

CREATE VIEW before AS SELECT * FROM traces WHERE start_time < hour(1);
CREATE VIEW after AS SELECT * FROM traces WHERE start_time >= hour(3);
