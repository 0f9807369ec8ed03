
-- Scheduled reports: results that stand for other groups than the one that they name.
--
-- A result for "GET /users/{id}" is of the groups whose names fold to that, less those that were large enough to have
-- results of their own. Those are its "judged_apart". Where such a result matters to later windows, its members'
-- profiles are replaced by their pool, under the folded name. From there on it is a group like any other.

-- Whether a name is one that a folded name stands for, other than itself.
CREATE FUNCTION gputrace_internal.is_member(name text, folded_name text, judged_apart text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN name <> folded_name AND @extschema@.gputrace_fold_name(name) = folded_name AND judged_apart IS NOT NULL
       AND name <> ALL (judged_apart);

-- The pool of a source's profiles that a folded name stands for, or NULL if there are none.
CREATE FUNCTION gputrace_internal.pool_members(source text, service text, folded_name text, judged_apart text[])
RETURNS @extschema@.gputrace_group_profile
LANGUAGE sql
BEGIN ATOMIC
    SELECT p.profile FROM @extschema@.gputrace_profile(
        format('SELECT service, %3$L::text AS operation, profile FROM (%1$s) s WHERE service IS NOT DISTINCT FROM %2$L'
               ' AND (operation = %3$L OR gputrace_internal.is_member(operation, %3$L, %4$L))',
               source, service, folded_name, judged_apart), 'auto'::text) p;
END;

-- Replaces the members' profiles in a stored window with their pool.
CREATE FUNCTION gputrace_internal.fold_window(report gputrace_internal.reports, start timestamptz, service text,
                                              folded_name text, judged_apart text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    pool CONSTANT @extschema@.gputrace_group_profile := gputrace_internal.pool_members(
        gputrace_internal.stored_profiles(report.id, start, start), service, folded_name, judged_apart);
BEGIN
    DELETE FROM gputrace_internal.profiles p
    WHERE p.report_id = report.id AND p.window_start = start AND p.service IS NOT DISTINCT FROM service
      AND (p.operation = folded_name OR gputrace_internal.is_member(p.operation, folded_name, judged_apart));
    INSERT INTO gputrace_internal.profiles (report_id, window_start, service, operation, profile)
    SELECT report.id, start, service, folded_name, pool WHERE pool IS NOT NULL;
END $$;

-- Takes a finding's members out of what a window is compared with, where a profile under the folded name replaces them.
CREATE FUNCTION gputrace_internal.drop_members(report gputrace_internal.reports, start timestamptz,
                                               finding gputrace_internal.findings) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    DELETE FROM gputrace_internal.baselines b
    WHERE b.report_id = report.id AND b.window_start = gputrace_internal.baseline_key(report, start)
      AND b.service IS NOT DISTINCT FROM finding.service
      AND gputrace_internal.is_member(b.operation, finding.operation, finding.judged_apart);
END;

-- Replaces them with their own pool instead.
CREATE FUNCTION gputrace_internal.fold_baseline(report gputrace_internal.reports, start timestamptz,
                                                finding gputrace_internal.findings) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    pool CONSTANT @extschema@.gputrace_group_profile := gputrace_internal.pool_members(
        gputrace_internal.stored_baseline(report, start), finding.service, finding.operation, finding.judged_apart);
BEGIN
    PERFORM gputrace_internal.drop_members(report, start, finding);
    DELETE FROM gputrace_internal.baselines b
    WHERE b.report_id = report.id AND b.window_start = start
      AND ARRAY[b.service, b.operation] = ARRAY[finding.service, finding.operation];
    INSERT INTO gputrace_internal.baselines SELECT report.id, finding.service, finding.operation, pool, start WHERE pool IS NOT NULL;
END $$;

-- Gives a window's results the baseline that they were judged against, where that is not stored under their own name.
CREATE FUNCTION gputrace_internal.find_borrowed_baselines(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    UPDATE gputrace_internal.results g
    SET baseline_profile = gputrace_internal.pool_members(
        gputrace_internal.stored_baseline(report, start), g.service, g.operation, g.judged_apart)
    WHERE g.report_id = report.id AND g.window_start = start AND (g.is_regression OR g.finding_id IS NOT NULL)
      AND g.judged_apart IS NOT NULL;

    -- A renamed operation's old name is gone, and describes the same baseline.
    UPDATE gputrace_internal.results g
    SET (former_operation, baseline_profile) = (
        SELECT former.operation, gputrace_internal.pool_members(
            gputrace_internal.stored_baseline(report, start), former.service, former.operation, former.judged_apart)
        FROM (SELECT o.* FROM gputrace_internal.results o
              WHERE o.report_id = report.id AND o.window_start = start AND o.verdict = 'gone'
                AND o.service IS NOT DISTINCT FROM g.service AND o.baseline_count = g.baseline_count
              ORDER BY abs(o.baseline_mean - g.baseline_mean), abs(o.baseline_error_rate - g.baseline_error_rate), o.operation
              LIMIT 1) former)
    WHERE g.report_id = report.id AND g.window_start = start AND (g.is_regression OR g.finding_id IS NOT NULL)
      AND g.baseline_profile IS NULL AND g.baseline_count > 0;
END $$;

-- A renamed operation's finding gives it a baseline under its new name, so later comparisons no longer know of the
-- renaming. A caller whose baseline has the old name then seems to have swapped a fast callee for a slow one. This
-- clears such callers unless they make a tenth more calls, and returns whether there were any.
CREATE FUNCTION gputrace_internal.clear_callers_of_renamed(report gputrace_internal.reports, start timestamptz) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    UPDATE gputrace_internal.calls c SET verdict = 'unchanged', is_regression = false
    FROM gputrace_internal.findings f, gputrace_internal.calls former
    WHERE c.report_id = report.id AND c.window_start = start AND c.is_regression AND c.verdict <> 'serial calls'
      AND f.report_id = report.id AND f.former_operation IS NOT NULL
      AND ARRAY[c.callee_service, c.callee_operation] = ARRAY[f.service, f.operation]
      AND former.report_id = report.id AND former.window_start = start
      AND ARRAY[former.service, former.operation, former.callee_service, former.callee_operation]
          = ARRAY[c.service, c.operation, f.service, f.former_operation]
      AND c.current_calls + former.current_calls < 1.1 * (c.baseline_calls + former.baseline_calls);
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    UPDATE gputrace_internal.results g
    SET verdict = 'unchanged', is_regression = false, cost = 0, explanation = 'It calls a renamed operation as often as before.'
    WHERE g.report_id = report.id AND g.window_start = start AND g.verdict IN ('more calls', 'new dependency')
      AND greatest(g.z_slow, g.z_tail) < report.threshold
      AND NOT EXISTS (SELECT FROM gputrace_internal.calls c
                      WHERE c.report_id = report.id AND c.window_start = start AND c.is_regression
                        AND ARRAY[c.service, c.operation] = ARRAY[g.service, g.operation]);

    UPDATE gputrace_internal.results g
    SET service_cost = (SELECT sum(o.cost) FROM gputrace_internal.results o
                        WHERE o.report_id = report.id AND o.window_start = start AND o.service IS NOT DISTINCT FROM g.service)
    WHERE g.report_id = report.id AND g.window_start = start;

    UPDATE gputrace_internal.entry_points e
    SET findings = (SELECT coalesce(jsonb_agg(cause ORDER BY n), '[]')
                    FROM jsonb_array_elements(e.findings) WITH ORDINALITY AS causes (cause, n)
                    JOIN gputrace_internal.results g ON ARRAY[g.service, g.operation] = ARRAY[cause ->> 'service', cause ->> 'operation']
                    WHERE g.report_id = report.id AND g.window_start = start AND g.is_regression)
    WHERE e.report_id = report.id AND e.window_start = start;
    RETURN true;
END $$;
