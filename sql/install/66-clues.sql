
-- The clues to a regression, second half: what the answers of one server, or of many shards, add up to. Each kind of
-- clue is a function that gives members for the objects of the regressions that it numbers.

-- A round number of seconds that cuts a question's sides into at most 2,000 buckets.
CREATE FUNCTION gputrace_internal.bucket_for(question jsonb) RETURNS integer
LANGUAGE sql
BEGIN ATOMIC
    WITH extent (seconds) AS MATERIALIZED (
        SELECT coalesce(extract(epoch FROM (question #>> '{current, until}')::timestamptz - (question #>> '{baseline, since}')::timestamptz),
                        (SELECT 600 * max(a::numeric) FROM gputrace_internal.consult(question, 'extent') a)))
    SELECT coalesce(min(bucket), 86400)
    FROM extent, unnest('{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21600}'::integer[]) bucket
    WHERE 2000 * bucket >= seconds;
END;

-- When each regression began. The baseline's buckets and then the current ones form a series, of error rates or of the
-- logarithms of mean durations, and least squares finds the one step up that fits it best. The step is taken to lie
-- between the two sides, unless another place gains 15 times the variance more, which chance seldom gives.
CREATE FUNCTION gputrace_internal.onsets(question jsonb) RETURNS TABLE (number bigint, clue jsonb)
LANGUAGE sql
BEGIN ATOMIC
    WITH series AS (
        SELECT s.number, s.is_current, s.moment, sum(s.spans) AS spans,
               CASE WHEN r.verdict LIKE '%failing' THEN sum(s.errors) / sum(s.spans)
                    ELSE ln(sum(s.total_time) / sum(s.spans) + 0.001) END AS level
        FROM gputrace_internal.consult(question || jsonb_build_object('bucket', gputrace_internal.bucket_for(question)), 'series') a,
             jsonb_to_record(a) AS s (number bigint, is_current boolean, moment timestamptz, spans float8, errors float8, total_time float8)
        JOIN gputrace_internal.regressions_in(question) r USING (number)
        GROUP BY s.number, r.verdict, s.is_current, s.moment
    ), centred AS (
        SELECT *, level - sum(spans * level) OVER whole / sum(spans) OVER whole AS excess, sum(spans) OVER whole AS all_spans,
               min(moment) FILTER (WHERE is_current) OVER whole AS first_moment
        FROM series WINDOW whole AS (PARTITION BY number)
    ), steps AS (
        SELECT number, is_current, moment, first_moment, is_current AND moment = first_moment AS is_first,
               coalesce(greatest(sum(spans * excess) OVER onwards, 0) ^ 2 * all_spans
                        / nullif(sum(spans) OVER onwards * (all_spans - sum(spans) OVER onwards), 0), 0) AS gain,
               sum(spans * excess ^ 2) OVER whole AS squares, count(*) OVER whole AS buckets
        FROM centred WINDOW whole AS (PARTITION BY number), onwards AS (whole ORDER BY is_current DESC, moment DESC)
    )
    SELECT DISTINCT ON (number) number, jsonb_build_object('began', moment, 'is_from_start', is_first)
    FROM steps
    WHERE is_current OR moment < first_moment
    -- The second term outweighs rounding, where the series has no noise at all.
    ORDER BY number, gain + CASE WHEN is_first THEN 15 * (squares - max(gain) OVER (PARTITION BY number)) / greatest(buckets - 2, 1)
                                                    + 1e-6 * (1 + squares) ELSE 0 END DESC, moment;
END;

-- Each regression's example trace, with the usual own times if the question has a source of this server as "usual".
CREATE FUNCTION gputrace_internal.examples(question jsonb) RETURNS TABLE (number bigint, clue jsonb)
LANGUAGE sql
BEGIN ATOMIC
    WITH traces AS (
        -- Shards that split a trace each have a part of it.
        SELECT DISTINCT ON (t.number) t.*
        FROM gputrace_internal.consult(question, 'examples') a, jsonb_to_record(a) AS t (number bigint, span_count bigint, spans jsonb)
        ORDER BY t.number, t.span_count DESC, t.spans
    ), usual AS (
        SELECT ARRAY[a ->> 'service', a ->> 'operation'] AS key, a -> 'own_time' AS own_time
        FROM gputrace_internal.consult(
            question - 'cluster' || jsonb_build_object('baseline', jsonb_build_object('source', question -> 'usual')), 'usual') a
        WHERE question ->> 'usual' IS NOT NULL
    )
    SELECT t.number, jsonb_build_object('example_trace', jsonb_build_object(
               'span_count', t.span_count, 'spans', jsonb_agg(span || jsonb_build_object('usual_own_time', u.own_time) ORDER BY place)))
    FROM traces t CROSS JOIN jsonb_array_elements(t.spans) WITH ORDINALITY AS s (span, place)
    LEFT JOIN usual u ON u.key = ARRAY[span ->> 'service', span ->> 'operation']
    GROUP BY t.number, t.span_count;
END;

-- The rows of gputrace_explain for each regression in scope. Where there was nothing to search, "lack" says what was
-- missing. By whole durations a callee's failures would count as the caller's, so they are left out.
CREATE FUNCTION gputrace_internal.explanations(question jsonb) RETURNS TABLE (number bigint, places jsonb, lack text)
LANGUAGE sql
BEGIN ATOMIC
    WITH can AS MATERIALIZED (
        SELECT (gputrace_internal.scopes_in(question)).numbers IS NOT NULL AND gputrace_internal.may_have_attributes(question) AS search
    ), found (a) AS (
        SELECT a FROM gputrace_internal.consult(question, 'places') a WHERE (SELECT search FROM can) AND question ->> 'cluster' IS NULL
        UNION ALL
        SELECT to_jsonb(e) FROM gputrace_internal.scopes_in(question), gputrace_internal.explain_each_by_queries(
            gputrace_internal.step_query(question, 'current'), gputrace_internal.step_query(question, 'baseline'),
            services, operations, NULL, 5) e
        WHERE (SELECT search FROM can) AND question ->> 'cluster' IS NOT NULL
    ), by_scope AS (
        SELECT s.number, s.place, coalesce(jsonb_agg(a - 'place' ORDER BY a -> 'rank') FILTER (WHERE a ->> 'rank' IS NOT NULL), '[]') AS places,
               CASE WHEN (SELECT search FROM can) THEN min(a ->> 'symptom') FILTER (WHERE a ->> 'rank' IS NULL) ELSE 'no attributes' END AS lack
        FROM unnest((gputrace_internal.scopes_in(question)).numbers) WITH ORDINALITY AS s (number, place)
        LEFT JOIN found ON (a ->> 'place')::bigint = s.place AND NOT (a ->> 'symptom' = 'failing' AND (question -> 'by_duration')::boolean)
        GROUP BY s.number, s.place
    )
    SELECT DISTINCT ON (number) number, places, lack FROM by_scope ORDER BY number, lack IS NOT DISTINCT FROM 'no baseline', place;
END;

-- "pod = a and tenant = b; version = 42", for the rows that say where it lies; NULL if none does.
CREATE FUNCTION gputrace_internal.places_in_words(places jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT string_agg((SELECT string_agg(left(key, 200) || ' = ' || left(value, 200), ' and ') FROM jsonb_each_text(place -> 'attributes')),
                      '; ' ORDER BY n)
    FROM jsonb_array_elements(places) WITH ORDINALITY AS p (place, n) WHERE place ->> 'symptom' <> 'new';
END;

-- Where each regression lies, and what is new there. One that was found in a part lies in that, if nothing more is known.
CREATE FUNCTION gputrace_internal.places(question jsonb) RETURNS TABLE (number bigint, clue jsonb)
LANGUAGE sql
BEGIN ATOMIC
    WITH placed AS (
        SELECT number, lack, every(lack IS NOT NULL) OVER () AS do_all_lack,
               CASE WHEN r.part <> '{}' AND gputrace_internal.places_in_words(e.places) IS NULL
                    THEN jsonb_build_array(jsonb_build_object(
                             'symptom', CASE r.verdict WHEN 'failing' THEN 'failing' ELSE 'slow' END, 'attributes', r.part, 'same_spans', '{}'::jsonb,
                             'span_count', NULL, 'bad_count', NULL, 'expected_count', NULL, 'share', NULL, 'score', NULL,
                             'example_trace_id', r.example_trace_id, 'explanation', 'the regression was found in these spans')) || e.places
                    ELSE e.places END AS places
        FROM unnest('{false, true}'::boolean[]) by_duration,
             gputrace_internal.explanations(question || jsonb_build_object('by_duration', by_duration)) e
        JOIN gputrace_internal.regressions_in(question) r USING (number)
    )
    SELECT number,
           CASE WHEN lack IS NULL OR places <> '[]' OR lack = 'no attributes' AND NOT do_all_lack
                THEN jsonb_build_object('whereabouts', gputrace_internal.places_in_words(places), 'places', (
                         SELECT coalesce(jsonb_agg(place || jsonb_build_object('rank', n) ORDER BY n), '[]')
                         FROM jsonb_array_elements(places) WITH ORDINALITY AS p (place, n)))
                WHEN lack = 'no attributes'
                THEN '{"missing_clues": "Where a regression lies is not known, since the spans have no attributes to search."}'
                ELSE '{"missing_clues": "Where a regression lies is not known if there are no spans of it from before."}' END
    FROM placed;
END;

-- A row for each of a question's regressions, with the named kinds of clue. One kind's failure leaves the others, and
-- "missing_clues" says why. A source need not have start times or trace ids, so their lack is no failure.
CREATE FUNCTION gputrace_internal.clues(question jsonb, kinds text[])
RETURNS TABLE (service text, operation text, whereabouts text, places jsonb, began timestamptz, is_from_start boolean,
               example_trace jsonb, missing_clues text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    kind text;
    of_kind jsonb;
    gathered jsonb := '[]';
    problem text;
BEGIN
    FOREACH kind IN ARRAY kinds LOOP
        BEGIN
            EXECUTE format('SELECT coalesce(jsonb_agg(c), ''[]'') FROM gputrace_internal.%I($1) c', kind) INTO of_kind USING question;
            gathered := gathered || of_kind;
        EXCEPTION
            WHEN undefined_column THEN NULL;
            WHEN wrong_object_type THEN problem := 'Where a regression lies is not known, since profiles have no attributes to search.';
            WHEN OTHERS THEN problem := coalesce(problem, format('Some clues could not be read: %s.', SQLERRM));
        END;
    END LOOP;

    RETURN QUERY
    SELECT r.service, r.operation, c.whereabouts, c.places, c.began, c.is_from_start, c.example_trace, coalesce(problem, c.missing_clues)
    FROM gputrace_internal.regressions_in(question) r
    LEFT JOIN (SELECT g.number, jsonb_object_agg(m.key, m.value) AS members
               FROM jsonb_to_recordset(gathered) AS g (number bigint, clue jsonb), jsonb_each(g.clue) m
               GROUP BY g.number) merged USING (number),
         jsonb_to_record(merged.members) AS c (
             whereabouts text, places jsonb, began timestamptz, is_from_start boolean, example_trace jsonb, missing_clues text)
    ORDER BY r.number;
END $$;
