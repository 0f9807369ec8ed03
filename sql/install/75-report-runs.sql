
-- Scheduled reports: running one.

-- Even a superuser finds only its own reports: another's source is code that would run with its rights.
CREATE FUNCTION gputrace_internal.lock_report(report_name text) RETURNS gputrace_internal.reports
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    report gputrace_internal.reports;
BEGIN
    SELECT * INTO report FROM gputrace_internal.reports r
    WHERE r.owner = gputrace_internal.caller() AND r.name = report_name
    FOR UPDATE;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" has no report "%s"', current_user, report_name),
            HINT = 'The view gputrace_reports lists them. Only a report''s owner can run or change it.';
    END IF;
    RETURN report;
END $$;

-- Compares a window with its baseline, and stores the verdict of each group that has a finding or has changed, and the
-- entry points that are worse. Returns the window's status, before open findings are taken into account.
CREATE FUNCTION gputrace_internal.store_results(report gputrace_internal.reports, start timestamptz, parts jsonb) RETURNS text
LANGUAGE sql SET enable_seqscan = off SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    WITH verdicts AS (
        SELECT * FROM gputrace_internal.regressions_with(
            gputrace_internal.stored_profiles(report.id, start, start), gputrace_internal.stored_baseline(report, start),
            report.drift, report.threshold, report.noise_floor, 'auto', parts)
    ), outcome AS (
        SELECT CASE WHEN coalesce(sum(current_count), 0) = 0 THEN 'no data'
                    WHEN NOT bool_or(current_count > 0 AND baseline_count > 0) THEN 'no baseline'
                    WHEN bool_or(is_regression) THEN 'regressed'
                    WHEN bool_or(verdict IN ('silent', 'lost spans')) THEN 'incomplete'
                    WHEN bool_or(verdict IN ('unchanged', 'faster', 'fewer calls', 'mix changed')) THEN 'healthy'
                    ELSE 'too few' END AS status
        FROM verdicts
    ), apart AS (
        SELECT ARRAY[v.service, folded_name] AS key, array_agg(v.operation) AS names
        FROM verdicts v, @extschema@.gputrace_fold_name(v.operation) AS folded_name
        WHERE folded_name <> v.operation
        GROUP BY 1
    ), stored AS (
        INSERT INTO gputrace_internal.results (
            report_id, window_start, finding_id, baseline_profile, service, operation, verdict, is_regression, cost, service_cost,
            measure, current_count, baseline_count, current_mean, baseline_mean, current_p50, baseline_p50, current_p95, baseline_p95,
            current_error_rate, baseline_error_rate, z_slow, z_tail, z_error, added_per_call, added_total, example_trace_id,
            explanation, part, judged_apart)
        SELECT report.id, start, f.id, b.profile, v.*,
               CASE WHEN strpos(v.operation, '{id}') > 0
                    THEN coalesce((SELECT a.names FROM apart a WHERE a.key = ARRAY[v.service, v.operation]), '{}') END
        FROM verdicts v
        LEFT JOIN gputrace_internal.findings f
            ON f.report_id = report.id AND ARRAY[f.service, f.operation] = ARRAY[v.service, v.operation]
           AND tstzrange(f.first_window, f.resolved_window, '[]') @> start
        LEFT JOIN gputrace_internal.baselines b
            ON b.report_id = report.id AND b.window_start = gputrace_internal.baseline_key(report, start)
           AND ARRAY[b.service, b.operation] = ARRAY[v.service, v.operation]
           AND (v.is_regression OR f.id IS NOT NULL)
        WHERE f.id IS NOT NULL
           OR v.verdict NOT IN ('unchanged', 'too few') AND (SELECT status NOT IN ('no data', 'no baseline') FROM outcome)
        RETURNING current_count, baseline_count
    ), felt AS (
        -- This compares the profiles once more, so a window in which no group has moved goes without.
        INSERT INTO gputrace_internal.entry_points
        SELECT report.id, start, e.*
        FROM @extschema@.gputrace_entry_points(
            gputrace_internal.stored_profiles(report.id, start, start), gputrace_internal.stored_baseline(report, start),
            report.drift, report.threshold, report.noise_floor, 'auto'::text) e
        WHERE e.is_worse
          AND (EXISTS (SELECT FROM stored s WHERE s.current_count > 0 AND s.baseline_count > 0)
               OR EXISTS (SELECT FROM verdicts v WHERE greatest(v.z_slow, v.z_tail, v.z_error) >= report.threshold))
    )
    SELECT status FROM outcome;
END;

-- Gives a stored window, whose baseline is ready, its results and its status, and applies the results to the findings.
CREATE FUNCTION gputrace_internal.judge_window(report gputrace_internal.reports, start timestamptz, parts jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    outcome text;
BEGIN
    outcome := gputrace_internal.store_results(report, start, parts);
    PERFORM gputrace_internal.find_borrowed_baselines(report, start);
    PERFORM gputrace_internal.store_calls(report, start);
    IF outcome = 'regressed' AND gputrace_internal.clear_callers_of_renamed(report, start) THEN
        SELECT CASE WHEN bool_or(g.is_regression) THEN 'regressed'
                    WHEN bool_or(g.verdict IN ('silent', 'lost spans')) THEN 'incomplete'
                    ELSE 'healthy' END
        INTO outcome FROM gputrace_internal.results g WHERE g.report_id = report.id AND g.window_start = start;
    END IF;

    IF gputrace_internal.may_change_findings(report, start) THEN
        PERFORM gputrace_internal.update_findings(report, start);
    END IF;
    IF outcome IN ('healthy', 'too few', 'incomplete') AND EXISTS (
        SELECT FROM gputrace_internal.findings f
        WHERE f.report_id = report.id AND tstzrange(f.first_window, f.resolved_window) @> start)
    THEN
        outcome := 'regressed';
    END IF;

    UPDATE gputrace_internal.runs u
    SET (status, regression_count, cost) = (
        SELECT outcome, count(*), coalesce(sum(g.cost), 0)
        FROM gputrace_internal.results g WHERE g.report_id = report.id AND g.window_start = start AND g.is_regression)
    WHERE u.report_id = report.id AND u.window_start = start;
END $$;

-- Drops what a window was compared with, and notes the time.
CREATE FUNCTION gputrace_internal.finish_window(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    DELETE FROM gputrace_internal.baselines b WHERE b.report_id = report.id AND b.window_start = start;
    UPDATE gputrace_internal.runs u SET finished_at = clock_timestamp() WHERE u.report_id = report.id AND u.window_start = start;
END;

-- Marks a window as failed. What an earlier run stored of it is kept.
CREATE FUNCTION gputrace_internal.record_failure(report gputrace_internal.reports, start timestamptz, began timestamptz,
                                                 cause text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO gputrace_internal.runs AS u (report_id, window_start, status, error, failures, started_at, finished_at)
    VALUES (report.id, start, 'failed', cause, 1, began, clock_timestamp())
    ON CONFLICT (report_id, window_start) DO UPDATE
    SET status = 'failed', error = cause, failures = u.failures + 1, started_at = began, finished_at = clock_timestamp();
    RAISE WARNING 'report "%" failed for the window from %: %', report.name, start, cause;
END $$;

-- Runs a window, after reading those of its baseline that were never stored. Each is a step that outlasts a later
-- one's failure, so a report whose first run is too long for statement_timeout still gets there. Returns false if it
-- was cancelled.
CREATE FUNCTION gputrace_internal.run_window(report gputrace_internal.reports, start timestamptz) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    began CONSTANT timestamptz := clock_timestamp();
    step timestamptz;
    detail text;
    may_go_on boolean;
BEGIN
    FOREACH step IN ARRAY gputrace_internal.unread_baseline_windows(report, start) || start LOOP
        BEGIN
            -- The step before may have settled the measure.
            report := gputrace_internal.lock_report(report.name);
            PERFORM gputrace_internal.store_window(report, step);
            IF report.baseline = 'last week' THEN
                PERFORM gputrace_internal.store_for_next_week(report, step);
                IF step = start AND gputrace_internal.is_shifted(report, start)
                   AND NOT gputrace_internal.has_shifted_profiles(report, start)
                THEN
                    PERFORM gputrace_internal.store_shifted(report, start);
                END IF;
            END IF;
            IF step = start THEN
                IF report.baseline = 'trailing' THEN
                    PERFORM gputrace_internal.pool_baseline(report, start);
                ELSIF report.baseline = 'last week' THEN
                    PERFORM gputrace_internal.take_last_week(report, start);
                END IF;
                PERFORM gputrace_internal.judge_window(report, start, gputrace_internal.parts_of_window(report, start));
            END IF;
            PERFORM gputrace_internal.fold_withheld(report, step);
            PERFORM gputrace_internal.withhold_from_baseline(report, step);
            IF step = start THEN
                may_go_on := gputrace_internal.take_clues(gputrace_internal.lock_report(report.name), start);
                PERFORM gputrace_internal.finish_window(report, start);
            END IF;
        EXCEPTION WHEN OTHERS OR query_canceled THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            PERFORM gputrace_internal.record_failure(report, start, began, concat_ws('. ', SQLERRM, nullif(detail, '')));
            RETURN SQLSTATE <> '57014'; -- query_canceled
        END;
    END LOOP;
    RETURN may_go_on;
END $$;

CREATE FUNCTION gputrace_internal.stored_run(report gputrace_internal.reports, start timestamptz)
RETURNS SETOF gputrace_internal.runs
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    SELECT * FROM gputrace_internal.runs u WHERE u.report_id = report.id AND u.window_start = start;
END;

CREATE FUNCTION @extschema@.gputrace_run_report(name text, at timestamptz DEFAULT NULL)
RETURNS TABLE (window_start timestamptz, window_end timestamptz, status text, span_count bigint, group_count bigint,
               regression_count bigint, cost double precision, error text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    report CONSTANT gputrace_internal.reports := gputrace_internal.lock_report(name);
    starts timestamptz[];
    start timestamptz;
    tried timestamptz[];
    may_go_on boolean;
BEGIN
    IF at IS NULL THEN
        starts := ARRAY(SELECT w FROM gputrace_internal.pending_windows(report, clock_timestamp()) w ORDER BY w);
    ELSIF isfinite(at) AND gputrace_internal.window_at(report, at) <= clock_timestamp() THEN
        starts := ARRAY[gputrace_internal.window_at(report, at)];
    ELSE
        RAISE invalid_parameter_value USING MESSAGE = format('at must lie in a window that has begun, and %s does not', at);
    END IF;

    FOREACH start IN ARRAY starts LOOP
        may_go_on := gputrace_internal.run_window(report, start);
        tried := tried || start;
        RETURN QUERY
        SELECT start, start + report.window_length, u.status, u.span_count, u.group_count, u.regression_count, u.cost, u.error
        FROM gputrace_internal.stored_run(report, start) u;
        EXIT WHEN NOT may_go_on;
    END LOOP;

    IF tried IS NOT NULL THEN
        PERFORM gputrace_internal.describe_findings(report, tried);
        PERFORM gputrace_internal.prune_history(report, tried);
        IF gputrace_internal.is_cron_worker() THEN
            PERFORM gputrace_internal.warn_if_cron_blocks();
        END IF;
    END IF;
    PERFORM gputrace_internal.prune_job_log(report, now() - interval '1 day', now() - report.retention);
END $$;

COMMENT ON FUNCTION @extschema@.gputrace_run_report(text, timestamptz) IS 'runs a report''s due windows, or any one';
