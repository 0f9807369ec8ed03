-- What gputrace must answer, in plain SQL. Nothing here calls gputrace.
--
-- A table of spans has all the span columns, and an "id" that is its span_index. A table of groups has
-- all the group columns. Keys are joined as arrays, whose NULL elements are equal.

-- x rounded to real, with infinity or 0 where a cast would raise an error or give a subnormal. One
-- step in double precision, rounded so, is exactly that step in single precision, as 53 >= 2 * 24 + 2.
CREATE FUNCTION single(x float8) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN CASE WHEN x = 'NaN' THEN x
            WHEN abs(x) >= 2::float8 ^ 128 - 2::float8 ^ 103 THEN sign(x) * 'Infinity'
            WHEN abs(x) < 2::float8 ^ -126 THEN 0
            ELSE x::real END;

-- NaN sorts above infinity.
CREATE FUNCTION is_measure(x float8) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(x >= 0 AND x < 'Infinity', false);

CREATE FUNCTION is_rate(x float8) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(x BETWEEN 0 AND 1, false);

-- No step of either formula overflows or underflows if every operand is such.
CREATE FUNCTION is_moderate(x float8) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN x = 0 OR x BETWEEN 1e-6 AND 1e9;

-- The names of the flags that are set, lowest first.
CREATE FUNCTION flag_names(flags integer, names text[]) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT name FROM unnest(names) WITH ORDINALITY u (name, n) WHERE flags & (1 << n::int - 1) > 0 ORDER BY n);

CREATE FUNCTION extreme_span_score(duration float8, error float8, mean float8, stddev float8, rate float8,
    two_sided boolean, duration_weight float8, error_weight float8, deviation_floor float8)
RETURNS float8 LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    z float8 := single(single(duration - mean) / greatest(stddev, deviation_floor));
BEGIN
    z := CASE WHEN two_sided THEN abs(z) ELSE greatest(z, 0) END;
    RETURN single(single(duration_weight * z) + single(error_weight * abs(single(error - rate))));
END $$;

-- gputrace_score's columns, and each span's flags.
CREATE FUNCTION plain_score(spans regclass, baseline regclass, threshold float8 = 3, duration_mode text = 'slow',
    duration_weight float8 = 1, error_weight float8 = 1, deviation_floor float8 = 0.001, min_baseline_count bigint = 0)
RETURNS TABLE (span_index bigint, trace_id text, span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean, baseline_mean real, baseline_stddev real, baseline_error_rate real,
    score real, is_anomaly boolean, problem text, flags integer)
LANGUAGE plpgsql SET work_mem = '256MB' AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        WITH b AS MATERIALIZED (
            SELECT ARRAY[service, operation] AS key, single(duration_mean)::real AS mean,
                   single(duration_stddev)::real AS stddev, single(error_rate)::real AS rate
            FROM %2$s WHERE $6 = 0 OR span_count >= $6),
        joined AS (
            SELECT id, trace_id, span_id, service, operation, start_time, single(duration)::real AS duration,
                   coalesce(is_error, false) AS is_error, b.*
            FROM %1$s s LEFT JOIN b ON b.key = ARRAY[s.service, s.operation] OFFSET 0),
        checked AS (
            SELECT *, CASE WHEN key IS NULL OR NOT is_measure(duration)
                               THEN (key IS NULL)::int + 2 * (NOT is_measure(duration))::int
                           WHEN is_measure(mean) AND is_measure(stddev) AND is_rate(rate) THEN 0
                           ELSE 4 END AS flags
            FROM joined OFFSET 0),
        scored AS (
            SELECT *, CASE
                WHEN flags > 0 THEN 0
                WHEN is_moderate(duration) AND is_moderate(mean) AND is_moderate(stddev) AND is_moderate(rate)
                     AND is_moderate($3) AND is_moderate($4) AND is_moderate($5)
                THEN $3 * CASE WHEN $2 THEN abs((duration - mean) / greatest(stddev, $5))
                               ELSE greatest((duration - mean) / greatest(stddev, $5), 0::real) END
                     + $4 * abs(is_error::int::real - rate)
                ELSE extreme_span_score(duration, is_error::int, mean, stddev, rate, $2, $3, $4, $5)::real END AS score
            FROM checked OFFSET 0)
        SELECT id::bigint, trace_id, span_id, service, operation, start_time, duration, is_error, mean, stddev, rate,
               least(score, 3.4028235e38::real), flags = 0 AND is_measure(score) AND score >= $1,
               CASE WHEN flags & 1 > 0 THEN 'no baseline' WHEN flags = 2 THEN 'invalid duration'
                    WHEN flags = 4 THEN 'invalid baseline' WHEN NOT is_measure(score) THEN 'overflow' END,
               CASE WHEN is_measure(score) THEN flags ELSE 8 END
        FROM scored ORDER BY id
        $query$, spans, baseline)
    USING threshold::real, duration_mode = 'two-sided', duration_weight::real, error_weight::real,
          deviation_floor::real, min_baseline_count;
END $$;

-- gputrace_score_summary's row, from a table of plain_score's.
CREATE FUNCTION plain_summary(scores regclass)
RETURNS TABLE (span_count bigint, anomaly_count bigint, invalid_count bigint, max_score real, max_span_index bigint,
    max_trace_id text, max_span_id text, flags integer, problems text[])
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT spans, anomalies, invalid, score, span_index, trace_id, span_id, any_flags,
               flag_names(any_flags, '{no baseline,invalid duration,invalid baseline,overflow}')
        FROM (SELECT count(*) AS spans, count(*) FILTER (WHERE is_anomaly) AS anomalies, count(problem) AS invalid,
                     coalesce(bit_or(flags), 0) AS any_flags FROM %1$s) totals
        LEFT JOIN (SELECT * FROM %1$s ORDER BY score DESC, span_index LIMIT 1) highest ON true
        $query$, scores);
END $$;

CREATE FUNCTION plain_aggregate(spans regclass)
RETURNS TABLE (service text, operation text, span_count bigint, invalid_count bigint, duration_mean float8,
    duration_stddev float8, error_rate float8, duration_min float8, duration_max float8, duration_p50 float8,
    duration_p95 float8, duration_p99 float8)
LANGUAGE plpgsql SET work_mem = '256MB' AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT service, operation, count(d), count(*) - count(d), avg(d), stddev_pop(d),
               avg(coalesce(is_error, false)::int::float8) FILTER (WHERE d IS NOT NULL), min(d), max(d),
               percentile_disc(0.5) WITHIN GROUP (ORDER BY d), percentile_disc(0.95) WITHIN GROUP (ORDER BY d),
               percentile_disc(0.99) WITHIN GROUP (ORDER BY d)
        FROM (SELECT service, operation, is_error, CASE WHEN is_measure(single(duration)) THEN single(duration) END AS d
              FROM %s OFFSET 0) s
        GROUP BY service, operation ORDER BY service COLLATE "C", operation COLLATE "C"
        $query$, spans);
END $$;

-- Whether a query's groups are those of another, in order and within the documented tolerances.
CREATE FUNCTION aggregates_agree(actual text, expected text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    verdict text;
BEGIN
    EXECUTE format($query$
        SELECT coalesce(min(format('DIFFER: %%s, not %%s', a, e)) FILTER (WHERE (
                   (a.service, a.operation, a.span_count, a.invalid_count, a.duration_min, a.duration_max)
                   IS NOT DISTINCT FROM
                   (e.service, e.operation, e.span_count, e.invalid_count, e.duration_min, e.duration_max)
                   AND near(a.duration_mean, e.duration_mean, 1e-9) AND near(a.duration_stddev, e.duration_stddev, 1e-9)
                   AND near(a.error_rate, e.error_rate, 1e-9) AND near(a.duration_p50, e.duration_p50, 0.01)
                   AND near(a.duration_p95, e.duration_p95, 0.01) AND near(a.duration_p99, e.duration_p99, 0.01)
               ) IS NOT TRUE), format('%%s groups agree', count(*)))
        FROM (SELECT row_number() OVER () AS n, * FROM (%s) q) a
        FULL JOIN (SELECT row_number() OVER () AS n, * FROM (%s) q) e USING (n)
        $query$, actual, expected) INTO verdict;
    RETURN verdict;
END $$;

-- gputrace_compare's columns, and each group's flags.
CREATE FUNCTION plain_compare(current regclass, baseline regclass, threshold float8 = 0.25, duration_weight float8 = 1,
    error_weight float8 = 1, count_weight float8 = 0, mean_floor float8 = 0.001)
RETURNS TABLE (service text, operation text, presence text, current_count bigint, baseline_count bigint,
    count_delta bigint, current_mean real, baseline_mean real, duration_delta real, duration_ratio real,
    current_error_rate real, baseline_error_rate real, error_rate_delta real, score real, is_regression boolean,
    problem text, flags integer)
LANGUAGE plpgsql SET work_mem = '256MB' AS $$
DECLARE
    side CONSTANT text := $side$
        SELECT ARRAY[service, operation] AS key, span_count::bigint AS count, single(duration_mean) AS mean,
               single(error_rate) AS rate,
               NOT (is_measure(span_count) AND is_measure(single(duration_mean)) AND is_rate(single(error_rate))) AS bad
        FROM %s$side$;
BEGIN
    RETURN QUERY EXECUTE format($query$
        WITH c AS MATERIALIZED (%s), b AS MATERIALIZED (%s),
        joined AS (
            SELECT key, CASE WHEN b.key IS NULL THEN 'new' WHEN c.key IS NULL THEN 'gone' ELSE 'both' END AS presence,
                   CASE WHEN c.key IS NULL THEN 0 ELSE c.count END AS c_count, c.mean AS c_mean, c.rate AS c_rate,
                   CASE WHEN b.key IS NULL THEN 0 ELSE b.count END AS b_count, b.mean AS b_mean, b.rate AS b_rate,
                   coalesce(c.bad::int, 0) + 2 * coalesce(b.bad::int, 0) AS flags,
                   CASE WHEN b.mean IS NOT NULL THEN single(c.mean / greatest(b.mean, $5)) END AS ratio,
                   single(c.rate - b.rate) AS rate_delta
            FROM c FULL JOIN b USING (key) OFFSET 0),
        terms AS (
            SELECT *, single($2 * greatest(single(ratio - 1), 0)) AS duration_term,
                   single($3 * greatest(rate_delta, 0)) AS error_term,
                   single($4 * (abs(c_count - b_count)::real / greatest(b_count, 1)::real)::float8) AS count_term
            FROM joined OFFSET 0),
        scored AS (
            SELECT *, CASE WHEN flags > 0 THEN 0 WHEN presence <> 'both' THEN count_term
                           ELSE single(single(duration_term + error_term) + count_term) END::real AS score
            FROM terms OFFSET 0)
        SELECT key[1], key[2], presence, c_count, b_count, c_count - b_count, c_mean::real, b_mean::real,
               single(c_mean - b_mean)::real, ratio::real, c_rate::real, b_rate::real, rate_delta::real,
               least(score, 3.4028235e38::real), flags = 0 AND is_measure(score) AND score >= $1,
               CASE WHEN flags & 1 > 0 THEN 'invalid current' WHEN flags = 2 THEN 'invalid baseline'
                    WHEN NOT is_measure(score) THEN 'overflow' END,
               CASE WHEN is_measure(score) THEN flags ELSE 4 END
        FROM scored ORDER BY key[1] COLLATE "C", key[2] COLLATE "C"
        $query$, format(side, current), format(side, baseline))
    USING threshold::real, duration_weight::real::float8, error_weight::real::float8, count_weight::real::float8,
          mean_floor::real::float8;
END $$;
