-- Two hours of a small shop's traces, the same in every run. The release between them looks up stock item by item,
-- leaves one of the catalog's eight pods slow, and makes payments fail in one region, and with them checkouts.

-- A route's calls in the order that they start. The next "nested" calls are made within this one.
CREATE TEMP TABLE calls (route int, step int, parent int, nested int, service text, operation text, kind text, own_ms float8,
                         version int);
INSERT INTO calls VALUES
    (1, 1,  NULL, 3, 'frontend',  'GET /product',     'server', 6,   NULL),
    (1, 2,  1,    1, 'catalog',   'GetProduct',       'server', 8,   NULL),
    (1, 3,  2,    0, 'catalog',   'SELECT products',  'client', 3,   NULL),
    (1, 4,  1,    0, 'recommend', 'ListRelated',      'server', 2,   NULL),
    (2, 1,  NULL, 2, 'frontend',  'POST /cart',       'server', 4,   NULL),
    (2, 2,  1,    1, 'cart',      'AddItem',          'server', 2,   NULL),
    (2, 3,  2,    0, 'cart',      'HSET cart',        'client', 0.5, NULL),
    (3, 1,  NULL, 99, 'frontend', 'POST /checkout',   'server', 8,   NULL),
    (3, 2,  1,    99, 'checkout', 'PlaceOrder',       'server', 5,   NULL),
    (3, 3,  2,    1, 'inventory', 'Reserve',          'server', 3,   41),
    (3, 3,  2,    9, 'inventory', 'Reserve',          'server', 3,   42),
    (3, 4,  3,    0, 'inventory', 'SELECT stock',     'client', 7,   NULL),
    (3, 13, 2,    0, 'payment',   'Charge',           'server', 60,  NULL),
    (3, 14, 2,    0, 'email',     'SendConfirmation', 'server', 12,  NULL);
INSERT INTO calls SELECT 3, step, 3, 0, 'inventory', 'SELECT stock', 'client', 7, 42 FROM generate_series(5, 12) step;

-- At least 0 and below 1.
CREATE FUNCTION pg_temp.draw(n bigint, seed bigint) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN (hashint8extended(n, seed) & 4294967295)::float8 / 4294967296;

CREATE TABLE spans AS
WITH traces AS (
    SELECT trace, CASE WHEN trace < 18000 THEN 41 ELSE 42 END AS release,
           timestamptz '2024-05-01 11:00+00' + trace * interval '200 ms' AS arrival,
           width_bucket(pg_temp.draw(trace, 1), '{0, 0.6, 0.85}'::float8[]) AS route,
           (ARRAY['eu-west', 'us-east', 'us-west', 'ap-south'])[1 + floor(4 * pg_temp.draw(trace, 6))] AS region
    FROM generate_series(0, 35999) trace),
work AS (
    SELECT *, own_ms * exp(pg_temp.draw(trace * 16 + step, 2) - pg_temp.draw(trace * 16 + step, 3))
                  * CASE WHEN (release, operation, pod) = (42, 'GetProduct', 'catalog-5') THEN 8 ELSE 1 END AS own,
           pg_temp.draw(trace * 16 + step, 5) < CASE WHEN (release, operation, region) = (42, 'Charge', 'eu-west') THEN 0.8 ELSE 0.002 END
               AS is_error
    FROM traces JOIN calls USING (route), concat(service, '-', floor(8 * pg_temp.draw(trace, hashtext(service)))) AS pod
    WHERE release = coalesce(version, release)),
timed AS (
    SELECT *, sum(own) OVER (PARTITION BY trace ORDER BY step) - own AS began,
           array_agg(own) OVER (PARTITION BY trace ORDER BY step ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS ahead,
           bool_or(is_error AND operation = 'Charge') OVER (PARTITION BY trace) AS is_unpaid
    FROM work)
SELECT left(md5(trace::text), 16) AS trace_id, step::text AS span_id, parent::text AS parent_span_id, service, operation, kind,
       arrival + began * interval '1 ms' AS start_time,
       round((SELECT sum(own) FROM unnest(ahead[:nested + 1]) own)::numeric, 3)::float8 AS duration,
       is_error OR (is_unpaid AND operation IN ('POST /checkout', 'PlaceOrder')) AS is_error,
       -- Only a trace's root says where its customer is.
       jsonb_strip_nulls(jsonb_build_object('k8s.pod.name', pod, 'service.version', release::text,
                                            'customer.region', CASE WHEN parent IS NULL THEN region END)) AS attributes,
       CASE release WHEN 41 THEN 'before' ELSE 'after' END AS label
FROM timed;
CREATE INDEX ON spans (start_time);
ANALYZE spans;

-- What the report takes for healthy.
CREATE TABLE usual AS SELECT * FROM gputrace_profile(gputrace_window('spans', '2024-05-01 11:00+00', '2024-05-01 11:30+00'));
