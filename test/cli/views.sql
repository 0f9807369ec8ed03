-- For views.t: a schema for each product, with the columns that matter in its own types. Each holds the
-- same trace, in which "order" takes 10 ms, and its child "pay" starts 1 ms later and fails after 2.5 ms.
\set trace 4bf92f3577b34da6a3ce929d0e0e4736
\set order 00f067aa0ba902b7
\set pay ffffffffffffff01
\set start '2026-09-21 14:13:20'

CREATE SCHEMA phoenix
    CREATE TABLE projects (id integer, name varchar)
    CREATE TABLE traces (id integer, project_rowid integer, trace_id varchar, start_time timestamptz, end_time timestamptz)
    CREATE TABLE spans (id integer, trace_rowid integer, span_id varchar, parent_id varchar, name varchar,
                        start_time timestamptz, end_time timestamptz, status_code varchar);
INSERT INTO phoenix.projects VALUES (1, 'other'), (3, 'shop');
INSERT INTO phoenix.traces VALUES (7, 3, :'trace', now(), now());
INSERT INTO phoenix.spans VALUES
    (1, 7, :'order', NULL, 'order', :'start', '2026-09-21 14:13:20.010', 'UNSET'),
    (2, 7, :'pay', :'order', 'pay', '2026-09-21 14:13:20.001', '2026-09-21 14:13:20.0035', 'ERROR');

CREATE SCHEMA mlflow
    CREATE TABLE spans (trace_id varchar(50), experiment_id integer, span_id varchar(50), parent_span_id varchar(50),
                        name text, status varchar(50), start_time_unix_nano bigint, end_time_unix_nano bigint,
                        duration_ns bigint GENERATED ALWAYS AS (end_time_unix_nano - start_time_unix_nano) STORED);
INSERT INTO mlflow.spans VALUES
    (:'trace', 3, :'order', NULL, 'order', 'OK', 1790000000000000000, 1790000000010000000),
    (:'trace', 3, :'pay', :'order', 'pay', 'ERROR', 1790000000001000000, 1790000000003500000);

CREATE SCHEMA query
    CREATE TABLE pg_tracing_peek_spans (trace_id char(32), parent_id char(16), span_id char(16), span_type text,
                                        span_operation text, span_start timestamptz, span_end timestamptz,
                                        sql_error_code char(5));
INSERT INTO query.pg_tracing_peek_spans VALUES
    (:'trace', '0000000000000000', :'order', 'shop', 'order', :'start', '2026-09-21 14:13:20.010', '00000'),
    (:'trace', :'order', :'pay', 'shop', 'pay', '2026-09-21 14:13:20.001', '2026-09-21 14:13:20.0035', '57014');

-- The ids are signed and big-endian: ffffffffffffff01 is -255.
CREATE SCHEMA promscale;
CREATE SCHEMA ps_trace;
CREATE TYPE ps_trace.status_code AS ENUM ('unset', 'ok', 'error');
CREATE DOMAIN ps_trace.trace_id AS uuid;
CREATE TABLE ps_trace.span (trace_id ps_trace.trace_id, span_id bigint, parent_span_id bigint, service_name text,
                            span_name text, start_time timestamptz, duration_ms double precision,
                            status_code ps_trace.status_code);
INSERT INTO ps_trace.span VALUES
    (:'trace', x'00f067aa0ba902b7'::bigint, NULL, 'shop', 'order', :'start', 10, 'ok'),
    (:'trace', -255, x'00f067aa0ba902b7'::bigint, 'shop', 'pay', '2026-09-21 14:13:20.001', 2.5, 'error');

-- A reference is [trace, span, type], with ids in base64 and 0 for CHILD_OF. A tag is [key, type, value].
CREATE SCHEMA jaeger
    CREATE TABLE services (id bigint, name text)
    CREATE TABLE operations (id bigint, name text, service_id bigint)
    CREATE TABLE spans (span_id bytea, trace_id bytea, operation_id bigint, service_id bigint, start_time timestamp,
                        duration interval, tags jsonb, refs jsonb);
\set reversed '\\xa64db377352ff94b36470e0e9d92cea3'
INSERT INTO jaeger.services VALUES (1, 'other'), (3, 'shop');
INSERT INTO jaeger.operations VALUES (1, 'order', 3), (2, 'pay', 3);
INSERT INTO jaeger.spans VALUES
    ('\xb702a90baa67f000', :'reversed', 1, 3, :'start', '10 ms', '[["error", 1, false], ["cached", 1, true]]',
     '[["AAAAAAAAAAABAAAAAAAAAA==", "AQAAAAAAAAA=", 0]]'),
    ('\x01ffffffffffffff', :'reversed', 2, 3, '2026-09-21 14:13:20.001', '2.5 ms', '[["n", 2, "7"], ["error", 1, true]]',
     jsonb_build_array(jsonb_build_array(encode(:'reversed', 'base64'), 'AQAAAAAAAAA=', 1),
                       jsonb_build_array(encode(:'reversed', 'base64'), encode('\xb702a90baa67f000', 'base64'), 0)));

CREATE SCHEMA otel
    CREATE TABLE otel_traces ("Timestamp" timestamptz, "TraceId" text, "SpanId" text, "ParentSpanId" text,
                              "SpanName" text, "ServiceName" text, "Duration" bigint, "StatusCode" text);
INSERT INTO otel.otel_traces VALUES
    (:'start', :'trace', :'order', '', 'order', 'shop', 10000000, 'Unset'),
    ('2026-09-21 14:13:20.001', :'trace', :'pay', :'order', 'pay', 'shop', 2500000, 'Error');
