
-- What "gputrace watch" tells people about. An alert is a finding, or trouble with a report or a store.

-- The caller's alerts. A subject names one for as long as it lasts. A resolved finding is listed until its report
-- deletes it, and trouble only while it goes on.
CREATE FUNCTION gputrace_internal.alerts()
RETURNS TABLE (subject text, is_open boolean, is_muted boolean, since timestamptz, content jsonb)
LANGUAGE sql STABLE SET jit = off
BEGIN ATOMIC
    WITH latest_runs AS (
        SELECT r.name, u.status, u.error, u.window_start
        FROM gputrace_internal.reports r, LATERAL (
            SELECT u.status, u.error, u.window_start FROM gputrace_internal.runs u
            WHERE u.report_id = r.id AND u.status <> 'baseline' AND gputrace_internal.was_due(r, u.window_start, u.started_at)
            ORDER BY u.window_start DESC LIMIT 1) u
        WHERE r.owner = gputrace_internal.caller()
    ), failures AS (
        SELECT c.kind, c.name, c.error, c.since FROM gputrace_internal.failed_calls c WHERE c.owner = gputrace_internal.caller()
        UNION ALL
        SELECT 'report', u.name, u.error, u.window_start FROM latest_runs u WHERE u.status = 'failed'
    )
    SELECT 'finding ' || f.id, f.resolution IS NULL, f.is_muted, f.first_window,
           jsonb_build_object(
               'kind', 'regression', 'report', f.report, 'finding_id', f.id, 'service', f.service, 'operation', f.operation,
               'summary', concat_ws(' ', left(f.service, 100), left(f.operation, 200)) || ': ' || f.verdict,
               'verdict', f.verdict, 'cost', f.cost, 'explanation', f.explanation, 'whereabouts', f.whereabouts,
               -- Without their symptom, or the words would leave them out.
               'new_in_service', gputrace_internal.places_in_words(
                   (SELECT jsonb_agg(p || '{"symptom": ""}') FROM jsonb_array_elements(f.places) p WHERE p ->> 'symptom' = 'new')),
               'where', f.places, 'example_trace_id', f.example_trace_id, 'resolution', f.resolution)
    FROM @extschema@.gputrace_report_findings f WHERE f.owner = gputrace_internal.caller()
    UNION ALL
    (SELECT DISTINCT ON (c.kind, c.name) format('failed %s %s', c.kind, c.name), true, false, c.since,
            jsonb_build_object('kind', c.kind || ' failed', c.kind, c.name,
                               'summary', format('%s "%s" failed', c.kind, c.name), 'explanation', c.error)
     FROM failures c ORDER BY c.kind, c.name, c.since DESC)
    UNION ALL
    SELECT 'no data ' || u.name, true, false, u.window_start,
           jsonb_build_object('kind', 'no data', 'report', u.name, 'summary', format('report "%s" has no data', u.name),
                              'explanation', to_char(u.window_start AT TIME ZONE 'UTC',
                                                     '"Its window from" YYYY-MM-DD HH24:MI:SS "UTC has no spans."'))
    FROM latest_runs u WHERE u.status = 'no data';
END;
