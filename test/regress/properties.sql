\set echo_before :ECHO \set ECHO none
-- Each function here holds some of gputrace's to reference.sql, for one input and policy, and returns a
-- row for each. "source" is how gputrace reads the table "spans": in order, packed, or in a window.

CREATE FUNCTION scoring_agrees(source text, policy text = '', pass_sizes integer[] = '{262144}')
RETURNS TABLE (pass_size integer, scores text, anomalies text, top_7 text, summary text) LANGUAGE plpgsql AS $$
DECLARE
    arguments CONSTANT text := format('%L, ''baseline''', source) || coalesce(', ' || nullif(policy, ''), '');
    -- The operands of a span that was not scored are shown, but not specified.
    columns CONSTANT text := 'span_index, trace_id, span_id, service, operation, start_time, is_error, score, is_anomaly,
        problem, CASE WHEN problem IS NULL THEN (single(duration), single(baseline_mean), single(baseline_stddev),
                                                 single(baseline_error_rate)) END';
    highest CONSTANT text := format('SELECT %s FROM expected WHERE is_anomaly ORDER BY score DESC, span_index', columns);
BEGIN
    EXECUTE format('CREATE TEMP TABLE expected AS SELECT * FROM plain_score(''spans'', ''baseline''%s)',
                   ', ' || nullif(policy, ''));
    FOREACH pass_size IN ARRAY pass_sizes LOOP
        PERFORM set_config('gputrace.max_rows_per_pass', pass_size::text, true);
        scores := agree(format('SELECT %s FROM gputrace_score(%s)', columns, arguments),
                        format('SELECT %s FROM expected ORDER BY span_index', columns));
        anomalies := agree(format('SELECT %s FROM gputrace_anomalies(%s)', columns, arguments), highest);
        top_7 := agree(format('SELECT %s FROM gputrace_anomalies(%s, top => 7)', columns, arguments), highest || ' LIMIT 7');
        summary := agree(format('SELECT * FROM gputrace_score_summary(%s)', arguments),
                         'SELECT * FROM plain_summary(''expected'')');
        RETURN NEXT;
    END LOOP;
    DROP TABLE expected;
END $$;

-- Compares the tables "current" and "baseline".
CREATE FUNCTION comparing_agrees(policy text = '', pass_sizes integer[] = '{262144}')
RETURNS TABLE (pass_size integer, groups text, summary text) LANGUAGE plpgsql AS $$
DECLARE
    arguments CONSTANT text := '''current'', ''baseline''' || coalesce(', ' || nullif(policy, ''), '');
    columns CONSTANT text := 'service, operation, presence, score, is_regression, problem,
        CASE WHEN problem IS NULL THEN (current_count, baseline_count, count_delta, single(current_mean),
            single(baseline_mean), duration_delta + 0, duration_ratio, single(current_error_rate),
            single(baseline_error_rate), error_rate_delta + 0) END';
    in_order CONSTANT text := 'service COLLATE "C", operation COLLATE "C"';
BEGIN
    EXECUTE format('CREATE TEMP TABLE expected AS SELECT * FROM plain_compare(%s)', arguments);
    FOREACH pass_size IN ARRAY pass_sizes LOOP
        PERFORM set_config('gputrace.max_rows_per_pass', pass_size::text, true);
        groups := agree(format('SELECT %s FROM gputrace_compare(%s)', columns, arguments),
                        format('SELECT %s FROM expected ORDER BY %s', columns, in_order));
        summary := agree(format('SELECT * FROM gputrace_compare_summary(%s)', arguments), format($query$
            SELECT groups, regressions, invalid, score, service, operation, any_flags,
                   flag_names(any_flags, '{invalid current,invalid baseline,overflow}')
            FROM (SELECT count(*) AS groups, count(*) FILTER (WHERE is_regression) AS regressions,
                         count(problem) AS invalid, coalesce(bit_or(flags), 0) AS any_flags FROM expected) totals
            LEFT JOIN (SELECT * FROM expected ORDER BY score DESC, %s LIMIT 1) highest ON true$query$, in_order));
        RETURN NEXT;
    END LOOP;
    DROP TABLE expected;
END $$;

-- The rest read a table "scores", of plain_score's rows for "spans" and "baseline" under the default policy.

CREATE FUNCTION timeline_agrees(source text, bucket interval) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    verdict text;
BEGIN
    CREATE TEMP TABLE expected AS
    SELECT date_bin(bucket, start_time, '2000-01-01 00:00+00') AS bucket_start, service, operation,
           count(*) AS span_count, count(problem) AS invalid_count, count(*) FILTER (WHERE is_error) AS error_count,
           count(*) FILTER (WHERE is_anomaly) AS anomaly_count,
           avg(duration::float8) FILTER (WHERE is_measure(duration)) AS duration_mean, max(score) AS max_score
    FROM scores GROUP BY 1, 2, 3;
    -- A mean that is near enough is replaced by the expected one.
    verdict := agree(format($query$
        SELECT a.bucket_start, a.service, a.operation, a.span_count, a.invalid_count, a.error_count, a.anomaly_count,
               CASE WHEN near(a.duration_mean, e.duration_mean, 1e-9) THEN e.duration_mean ELSE a.duration_mean END,
               a.max_score
        FROM gputrace_timeline(%L, 'baseline', %L) a LEFT JOIN expected e
            ON ARRAY[a.bucket_start::text, a.service, a.operation] = ARRAY[e.bucket_start::text, e.service, e.operation]
        ORDER BY 1, 2, 3$query$, source, bucket), 'SELECT * FROM expected ORDER BY 1, 2, 3');
    DROP TABLE expected;
    RETURN verdict;
END $$;

CREATE FUNCTION histogram_agrees(source text, bounds float8[]) RETURNS text LANGUAGE sql
RETURN agree(format('SELECT * FROM gputrace_histogram(%L, ''baseline'', %L)', source, bounds), format($query$
    SELECT coalesce(bounds[bin], '-Infinity'), coalesce(bounds[bin + 1], 'Infinity'), coalesce(spans, 0)
    FROM (SELECT %1$L::float8[] AS bounds) b, generate_series(0, cardinality(bounds)) bin
    LEFT JOIN (SELECT width_bucket(score::float8, %1$L::float8[]) AS bin, count(*) AS spans
               FROM scores WHERE problem IS NULL GROUP BY 1) counts USING (bin)
    ORDER BY bin$query$, bounds));

CREATE FUNCTION analysis_agrees(source text) RETURNS text LANGUAGE sql
RETURN agree(format('SELECT * FROM gputrace_analyze(%L, ''baseline'')', source), format($query$
    SELECT c.*, coalesce(anomalies, 0), s.score, trace_id, span_id
    FROM gputrace_compare(%L, 'baseline') c
    LEFT JOIN (SELECT ARRAY[service, operation] AS key, count(*) FILTER (WHERE is_anomaly) AS anomalies,
                      (array_agg(span_index ORDER BY score DESC, span_index))[1] AS highest
               FROM scores GROUP BY service, operation) g ON key = ARRAY[c.service, c.operation]
    LEFT JOIN scores s ON span_index = highest
    ORDER BY c.service COLLATE "C", c.operation COLLATE "C"$query$, source));
\set ECHO :echo_before
