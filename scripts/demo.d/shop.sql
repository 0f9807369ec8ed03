-- Two hours of a small shop's traces, the same in every run. The release between them makes one query
-- slow, makes payments fail, and with them checkouts, and adds a call.

-- A route's calls in the order that they start. The next "nested" calls are made within this one.
CREATE TEMP TABLE calls (route int, step int, parent int, nested int, service text, operation text, kind text, own_ms float8);
INSERT INTO calls VALUES
    (1, 1, NULL, 3, 'frontend',  'GET /product',     'server', 6),
    (1, 2, 1,    1, 'catalog',   'GetProduct',       'server', 2),
    (1, 3, 2,    0, 'catalog',   'SELECT products',  'client', 3),
    (1, 4, 1,    0, 'recommend', 'ListRelated',      'server', 2),
    (2, 1, NULL, 2, 'frontend',  'POST /cart',       'server', 4),
    (2, 2, 1,    1, 'cart',      'AddItem',          'server', 2),
    (2, 3, 2,    0, 'cart',      'HSET cart',        'client', 0.5),
    (3, 1, NULL, 5, 'frontend',  'POST /checkout',   'server', 8),
    (3, 2, 1,    4, 'checkout',  'PlaceOrder',       'server', 5),
    (3, 3, 2,    1, 'inventory', 'Reserve',          'server', 3),
    (3, 4, 3,    0, 'inventory', 'SELECT stock',     'client', 9),
    (3, 5, 2,    0, 'payment',   'Charge',           'server', 60),
    (3, 6, 2,    0, 'email',     'SendConfirmation', 'server', 12);

-- At least 0 and below 1.
CREATE FUNCTION pg_temp.draw(n bigint, seed bigint) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN (hashint8extended(n, seed) & 4294967295)::float8 / 4294967296;

CREATE TABLE spans AS
WITH traces AS (
    SELECT trace, CASE WHEN trace < 36000 THEN 'before' ELSE 'after' END AS label,
           timestamptz '2024-05-01 11:00+00' + trace * interval '100 ms' AS arrival,
           width_bucket(pg_temp.draw(trace, 1), '{0, 0.6, 0.85}'::float8[]) AS route
    FROM generate_series(0, 71999) trace),
work AS (
    SELECT *, own_ms * exp(pg_temp.draw(trace * 8 + step, 2) - pg_temp.draw(trace * 8 + step, 3)) * CASE
                  WHEN label = 'before' OR operation <> 'SELECT stock' THEN 1
                  ELSE 2 + 0.5 / (pg_temp.draw(trace, 4) + 0.005) END AS own,
           pg_temp.draw(trace * 8 + step, 5) < CASE WHEN (label, operation) = ('after', 'Charge') THEN 0.3 ELSE 0.002 END
               AS is_error
    FROM traces JOIN calls USING (route)
    WHERE (label, service) <> ('before', 'recommend')),
timed AS (
    SELECT *, sum(own) OVER (PARTITION BY trace ORDER BY step) - own AS began,
           array_agg(own) OVER (PARTITION BY trace ORDER BY step ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS ahead,
           bool_or(is_error AND operation = 'Charge') OVER (PARTITION BY trace) AS is_unpaid
    FROM work)
SELECT left(md5(trace::text), 16) AS trace_id, step::text AS span_id, parent::text AS parent_span_id, service, operation, kind,
       arrival + began * interval '1 ms' AS start_time,
       round((SELECT sum(own) FROM unnest(ahead[:nested + 1]) own)::numeric, 3)::float8 AS duration,
       is_error OR (is_unpaid AND operation IN ('POST /checkout', 'PlaceOrder')) AS is_error, label
FROM timed;
ANALYZE spans;
