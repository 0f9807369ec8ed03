
-- Scheduled reports: their jobs in pg_cron, which may be absent, or be installed later.

-- NULL if the caller can schedule a job.
CREATE FUNCTION gputrace_internal.why_no_cron() RETURNS text
LANGUAGE sql STABLE
RETURN CASE
    WHEN NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_cron')
        THEN 'pg_cron is not installed in this database'
    WHEN NOT has_schema_privilege('cron', 'USAGE')
        THEN format('role "%s" has no USAGE on pg_cron''s schema "cron"', current_user)
END;

-- Replaces a report's job. A schedule is pg_cron's, 'auto' or 'none'.
CREATE FUNCTION gputrace_internal.set_schedule(report gputrace_internal.reports, wanted text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    obstacle CONSTANT text := gputrace_internal.why_no_cron();
    job_name CONSTANT text := 'gputrace report ' || report.id;
    -- The types are spelt out so that no other function of this name can be a better match.
    command CONSTANT text := 'SELECT FROM @extschema@.gputrace_run_report(' || quote_literal(report.name)
                             || '::pg_catalog.text, NULL::pg_catalog.timestamptz)';
    advice CONSTANT text := format('Have any scheduler run: SELECT * FROM gputrace_run_report(%L)', report.name);
BEGIN
    IF obstacle IS NULL THEN
        PERFORM cron.unschedule(j.jobid) FROM cron.job j WHERE j.jobname = job_name AND j.username = current_user;
    ELSIF report.schedule IS NOT NULL THEN
        RAISE WARNING 'could not remove the job "%", because %', job_name, obstacle;
    END IF;

    IF wanted = 'none' THEN
        wanted := NULL;
    ELSIF obstacle IS NULL THEN
        -- A call with no window due does nothing, so calling often is cheap and needs no cron arithmetic.
        IF wanted = 'auto' THEN
            wanted := CASE WHEN report.window_length < interval '1 hour' THEN '* * * * *' ELSE '*/5 * * * *' END;
        END IF;
        PERFORM cron.schedule(job_name, wanted, command);
    ELSIF wanted = 'auto' THEN
        RAISE NOTICE 'report "%" is not scheduled, because %', report.name, obstacle USING HINT = advice;
        wanted := NULL;
    ELSE
        RAISE object_not_in_prerequisite_state
            USING MESSAGE = format('cannot schedule report "%s", because %s', report.name, obstacle), HINT = advice;
    END IF;
    UPDATE gputrace_internal.reports r SET schedule = wanted WHERE r.id = report.id;
END $$;
