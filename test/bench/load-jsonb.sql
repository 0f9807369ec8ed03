-- What "gputrace load --no-attributes" does, in SQL alone, for OTLP JSON lines on standard input.
BEGIN;
SET LOCAL jit = off;
CREATE TEMP TABLE requests (request jsonb);
-- Left uncompressed, which is the faster way.
ALTER TABLE requests ALTER request SET STORAGE external;
-- The quote and the separator are bytes that JSON never has, so that each line arrives as it is.
\copy requests FROM pstdin (FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02')

CREATE TABLE spans AS
SELECT "traceId" AS trace_id, "spanId" AS span_id, nullif("parentSpanId", '') AS parent_span_id,
       service, name AS operation,
       ('{internal,server,client,producer,consumer}'::text[])[kind] AS kind,
       timestamptz 'epoch' + "startTimeUnixNano" / 1000 * interval '1 microsecond' AS start_time,
       ("endTimeUnixNano" - "startTimeUnixNano")::float8 / 1e6 AS duration,
       status @> '{"code": 2}' AS is_error, NULL::jsonb AS attributes, NULL::text AS label
FROM requests,
     jsonb_to_recordset(request -> 'resourceSpans') AS r (resource jsonb, "scopeSpans" jsonb),
     LATERAL (SELECT a -> 'value' ->> 'stringValue' FROM jsonb_array_elements(resource -> 'attributes') a
              WHERE a ->> 'key' = 'service.name' LIMIT 1) AS n (service),
     jsonb_to_recordset("scopeSpans") AS c (spans jsonb),
     jsonb_to_recordset(spans) AS s ("traceId" text, "spanId" text, "parentSpanId" text, name text, kind integer,
                                     "startTimeUnixNano" bigint, "endTimeUnixNano" bigint, status jsonb);
COMMIT;
