
-- Scheduled reports: taking the clues to a window's regressions while its spans are there. See 66-clues.sql.

-- A question about a window. A report's baseline is profiles, which have no attributes and no times, so the spans of the
-- three windows before a healthy moment stand in for it.
CREATE FUNCTION gputrace_internal.question_about(report gputrace_internal.reports, start timestamptz, healthy_until timestamptz,
                                                 regressions jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'current', jsonb_build_object('source', report.source, 'since', start, 'until', start + report.window_length),
    'baseline', jsonb_build_object('source', report.source, 'since', healthy_until - 3 * report.window_length, 'until', healthy_until),
    'usual', CASE WHEN report.measure = 'own time' THEN gputrace_internal.stored_baseline(report, start) END,
    'drift', report.drift, 'threshold', report.threshold, 'noise_floor', report.noise_floor,
    'regressions', regressions, 'cluster', report.cluster, 'path', gputrace_internal.path_of(report), 'time_zone', report.time_zone);

-- A window's 50 costliest regressions, each with whether it is new, and the start of the window in which it began.
CREATE FUNCTION gputrace_internal.regressions_of(report gputrace_internal.reports, start timestamptz)
RETURNS TABLE (regression jsonb, is_new boolean, healthy_until timestamptz)
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    SELECT jsonb_build_object('service', g.service, 'operation', g.operation, 'verdict', g.verdict, 'example_trace_id', g.example_trace_id,
                              'part', g.part),
           opened = start,
           least(opened, gputrace_internal.window_at(report, coalesce(
               (SELECT min(first.began) FROM gputrace_internal.results first
                WHERE first.report_id = report.id AND first.window_start = opened
                  AND ARRAY[first.service, first.operation] = ARRAY[g.service, g.operation]), f.began)))
    FROM (SELECT * FROM gputrace_internal.results r WHERE r.report_id = report.id AND r.window_start = start AND r.is_regression
          ORDER BY r.cost DESC, r.service, r.operation LIMIT 50) g
    LEFT JOIN gputrace_internal.findings f ON f.id = g.finding_id, coalesce(f.first_window, start) AS opened;
END;

-- Adds rows of gputrace_internal.clues, as an array, to a window's results.
CREATE FUNCTION gputrace_internal.store_clues(report gputrace_internal.reports, start timestamptz, clues jsonb) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    UPDATE gputrace_internal.results g
    SET whereabouts = coalesce(c.whereabouts, g.whereabouts), places = coalesce(c.places, g.places), began = coalesce(c.began, g.began),
        example_trace = coalesce(c.example_trace, g.example_trace), missing_clues = coalesce(c.missing_clues, g.missing_clues)
    FROM jsonb_to_recordset(clues) AS c (
        service text, operation text, whereabouts text, places jsonb, began timestamptz, example_trace jsonb, missing_clues text)
    WHERE g.report_id = report.id AND g.window_start = start AND ARRAY[g.service, g.operation] = ARRAY[c.service, c.operation];
END;

-- The user's source is planned under the user's settings, so this changes none of the planner's.
CREATE FUNCTION gputrace_internal.take_clues_of(report gputrace_internal.reports, start timestamptz, healthy_until timestamptz,
                                                regressions jsonb, kinds text[]) RETURNS void
LANGUAGE sql STRICT
BEGIN ATOMIC
    SELECT gputrace_internal.store_clues(report, start, jsonb_agg(c))
    FROM gputrace_internal.clues(gputrace_internal.question_about(report, start, healthy_until, regressions), kinds) c;
END;

-- Nothing that goes wrong here fails the window. Returns false if it was cancelled.
CREATE FUNCTION gputrace_internal.take_clues(report gputrace_internal.reports, start timestamptz) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM gputrace_internal.take_clues_of(report, start, start, jsonb_agg(r.regression) FILTER (WHERE r.is_new), '{onsets}'),
            gputrace_internal.take_clues_of(report, start, start, jsonb_agg(r.regression), '{examples}')
    FROM gputrace_internal.regressions_of(report, start) r;

    -- Each moment at which some began takes a reading of the spans. Older findings keep the places that they have.
    PERFORM gputrace_internal.take_clues_of(report, start, latest.healthy_until, latest.regressions, '{places}')
    FROM (SELECT r.healthy_until, jsonb_agg(r.regression) AS regressions FROM gputrace_internal.regressions_of(report, start) r
          GROUP BY r.healthy_until ORDER BY r.healthy_until DESC LIMIT 5) latest;
    RETURN true;
EXCEPTION WHEN OTHERS OR query_canceled THEN
    PERFORM gputrace_internal.store_clues(report, start, jsonb_agg(
        r.regression || jsonb_build_object('missing_clues', format('The clues could not be read: %s.', SQLERRM))))
    FROM gputrace_internal.regressions_of(report, start) r;
    RETURN SQLSTATE <> '57014'; -- query_canceled
END $$;

-- After a call has run some windows, gives each finding the latest clues of each kind that they have. A window has no
-- places once the healthy spans are gone.
CREATE FUNCTION gputrace_internal.keep_clues(report gputrace_internal.reports, starts timestamptz[]) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    WITH regressed AS NOT MATERIALIZED (
        SELECT * FROM gputrace_internal.results g WHERE g.report_id = report.id AND g.window_start = ANY (starts) AND g.is_regression)
    UPDATE gputrace_internal.findings f
    SET whereabouts = CASE WHEN placed.places IS NULL THEN f.whereabouts ELSE placed.whereabouts END,
        places = coalesce(placed.places, f.places), began = coalesce(placed.began, f.began), example_trace = latest.example_trace
    FROM (SELECT DISTINCT ON (finding_id) finding_id, example_trace FROM regressed ORDER BY finding_id, window_start DESC) latest
    JOIN (SELECT DISTINCT ON (finding_id) finding_id, whereabouts, places, min(began) OVER (PARTITION BY finding_id) AS began
          FROM regressed ORDER BY finding_id, places IS NULL, window_start DESC) placed USING (finding_id)
    WHERE f.report_id = report.id AND f.id = latest.finding_id AND f.resolution IS DISTINCT FROM 'accepted';
END;
