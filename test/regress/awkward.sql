\set echo_before :ECHO \set ECHO none
-- Traces of ten spans, one after another, with every oddity that spans can have: lost parents, cycles, shared and
-- missing ids, exact repeats, and invalid durations, times and weights. The same count always gives the same spans.
CREATE FUNCTION dice(n integer, salt integer, sides integer) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN (hashint4extended(n, salt) & 2147483647) % sides;

CREATE FUNCTION awkward_spans(count integer)
RETURNS TABLE (place integer, trace_id text, span_id text, parent_span_id text, service text, operation text,
               start_time timestamptz, duration real, is_error boolean, kind text, attributes jsonb, sample_weight real)
LANGUAGE sql STABLE AS $$
    SELECT place,
           CASE WHEN dice(n, 1, 100) > 0 THEN CASE n / 10 % 3 WHEN 0 THEN md5((n / 10)::text) ELSE 't' || n / 10 END END,
           CASE dice(n, 2, 40) WHEN 0 THEN NULL WHEN 1 THEN '1' ELSE (n % 10)::text END,
           CASE WHEN dice(n, 3, 30) = 0 THEN dice(n, 4, 14)::text WHEN n % 10 > 0 THEN dice(n, 4, n % 10)::text
                WHEN n % 20 = 0 THEN '' END,
           nullif('service ' || dice(n, 5, 4), 'service 3'), nullif('operation ' || dice(n, 6, 5), 'operation 4'),
           CASE dice(n, 7, 200) WHEN 0 THEN NULL WHEN 1 THEN 'infinity'
                ELSE timestamptz '2024-05-01' + (n / 10 * 700 + n % 10 * 3 + dice(n, 8, 9)) * interval '1 ms' END,
           CASE dice(n, 9, 300) WHEN 0 THEN NULL WHEN 1 THEN 'NaN' WHEN 2 THEN -1 WHEN 3 THEN 0 WHEN 4 THEN 3e38 WHEN 5 THEN 1e-30
                WHEN 6 THEN 9e6 ELSE (100 + dice(n, 10, 5000) / 7.0::real) / (1 + n % 10) END,
           dice(n, 11, 15) = 0, ('{server,client,internal,producer,consumer}'::text[])[dice(n, 12, 7)],
           CASE dice(n, 13, 7)
               WHEN 0 THEN jsonb_build_object('http.route', '/r/' || dice(n, 14, 3), 'http.status_code', 200 + dice(n, 15, 3) * 150)
               WHEN 1 THEN jsonb_build_object('db.statement', repeat('SELECT é, ', dice(n, 14, 3) * 60) || n, 'pod', n % 7)
               WHEN 2 THEN jsonb_build_object('error.type', 'E' || dice(n, 14, 90), 'exception.message', 'no user ' || n)
               WHEN 3 THEN jsonb_build_object('messaging.batch.message_count', dice(n, 14, 9), 'peer.service', ARRAY[1])
               WHEN 4 THEN jsonb_build_object('server.address', 'host' || chr(97 + dice(n, 14, 26)), 'url.path', NULL) END,
           CASE dice(n, 16, 50) WHEN 0 THEN 10 WHEN 1 THEN 2.5 WHEN 2 THEN -1 WHEN 3 THEN 1e9 END
    FROM generate_series(0, count - 1) place, LATERAL (SELECT place - (place % 10 = 9 AND dice(place, 0, 8) = 0)::int) s(n)
$$;
\set ECHO :echo_before
