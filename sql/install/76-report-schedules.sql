
-- The jobs of reports and stores in pg_cron, which may be absent, or be installed later.

-- Why the caller cannot schedule a job, or NULL if it can.
CREATE FUNCTION gputrace_internal.why_no_cron() RETURNS text
LANGUAGE sql STABLE
RETURN CASE
    WHEN NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_cron')
        THEN 'pg_cron is not installed in this database'
    WHEN NOT has_schema_privilege('cron', 'USAGE')
        THEN format('role "%s" has no USAGE on pg_cron''s schema "cron"', current_user)
END;

-- What a report's job runs. The types are spelt out so that no other function of this name can be a better match.
-- Rows of pg_cron's log are recognised by this text, so it must stay as 0.1.0 wrote it.
CREATE FUNCTION gputrace_internal.job_command(report gputrace_internal.reports) RETURNS text
LANGUAGE sql STABLE
RETURN 'SELECT FROM @extschema@.gputrace_run_report(' || quote_literal(report.name)
       || '::pg_catalog.text, NULL::pg_catalog.timestamptz)';

-- pg_cron logs every run of a job, and never deletes one. This deletes the rows of the jobs that ran a command, also
-- from before they were rescheduled, unless an administrator has taken that privilege away.
CREATE FUNCTION gputrace_internal.prune_command_log(job_command text, succeeded_before timestamptz, failed_before timestamptz)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF gputrace_internal.why_no_cron() IS NOT NULL THEN
        RETURN;
    END IF;
    DELETE FROM cron.job_run_details d
    WHERE d.username = current_user AND d.database = current_database() AND d.command = job_command
      AND coalesce(d.end_time, d.start_time)
          < CASE d.status WHEN 'succeeded' THEN succeeded_before WHEN 'failed' THEN failed_before END;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN;
END $$;

CREATE FUNCTION gputrace_internal.prune_job_log(report gputrace_internal.reports, succeeded_before timestamptz,
                                                failed_before timestamptz) RETURNS void
LANGUAGE sql
RETURN gputrace_internal.prune_command_log(gputrace_internal.job_command(report), succeeded_before, failed_before);

-- Whether this session is a job that pg_cron started as a background worker.
CREATE FUNCTION gputrace_internal.is_cron_worker() RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM pg_stat_get_activity(pg_backend_pid()) a WHERE a.backend_type = 'pg_cron');

-- The launcher of pg_cron 1.4 waits for each background worker to end before it starts any other job. The fault is in
-- the library, whose version is that of the installed files, not that of the extension in this database. pg_settings
-- hides the setting from ordinary roles, so they are warned only from within the job.
CREATE FUNCTION gputrace_internal.warn_if_cron_blocks() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (gputrace_internal.is_cron_worker()
        OR EXISTS (SELECT FROM pg_settings WHERE name = 'cron.use_background_workers' AND setting = 'on'))
       AND EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_cron' AND default_version LIKE '1.4%')
    THEN
        RAISE WARNING 'pg_cron 1.4 starts no other job while a report runs in a background worker'
            USING HINT = 'Set cron.use_background_workers = off, or install pg_cron 1.5 or later.';
    END IF;
END $$;

-- Replaces the job of a 'report' or a 'store', and returns its schedule. The wanted one is pg_cron's, 'auto' or 'none'.
CREATE FUNCTION gputrace_internal.replace_job(kind text, id bigint, name text, command text, period interval, had text, wanted text)
RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    obstacle CONSTANT text := gputrace_internal.why_no_cron();
    job_name CONSTANT text := format('gputrace %s %s', kind, id);
    advice CONSTANT text := format('Have any scheduler run: SELECT * FROM gputrace_run_%s(%L)', kind, name);
BEGIN
    IF obstacle IS NULL THEN
        PERFORM cron.unschedule(j.jobid) FROM cron.job j WHERE j.jobname = job_name AND j.username = current_user;
    ELSIF had IS NOT NULL THEN
        RAISE WARNING 'could not remove the job "%", because %', job_name, obstacle;
    END IF;

    IF wanted = 'none' THEN
        RETURN NULL;
    ELSIF obstacle IS NULL THEN
        -- A call with nothing due does nothing, so calling often is cheap and needs no cron arithmetic.
        IF wanted = 'auto' THEN
            wanted := CASE WHEN period < interval '1 hour' THEN '* * * * *' ELSE '*/5 * * * *' END;
        END IF;
        PERFORM cron.schedule(job_name, wanted, command);
        PERFORM gputrace_internal.warn_if_cron_blocks();
        RETURN wanted;
    ELSIF wanted = 'auto' THEN
        RAISE NOTICE '% "%" is not scheduled, because %', kind, name, obstacle USING HINT = advice;
        RETURN NULL;
    END IF;
    RAISE object_not_in_prerequisite_state
        USING MESSAGE = format('cannot schedule %s "%s", because %s', kind, name, obstacle), HINT = advice;
END $$;

CREATE FUNCTION gputrace_internal.set_schedule(report gputrace_internal.reports, wanted text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    wanted := gputrace_internal.replace_job('report', report.id, report.name, gputrace_internal.job_command(report),
                                            report.window_length, report.schedule, wanted);
    UPDATE gputrace_internal.reports r SET schedule = wanted WHERE r.id = report.id;
END $$;
