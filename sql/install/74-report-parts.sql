
-- Scheduled reports: finding regressions in parts of groups (see 67-parts.sql), and following them.
--
-- A window's spans are held against those of the three windows before it. A fault soon fills those, so an open finding
-- is held against the three before it opened. The source is read under the user's planner settings, which is why the
-- queries that change them are functions of their own.

-- Whether some group has five spans far beyond its baseline's p99. Without attributes, the search can find nothing else.
CREATE FUNCTION gputrace_internal.has_stalls(report gputrace_internal.reports, start timestamptz) RETURNS boolean
LANGUAGE sql STABLE SET enable_seqscan = off SET enable_nestloop = off SET jit = off
RETURN EXISTS (
    SELECT FROM gputrace_internal.profiles p
    JOIN gputrace_internal.baselines b ON ARRAY[b.service, b.operation] = ARRAY[p.service, p.operation]
    WHERE p.report_id = report.id AND p.window_start = start
      AND b.report_id = report.id AND b.window_start = gputrace_internal.baseline_key(report, start)
      AND EXISTS (SELECT FROM @extschema@.gputrace_profile_summary(p.profile) now
                  WHERE now.span_count >= 30
                    AND @extschema@.gputrace_percentile(now.sketch, 1 - 4::float8 / greatest(now.span_count, 30))
                        > (SELECT 3 * @extschema@.gputrace_percentile(before.sketch, 0.99::float8)
                           FROM @extschema@.gputrace_profile_summary(b.profile) before)));

-- The findings whose groups a window's own search must leave alone: those in a part that are still open, and those that
-- were accepted so lately that the three windows before it are partly at the old level.
CREATE FUNCTION gputrace_internal.findings_apart(report gputrace_internal.reports, start timestamptz)
RETURNS TABLE (service text, operation text, part jsonb, first_window timestamptz, is_open boolean)
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    SELECT f.service, f.operation, f.part, f.first_window, f.resolution IS DISTINCT FROM 'accepted' OR start <= f.resolved_window
    FROM gputrace_internal.findings f
    WHERE f.report_id = report.id AND f.first_window < start
      AND (f.part IS NOT NULL AND coalesce(f.resolved_window >= start, true)
           OR f.resolution = 'accepted' AND f.resolved_window < start AND start < f.last_window + 3 * report.window_length);
END;

-- As search_parts, but a failure is a warning.
CREATE FUNCTION gputrace_internal.parts_or_warning(report gputrace_internal.reports, question jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    outcome record;
BEGIN
    SELECT * INTO outcome FROM gputrace_internal.search_parts(question);
    IF outcome.problem IS NOT NULL THEN
        RAISE WARNING 'report "%" has not searched all of a window', report.name USING DETAIL = outcome.problem;
    END IF;
    RETURN outcome.parts;
END $$;

-- The element of some parts that is a group's, or NULL.
CREATE FUNCTION gputrace_internal.part_of(parts jsonb, service text, operation text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT p FROM jsonb_array_elements(parts) p WHERE ARRAY[p ->> 'service', p ->> 'operation'] = ARRAY[service, operation]);

-- Whether a finding in a part has ended, given that a question did not show it. That is so if both its sides have
-- enough spans of the group. If the old ones are gone, the three windows before this one must be seen to be worse than it.
CREATE FUNCTION gputrace_internal.has_part_recovered(report gputrace_internal.reports, start timestamptz, question jsonb,
                                                     service text, operation text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    recent CONSTANT jsonb := gputrace_internal.question_about(report, start, start, NULL);
BEGIN
    PERFORM FROM gputrace_internal.consult(question || jsonb_build_object(
        'bucket', 86400, 'regressions', jsonb_build_array(jsonb_build_object('service', service, 'operation', operation))), 'series') a
    GROUP BY a -> 'is_current' HAVING sum((a -> 'spans')::numeric) >= 30 OFFSET 1;
    IF FOUND THEN
        RETURN true;
    END IF;
    RETURN gputrace_internal.part_of(gputrace_internal.parts_or_warning(
        report, recent || jsonb_build_object('current', recent -> 'baseline', 'baseline', recent -> 'current')), service, operation) IS NOT NULL;
END $$;

-- The parts for the open findings that began in one window. Half the threshold keeps a finding open, as for any other.
CREATE FUNCTION gputrace_internal.follow_parts(report gputrace_internal.reports, start timestamptz, opened timestamptz) RETURNS SETOF jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    question CONSTANT jsonb := gputrace_internal.question_about(report, start, opened, NULL) || jsonb_build_object('threshold', report.threshold / 2);
    parts CONSTANT jsonb := gputrace_internal.parts_or_warning(report, question);
    finding record;
BEGIN
    FOR finding IN SELECT *, gputrace_internal.part_of(parts, f.service, f.operation) AS seen
                   FROM gputrace_internal.findings_apart(report, start) f WHERE f.is_open AND f.first_window = opened
    LOOP
        IF finding.seen IS NOT NULL THEN
            RETURN NEXT finding.seen;
        ELSIF parts IS NULL OR NOT gputrace_internal.has_part_recovered(report, start, question, finding.service, finding.operation) THEN
            RETURN NEXT jsonb_build_object('service', finding.service, 'operation', finding.operation, 'attributes', finding.part);
        END IF;
    END LOOP;
END $$;

-- A window's parts, for regressions_with.
CREATE FUNCTION gputrace_internal.parts_of_window(report gputrace_internal.reports, start timestamptz) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    question CONSTANT jsonb := gputrace_internal.question_about(report, start, start, NULL);
    fresh jsonb;
BEGIN
    IF gputrace_internal.may_have_attributes(question) OR gputrace_internal.has_stalls(report, start) THEN
        fresh := gputrace_internal.parts_or_warning(report, question);
    END IF;
    RETURN (
        WITH apart AS (SELECT * FROM gputrace_internal.findings_apart(report, start))
        SELECT coalesce(jsonb_agg(part), '[]')
        FROM (SELECT p FROM jsonb_array_elements(fresh) p
              WHERE ARRAY[p ->> 'service', p ->> 'operation'] NOT IN (SELECT ARRAY[a.service, a.operation] FROM apart a)
              UNION ALL
              SELECT gputrace_internal.follow_parts(report, start, a.first_window) FROM apart a WHERE a.is_open GROUP BY a.first_window)
             all_parts (part));
END $$;
