\set echo_before :ECHO \set ECHO none
-- Traces to explain: a request of the service "front", which takes 5 ms itself, and its call of "cart".
--
-- Trace n has tenant n % 10 and, for one n in four, the flag on; both are on the root alone. The call has pod n % 7, that
-- pod's address, zone n % 3 and a version. It takes 10 ms and succeeds, unless "time" and "fails" say otherwise. They are
-- expressions, which may use n, tenant, flag, pod and zone.
CREATE FUNCTION shop(time_ text = '10', fails text = 'false', version integer = 1, traces integer = 840) RETURNS text
LANGUAGE sql
RETURN format($$
    SELECT 't' || n AS trace_id, s.*, timestamptz '2024-05-01' + n * interval '1 s' AS start_time, tenant AS tenant_column
    FROM (SELECT *, (%s)::float8 AS time, %s AS fails
          FROM (SELECT n, n %% 10 AS tenant, n / 10 %% 4 = 0 AS flag, n %% 7 AS pod, n %% 3 AS zone
                FROM generate_series(1, %s) n) t) t,
         LATERAL (VALUES (1, NULL, 'front', 'GET /cart', 5 + time, fails, jsonb_build_object('tenant', tenant, 'flag', flag)),
                         (2, 1, 'cart', 'load', time, fails,
                          jsonb_build_object('pod.name', 'pod-' || pod, 'pod.ip', '10.0.0.' || pod, 'zone', zone,
                                             'service.version', %s, 'http.status_code', CASE WHEN fails THEN 500 ELSE 200 END)))
             s (span_id, parent_span_id, service, operation, duration, is_error, attributes)$$,
    time_, fails, traces, version);
\pset format unaligned
\pset fieldsep ' | '
\pset tuples_only on
\set ECHO :echo_before
