
-- Scheduled reports: findings, from opening to resolving.

-- Any role can listen, so the payload is the id alone.
CREATE FUNCTION gputrace_internal.announce_finding() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT coalesce(NEW.muted_until > statement_timestamp(), false) THEN
        PERFORM pg_notify('gputrace_finding', NEW.id::text);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER announce AFTER UPDATE ON gputrace_internal.findings
FOR EACH ROW WHEN (OLD.resolved_window IS DISTINCT FROM NEW.resolved_window)
EXECUTE FUNCTION gputrace_internal.announce_finding();

-- Why a group's result ends its finding, or NULL if it does not. A lack of evidence ends nothing. Nor does a test
-- statistic just under the threshold, because a borderline regression would then open and resolve by turns.
CREATE FUNCTION gputrace_internal.resolution_by(result gputrace_internal.results, threshold double precision) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN result.verdict = 'gone' THEN 'gone'
    WHEN result.part IS NOT NULL THEN NULL
    WHEN numrange(threshold::numeric / 2, threshold::numeric) @> greatest(result.z_slow, result.z_tail, result.z_error)::numeric
        THEN NULL
    WHEN result.verdict IN ('unchanged', 'faster', 'fewer calls', 'mix changed') THEN 'recovered'
    -- A rare operation never has enough spans, so it is enough that they look like the baseline's.
    WHEN result.verdict = 'too few' AND result.current_p50 <= result.baseline_p95
         AND result.current_error_rate <= result.baseline_error_rate THEN 'recovered'
END;

-- Whether a window that has been read may change the findings. They only move forward in time, and not on a preview.
CREATE FUNCTION gputrace_internal.may_change_findings(report gputrace_internal.reports, start timestamptz) RETURNS boolean
LANGUAGE sql STABLE
RETURN coalesce(start >= report.findings_window, true) AND EXISTS (
    SELECT FROM gputrace_internal.runs u
    WHERE u.report_id = report.id AND u.window_start = start AND u.status <> 'failed'
      AND gputrace_internal.was_due(report, start, u.started_at));

-- Opens and resolves findings by a window's results. Running the window again revises what it did before.
CREATE FUNCTION gputrace_internal.update_findings(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_nestloop = off SET jit = off AS $$
BEGIN
    UPDATE gputrace_internal.findings f SET resolved_window = NULL, resolution = NULL
    FROM gputrace_internal.results g
    WHERE g.report_id = report.id AND g.window_start = start AND g.is_regression
      AND f.report_id = report.id AND f.id = g.finding_id AND f.resolution <> 'accepted';

    UPDATE gputrace_internal.findings f
    SET resolved_window = start, resolution = gputrace_internal.resolution_by(g, report.threshold)
    FROM gputrace_internal.results g
    WHERE g.report_id = report.id AND g.window_start = start
      AND gputrace_internal.resolution_by(g, report.threshold) IS NOT NULL
      AND f.report_id = report.id AND f.id = g.finding_id AND f.resolved_window IS NULL
      -- The small changes that made an entry point slower fade into their own baselines, while it stays as slow.
      AND NOT EXISTS (
          SELECT FROM gputrace_internal.entry_points e
          WHERE e.report_id = report.id AND e.window_start = start AND e.findings = '[]' AND f.verdict = 'slower'
            AND ARRAY[e.service, e.operation] = ARRAY[f.service, f.operation] AND e.z_slow >= report.threshold);

    WITH opened AS (
        INSERT INTO gputrace_internal.findings (report_id, service, operation, first_window, last_window, verdict, cost,
                                                example_trace_id, explanation, baseline, judged_apart, former_operation)
        SELECT report.id, g.service, g.operation, start, start, g.verdict, g.cost, g.example_trace_id, g.explanation,
               g.baseline_profile, g.judged_apart, g.former_operation
        FROM gputrace_internal.results g
        WHERE g.report_id = report.id AND g.window_start = start AND g.is_regression AND g.finding_id IS NULL
        ORDER BY g.cost DESC, g.service, g.operation
        -- Not by a trigger, which would fire for every finding in a restored dump.
        RETURNING id, service, operation, pg_notify('gputrace_finding', id::text))
    UPDATE gputrace_internal.results g SET finding_id = o.id
    FROM opened o
    WHERE g.report_id = report.id AND g.window_start = start AND ARRAY[g.service, g.operation] = ARRAY[o.service, o.operation];

    UPDATE gputrace_internal.findings f SET part = g.part
    FROM gputrace_internal.results g
    WHERE g.report_id = report.id AND g.window_start = start AND g.part IS NOT NULL
      AND f.report_id = report.id AND f.id = g.finding_id AND f.part IS NULL;
END $$;

-- After a call has run some windows, describes each finding by the latest of them in which it was regressed.
CREATE FUNCTION gputrace_internal.describe_findings(report gputrace_internal.reports, starts timestamptz[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_nestloop = off SET jit = off AS $$
DECLARE
    applied CONSTANT timestamptz[] := ARRAY(
        SELECT w FROM unnest(starts) w WHERE gputrace_internal.may_change_findings(report, w) ORDER BY w DESC);
BEGIN
    UPDATE gputrace_internal.findings f
    SET last_window = latest.window_start, verdict = latest.verdict, cost = latest.cost,
        example_trace_id = latest.example_trace_id, explanation = latest.explanation
    FROM (SELECT DISTINCT ON (g.finding_id) g.finding_id, g.window_start, g.verdict, g.cost, g.example_trace_id, g.explanation
          FROM gputrace_internal.results g
          WHERE g.report_id = report.id AND g.window_start = ANY (applied) AND g.is_regression
          ORDER BY g.finding_id, g.window_start DESC) latest
    WHERE f.report_id = report.id AND f.id = latest.finding_id AND f.resolution IS DISTINCT FROM 'accepted';
    PERFORM gputrace_internal.keep_clues(report, applied);

    UPDATE gputrace_internal.reports r SET findings_window = applied[1] WHERE r.id = report.id AND applied[1] IS NOT NULL;
END $$;

-- Locks the report of one of the caller's findings, and returns it.
CREATE FUNCTION gputrace_internal.lock_report_of(finding_id bigint) RETURNS gputrace_internal.reports
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    report gputrace_internal.reports;
BEGIN
    SELECT r.* INTO report
    FROM gputrace_internal.reports r JOIN gputrace_internal.findings f ON f.report_id = r.id
    WHERE f.id = finding_id AND r.owner = gputrace_internal.caller()
    FOR UPDATE OF r;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" has no finding %s', current_user, coalesce(finding_id::text, 'NULL')),
            HINT = 'The view gputrace_report_findings lists them.';
    END IF;
    RETURN report;
END $$;

CREATE FUNCTION @extschema@.gputrace_mute_finding(id bigint, until timestamptz DEFAULT 'infinity') RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT gputrace_internal.lock_report_of(id);
    UPDATE gputrace_internal.findings f SET muted_until = until WHERE f.id = gputrace_mute_finding.id;
END;

CREATE FUNCTION @extschema@.gputrace_accept_finding(id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    report CONSTANT gputrace_internal.reports := gputrace_internal.lock_report_of(id);
    finding gputrace_internal.findings;
BEGIN
    UPDATE gputrace_internal.findings f SET resolved_window = report.findings_window, resolution = 'accepted'
    WHERE f.id = gputrace_accept_finding.id AND f.resolved_window IS NULL
    RETURNING f.* INTO finding;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('finding %s is already resolved', id);
    END IF;
    PERFORM gputrace_internal.adopt_level(report, finding);
END $$;

COMMENT ON FUNCTION @extschema@.gputrace_mute_finding(bigint, timestamptz) IS 'keeps a finding quiet, or with NULL ends that';
COMMENT ON FUNCTION @extschema@.gputrace_accept_finding(bigint) IS 'resolves a finding, and makes its level the baseline';
