
-- The clues to a regression, first half: the questions that only the spans can answer.
--
-- A question is an object, so that it can be sent to shards as it is. It has:
--   about               which of the functions here answers it
--   current, baseline   each an object of "source", and perhaps of a window's "since" and "until"
--   regressions         an array of objects of service, operation, verdict and example_trace_id; answers number them from 1
--   cluster             whose shards hold the spans, if this server does not
--   path, time_zone     the settings under which the sources are read
--
-- Sources must be read under their user's search path, so these functions have SQL bodies, whose names are bound now.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The source for one side of a question, whose window is widened by a margin.
CREATE FUNCTION gputrace_internal.source_of(side jsonb, margin interval DEFAULT '0') RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN side ? 'since'
            THEN @extschema@.gputrace_window(side ->> 'source', (side ->> 'since')::timestamptz - margin,
                                             (side ->> 'until')::timestamptz + margin)
            ELSE side ->> 'source' END;

CREATE FUNCTION gputrace_internal.regressions_in(question jsonb)
RETURNS TABLE (service text, operation text, verdict text, example_trace_id text, number bigint)
LANGUAGE sql IMMUTABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM ROWS FROM (
        jsonb_to_recordset(question -> 'regressions') AS (service text, operation text, verdict text, example_trace_id text))
        WITH ORDINALITY;
END;

-- The spans of the regressions on both sides, by buckets of time. A folded name stands for operations that are not known here.
CREATE FUNCTION gputrace_internal.series_in(question jsonb, bucket interval)
RETURNS TABLE (number bigint, is_current boolean, moment timestamptz, spans numeric, errors numeric, total_time float8)
LANGUAGE sql
BEGIN ATOMIC
    WITH wanted AS MATERIALIZED (
        SELECT jsonb_agg(operation) AS names,
               CASE WHEN NOT bool_or(strpos(operation, '{id}') > 0) IS TRUE THEN jsonb_build_object('operation', jsonb_agg(operation))
                    WHEN every(service IS NOT NULL) THEN jsonb_build_object('service', jsonb_agg(service)) END AS filter
        FROM gputrace_internal.regressions_in(question))
    SELECT r.number, side = 'current', t.bucket_start, sum(t.span_count), sum(t.error_count), sum(t.span_count * t.duration_mean)
    FROM wanted, unnest('{current, baseline}'::text[]) side,
         @extschema@.gputrace_timeline(
             @extschema@.gputrace_filter(gputrace_internal.source_of(question -> side), NULL::text, NULL::text, filter, NULL::jsonb, false),
             'SELECT 0 AS operation, 0 AS span_count, 0 AS duration_mean, 0 AS duration_stddev, 0 AS error_rate LIMIT 0'::text,
             bucket, 3::float8, 'slow'::text, 1::float8, 1::float8, 1::float8, 0::bigint) t,
         gputrace_internal.regressions_in(question) r
    WHERE t.span_count > 0 AND isfinite(t.bucket_start)
      AND ARRAY[r.service, r.operation]
          = ARRAY[t.service, CASE WHEN names ? t.operation THEN t.operation ELSE @extschema@.gputrace_fold_name(t.operation) END]
    GROUP BY 1, 2, 3;
END;

-- Each regression's example trace. Of a large one it keeps the first 400 spans, the way down to the regression's own
-- span, and 100 from there. Attributes are cut to 1,000 characters a value and 256 kB a trace, that span's first.
CREATE FUNCTION gputrace_internal.examples_in(question jsonb) RETURNS TABLE (number bigint, span_count bigint, spans jsonb)
LANGUAGE sql
BEGIN ATOMIC
    WITH numbered AS (
        SELECT r.number, t.*, row_number() OVER (PARTITION BY r.number ORDER BY t.ordinality) AS place,
               count(*) OVER (PARTITION BY r.number) AS span_count,
               row_number() OVER (PARTITION BY r.number ORDER BY
                   ARRAY[r.service, r.operation] IN (ARRAY[t.service, t.operation],
                                                     ARRAY[t.service, @extschema@.gputrace_fold_name(t.operation)]) DESC,
                   t.is_error AND r.verdict LIKE '%failing' DESC, t.own_time DESC NULLS LAST, t.ordinality) = 1 AS is_focus
        -- A trace may begin before its window, and end after it.
        FROM gputrace_internal.traces(gputrace_internal.source_of(question -> 'current', '5 minutes'),
                                      ARRAY(SELECT example_trace_id FROM gputrace_internal.regressions_in(question)), NULL)
             WITH ORDINALITY t
        JOIN gputrace_internal.regressions_in(question) r ON r.example_trace_id = t.trace_id
    ), kept AS (
        SELECT n.*, (SELECT jsonb_object_agg(key, CASE WHEN length(value #>> '{}') > 1000
                                                       THEN to_jsonb(left(value #>> '{}', 1000) || '...') ELSE value END)
                     FROM jsonb_each(n.attributes)) AS cut
        FROM (SELECT s.*, f.place AS focus, f.depth AS focus_depth,
                     min(s.depth) FILTER (WHERE s.place <= f.place) OVER (
                         PARTITION BY s.number ORDER BY s.place DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS least_depth_after
              FROM numbered s JOIN numbered f ON f.number = s.number AND f.is_focus) n
        WHERE place <= 400 OR focus_depth < 400 AND (depth < least_depth_after OR place BETWEEN focus AND focus + 99)
    )
    SELECT number, span_count, jsonb_agg(jsonb_build_object(
               'depth', depth, 'span_id', span_id, 'parent_span_id', parent_span_id, 'service', service, 'operation', operation,
               'kind', kind, 'start_time', start_time, 'duration', duration, 'own_time', own_time, 'is_error', is_error,
               'on_critical_path', on_critical_path, 'attributes', CASE WHEN bytes <= 262144 THEN cut END) ORDER BY place)
    FROM (SELECT *, sum(octet_length(cut::text)) OVER (PARTITION BY number ORDER BY is_focus DESC, place) AS bytes FROM kept) k
    GROUP BY number, span_count;
END;

-- The median own time of each group of the baseline.
CREATE FUNCTION gputrace_internal.usual_in(question jsonb) RETURNS TABLE (service text, operation text, own_time real)
LANGUAGE sql
BEGIN ATOMIC
    SELECT p.service, p.operation, @extschema@.gputrace_percentile(s.sketch, 0.5::float8)::real
    FROM @extschema@.gputrace_profile(gputrace_internal.source_of(question -> 'baseline'), 'own time'::text) p,
         @extschema@.gputrace_profile_summary(p.profile) s;
END;

-- This server's answer to a question: the rows of the function that it names.
CREATE FUNCTION gputrace_internal.reply_to(question jsonb) RETURNS SETOF jsonb
LANGUAGE sql SET extra_float_digits = 3 SET client_min_messages = error
BEGIN ATOMIC
    SELECT to_jsonb(count(DISTINCT moment)) FROM gputrace_internal.series_in(question, '10 minutes')
    HAVING question ->> 'about' = 'extent'
    UNION ALL
    SELECT to_jsonb(a) FROM gputrace_internal.series_in(question, make_interval(secs => (question ->> 'bucket')::float8)) a
    WHERE question ->> 'about' = 'series'
    UNION ALL
    SELECT to_jsonb(a) FROM gputrace_internal.examples_in(question) a WHERE question ->> 'about' = 'examples'
    UNION ALL
    SELECT to_jsonb(a) FROM gputrace_internal.usual_in(question) a WHERE question ->> 'about' = 'usual';
END;

-- Puts a question to this server or to each shard. The SET clauses end the user's settings on return; until then, every
-- name must carry its schema.
CREATE FUNCTION gputrace_internal.consult(question jsonb, about text) RETURNS SETOF jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    asked CONSTANT jsonb := question || jsonb_build_object('about', about);
    cluster CONSTANT text := question ->> 'cluster';
BEGIN
    PERFORM set_config('timezone', question ->> 'time_zone', true);
    IF cluster IS NOT NULL THEN
        RETURN QUERY SELECT r.fields::jsonb FROM gputrace_cluster_internal.ask(cluster, 'clues', NULL, jsonb_build_object('question', asked)) r;
        RETURN;
    END IF;
    PERFORM set_config('search_path', question ->> 'path', true);
    RETURN QUERY SELECT * FROM gputrace_internal.reply_to(asked);
END $$;
