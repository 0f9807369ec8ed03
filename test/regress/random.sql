-- Seeded data. It comes from a hash and from exact arithmetic, so it is the same on every server.

-- The n-th number of a sequence, at least 0 and below 1.
CREATE FUNCTION draw(n bigint, seed bigint) RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (hashint8extended(n, seed) & 9007199254740991)::float8 / 9007199254740992;

-- As likely to be of one magnitude as of another, from below the smallest real to above the largest.
CREATE FUNCTION draw_extreme(n bigint, seed bigint) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN (1 + draw(n, seed)) * 2::float8 ^ (floor(draw(n, seed + 1000) * 284) - 153);

CREATE FUNCTION draw_invalid(n bigint, seed bigint) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('{NULL,-1,NaN,Infinity,-Infinity,1e39}'::float8[])[1 + floor(draw(n, seed) * 6)];

CREATE FUNCTION service_of(g integer) RETURNS text LANGUAGE sql IMMUTABLE RETURN 'service ' || nullif(g % 7, 6)::text;
CREATE FUNCTION operation_of(g integer) RETURNS text LANGUAGE sql IMMUTABLE RETURN 'op ' || nullif(g, 3)::text;

-- An hour of spans with long-tailed durations, one in a hundred of them invalid. Every group has a
-- span if there are enough.
CREATE FUNCTION random_spans(spans integer, groups integer, seed integer)
RETURNS TABLE (id integer, trace_id text, span_id text, parent_span_id text, service text, operation text,
    start_time timestamptz, duration float8, is_error boolean)
LANGUAGE sql STABLE AS $$
    SELECT n, to_hex(n / 8), n::text, nullif(n / 8 * 8, n)::text, service_of(g), operation_of(g),
           timestamptz '2024-05-01 12:00+00' + floor(draw(n, seed + 1) * 3600e6) * interval '1 microsecond',
           CASE WHEN draw(n, seed + 2) < 0.01 THEN draw_invalid(n, seed + 3)
                ELSE (1 + g % 50) * (0.5 + 0.1 / (draw(n, seed + 4) + 0.001)) END,
           CASE WHEN draw(n, seed + 5) < 0.99 THEN draw(n, seed + 6) < 0.05 END
    FROM (SELECT n, CASE WHEN n <= groups THEN n - 1 ELSE floor(draw(n, seed) * groups)::int END AS g
          FROM generate_series(1, spans) n OFFSET 0) s
$$;

-- Groups for those spans. One in 13 is missing, one in 17 is invalid, and one in 11 has no deviation.
CREATE FUNCTION random_groups(groups integer, seed integer)
RETURNS TABLE (service text, operation text, span_count bigint, duration_mean float8, duration_stddev float8,
    error_rate float8)
LANGUAGE sql STABLE AS $$
    SELECT service_of(g), operation_of(g), floor(draw(g, seed) * 100)::bigint,
           CASE WHEN (g + seed) % 51 = 16 THEN draw_invalid(g, seed + 1) ELSE (1 + g % 50) * (0.5 + draw(g, seed + 2)) END,
           CASE WHEN (g + seed) % 51 = 33 THEN draw_invalid(g, seed + 1) WHEN g % 11 = 10 THEN 0
                ELSE (1 + g % 50) * (0.2 + draw(g, seed + 3)) END,
           CASE WHEN (g + seed) % 51 = 50 THEN draw_invalid(g, seed + 1) ELSE draw(g, seed + 4) / 4 END
    FROM generate_series(0, groups - 1) g WHERE (g + seed) % 13 <> 12
$$;
