
-- The clues to a regression, first half: the questions that only the spans can answer.
--
-- A question is an object, so that it can be sent to shards as it is. It has:
--   about               which of the functions here answers it
--   current, baseline   each an object of "source", and perhaps of a window's "since" and "until"
--   regressions         an array of objects of service, operation, verdict, example_trace_id and, if it was found in a part
--                       of its group, "part"; answers number them from 1
--   drift, threshold, noise_floor    for the search in parts
--   by_duration         whether to place the regressions in calls, by whole durations, or else the others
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
RETURNS TABLE (service text, operation text, verdict text, example_trace_id text, part jsonb, number bigint)
LANGUAGE sql IMMUTABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM ROWS FROM (
        jsonb_to_recordset(question -> 'regressions') AS (service text, operation text, verdict text, example_trace_id text, part jsonb))
        WITH ORDINALITY;
END;

-- The spans of the regressions on both sides, by buckets of time; for one that lies in a part, that part's. A folded name
-- stands for operations that are not known here.
CREATE FUNCTION gputrace_internal.series_in(question jsonb, bucket interval)
RETURNS TABLE (number bigint, is_current boolean, moment timestamptz, spans numeric, errors numeric, total_time float8)
LANGUAGE sql
BEGIN ATOMIC
    WITH wanted AS MATERIALIZED (
        SELECT coalesce(part, '{}') AS part, jsonb_agg(operation) AS names,
               CASE WHEN NOT bool_or(strpos(operation, '{id}') > 0) IS TRUE THEN jsonb_build_object('operation', jsonb_agg(operation))
                    WHEN every(service IS NOT NULL) THEN jsonb_build_object('service', jsonb_agg(service))
                    ELSE '{}' END AS filter
        FROM gputrace_internal.regressions_in(question) GROUP BY 1)
    SELECT r.number, side = 'current', t.bucket_start, sum(t.span_count), sum(t.error_count), sum(t.span_count * t.duration_mean)
    FROM wanted, unnest('{current, baseline}'::text[]) side,
         @extschema@.gputrace_timeline(
             @extschema@.gputrace_filter(gputrace_internal.source_of(question -> side), NULL::text, NULL::text,
                                         wanted.part || filter, NULL::jsonb, wanted.part <> '{}'),
             'SELECT 0 AS operation, 0 AS span_count, 0 AS duration_mean, 0 AS duration_stddev, 0 AS error_rate LIMIT 0'::text,
             bucket, 3::float8, 'slow'::text, 1::float8, 1::float8, 1::float8, 0::bigint) t,
         gputrace_internal.regressions_in(question) r
    WHERE t.span_count > 0 AND isfinite(t.bucket_start) AND coalesce(r.part, '{}') = wanted.part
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

-- Whether a query has a column that can hold attributes. It reads no row. Every name must carry its schema.
CREATE FUNCTION gputrace_internal.has_room_for_attributes(query text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    blank record;
BEGIN
    EXECUTE pg_catalog.format('SELECT s.* FROM (SELECT) one LEFT JOIN (SELECT * FROM (%s) q LIMIT 0) s ON true', query) INTO blank;
    RETURN pg_catalog.jsonb_exists_any(pg_catalog.to_jsonb(blank), '{attributes, chunk}');
END $$;

-- What to explain for each regression: its group, and if its name may be a folded one, its service too.
CREATE FUNCTION gputrace_internal.scopes_in(question jsonb, OUT numbers bigint[], OUT services text[], OUT operations text[])
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT array_agg(number ORDER BY number, is_wide), array_agg(service ORDER BY number, is_wide),
           array_agg(CASE WHEN NOT is_wide THEN operation END ORDER BY number, is_wide)
    FROM gputrace_internal.regressions_in(question), unnest('{false, true}'::boolean[]) is_wide
    WHERE (NOT is_wide OR strpos(operation, '{id}') > 0)
      AND (verdict IN ('more calls', 'serial calls', 'new dependency')) = (question -> 'by_duration')::boolean;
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
    SELECT to_jsonb(a) FROM gputrace_internal.usual_in(question) a WHERE question ->> 'about' = 'usual'
    UNION ALL
    SELECT to_jsonb(gputrace_internal.has_room_for_attributes(gputrace_internal.source_of(question -> 'current')))
    WHERE question ->> 'about' = 'attributes'
    UNION ALL
    SELECT to_jsonb(a) FROM gputrace_internal.scopes_in(question), gputrace_internal.explain_each(
        gputrace_internal.source_of(question -> 'current'), gputrace_internal.source_of(question -> 'baseline'),
        services, operations, NULL, 5, question @> '{"by_duration": true}') a
    WHERE question ->> 'about' = 'places'
    UNION ALL
    SELECT to_jsonb(a) FROM @extschema@.gputrace_partial_regressions(
        gputrace_internal.source_of(question -> 'current'), gputrace_internal.source_of(question -> 'baseline'),
        (question ->> 'drift')::float8, (question ->> 'threshold')::float8, (question ->> 'noise_floor')::float8, NULL::text[]) a
    WHERE question ->> 'about' = 'parts'
    UNION ALL
    SELECT to_jsonb(encode(a, 'base64'))
    FROM gputrace_internal.answer(gputrace_internal.source_of(question -> (question ->> 'side')), NULL,
                                  decode(question ->> 'step', 'base64'), question @> '{"by_duration": true}') a
    WHERE question ->> 'about' = 'step';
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

-- Places and parts take a search of many steps. Over shards it runs here, and this query puts a step to them.
CREATE FUNCTION gputrace_internal.step_query(question jsonb, side text) RETURNS text
LANGUAGE sql STABLE
RETURN format($$SELECT decode(a #>> '{}', 'base64')
                FROM gputrace_internal.consult(%L::jsonb || jsonb_build_object('step', encode($1, 'base64')), 'step') a$$,
              question - 'regressions' || jsonb_build_object('side', side));

-- False if a question about a window can be seen to have no attributes, without a reading of its spans.
CREATE FUNCTION gputrace_internal.may_have_attributes(question jsonb) RETURNS boolean
LANGUAGE sql
RETURN CASE WHEN question -> 'current' ? 'since' THEN (SELECT bool_or(a::boolean) FROM gputrace_internal.consult(question, 'attributes') a)
            ELSE true END;
