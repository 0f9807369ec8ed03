
-- Scheduled reports: what a window is compared with.

-- Fills "baselines" for a window with a trailing baseline: each group's profiles in the windows before it, pooled.
CREATE FUNCTION gputrace_internal.pool_baseline(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_nestloop = off SET jit = off AS $$
DECLARE
    earliest CONSTANT timestamptz := (SELECT min(w) FROM gputrace_internal.baseline_windows(report, start) w);
    windows CONSTANT text := gputrace_internal.trailing_source(report, earliest, start);
BEGIN
    -- A regressed group's windows are withheld, so its baseline would dwindle to nothing. The baseline that its
    -- finding opened against is therefore preferred while that is open, and is the last resort just after.
    INSERT INTO gputrace_internal.baselines
    SELECT DISTINCT ON (service, operation) report.id, service, operation, profile, start
    FROM (SELECT p.*, 2 AS preference, NULL::timestamptz AS opened
          FROM @extschema@.gputrace_profile(windows, 'auto'::text) p
          UNION ALL
          SELECT f.service, f.operation, f.baseline, CASE WHEN f.resolved_window < start THEN 3 ELSE 1 END, f.first_window
          FROM gputrace_internal.findings f
          WHERE f.report_id = report.id AND f.first_window <= start AND coalesce(f.resolved_window >= earliest, true)
            AND f.baseline IS NOT NULL) candidates
    ORDER BY service, operation, preference, opened DESC;

    PERFORM gputrace_internal.drop_members(report, start, f)
    FROM gputrace_internal.findings f
    WHERE f.report_id = report.id AND f.judged_apart IS NOT NULL AND f.baseline IS NOT NULL
      AND tstzrange(f.first_window, f.resolved_window, '[]') @> start;
END $$;

-- Whether a finding keeps a window of its group out of later baselines.
CREATE FUNCTION gputrace_internal.withholds(finding gputrace_internal.findings, start timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN CASE finding.resolution WHEN 'accepted' THEN start < finding.last_window
                               ELSE tstzrange(finding.first_window, finding.resolved_window) @> start END;

-- Pools the members of each folded name that is about to be withheld.
CREATE FUNCTION gputrace_internal.fold_withheld(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM gputrace_internal.fold_window(report, start, service, operation, judged_apart)
    FROM (SELECT DISTINCT ON (service, operation) *
          FROM (SELECT g.service, g.operation, g.judged_apart, 1 AS preference FROM gputrace_internal.results g
                WHERE g.report_id = report.id AND g.window_start = start
                  AND (g.is_regression OR g.verdict = 'lost spans' OR g.finding_id IS NOT NULL)
                UNION ALL
                SELECT f.service, f.operation, f.judged_apart, 2 FROM gputrace_internal.findings f
                WHERE f.report_id = report.id AND gputrace_internal.withholds(f, start)) candidates
          WHERE judged_apart IS NOT NULL
          ORDER BY service, operation, preference) folded;
END $$;

-- Keeps later baselines clear of a window's regressed groups, and of its groups' levels from before an accepted finding.
CREATE FUNCTION gputrace_internal.withhold_from_baseline(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    UPDATE gputrace_internal.profiles p SET in_baseline = false
    WHERE p.report_id = report.id AND p.window_start = start AND ARRAY[p.service, p.operation] IN (
        SELECT ARRAY[g.service, g.operation] FROM gputrace_internal.results g
        WHERE g.report_id = report.id AND g.window_start = start AND (g.is_regression OR g.verdict = 'lost spans')
        UNION ALL
        SELECT ARRAY[f.service, f.operation] FROM gputrace_internal.findings f
        WHERE f.report_id = report.id AND gputrace_internal.withholds(f, start));
END;

-- Starts a group's baseline afresh from the latest window in which it was regressed. The finding's earlier windows
-- may have been at some other level.
CREATE FUNCTION gputrace_internal.adopt_level(report gputrace_internal.reports, finding gputrace_internal.findings)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key CONSTANT text[] := ARRAY[finding.service, finding.operation];
    level CONSTANT @extschema@.gputrace_group_profile := (
        SELECT p.profile FROM gputrace_internal.profiles p
        WHERE p.report_id = report.id AND p.window_start = finding.last_window AND ARRAY[p.service, p.operation] = key);
BEGIN
    PERFORM gputrace_internal.fold_window(report, u.window_start, finding.service, finding.operation, finding.judged_apart)
    FROM gputrace_internal.runs u
    WHERE finding.judged_apart IS NOT NULL AND u.report_id = report.id AND u.window_start < finding.first_window;

    PERFORM gputrace_internal.forget_stretches(report.id, '-infinity', 'infinity');
    UPDATE gputrace_internal.profiles p SET in_baseline = p.window_start >= finding.last_window
    WHERE p.report_id = report.id AND ARRAY[p.service, p.operation] = key;

    UPDATE gputrace_internal.findings f SET baseline = CASE WHEN f.id = finding.id THEN level END
    WHERE f.report_id = report.id AND ARRAY[f.service, f.operation] = key;

    IF report.baseline = 'pinned' THEN
        PERFORM gputrace_internal.drop_members(report, finding.last_window, finding);
        DELETE FROM gputrace_internal.baselines b WHERE b.report_id = report.id AND ARRAY[b.service, b.operation] = key;
        INSERT INTO gputrace_internal.baselines
        SELECT report.id, finding.service, finding.operation, level WHERE level IS NOT NULL;
    END IF;
END $$;
