
-- Scheduled reports: windows of time, and reading their spans.

CREATE FUNCTION gputrace_internal.in_seconds(length interval) RETURNS interval
LANGUAGE sql IMMUTABLE
RETURN make_interval(secs => extract(epoch FROM length));

-- The start of the window that holds a moment.
CREATE FUNCTION gputrace_internal.window_at(report gputrace_internal.reports, moment timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE
RETURN date_bin(report.window_length, moment, report.first_window);

-- Whether a window's late spans had had their time.
CREATE FUNCTION gputrace_internal.was_due(report gputrace_internal.reports, start timestamptz, moment timestamptz)
RETURNS boolean
LANGUAGE sql STABLE
RETURN moment >= start + report.window_length + report.delay;

-- The windows that are due and still to be run. One that keeps failing waits twice as long each time, so that it
-- cannot use up every call's statement_timeout.
CREATE FUNCTION gputrace_internal.pending_windows(report gputrace_internal.reports, moment timestamptz)
RETURNS SETOF timestamptz
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT start
    FROM gputrace_internal.window_at(report, moment - report.delay - report.window_length) AS latest,
         generate_series(latest, greatest(report.first_window, latest - report.retention), -report.window_length) AS start
    LEFT JOIN gputrace_internal.runs u ON u.report_id = report.id AND u.window_start = start
    WHERE CASE coalesce(u.status, 'baseline')
              WHEN 'baseline' THEN true
              WHEN 'failed' THEN u.failures < 3 OR moment >= u.finished_at + interval '1 minute' * 2 ^ least(u.failures - 3, 20)
              ELSE NOT gputrace_internal.was_due(report, start, u.started_at)
          END;
END;

-- The starts of the windows that a window is compared with; none if the baseline is pinned. Last week goes by the
-- report's clocks, and takes the nearest window when they have changed.
CREATE FUNCTION gputrace_internal.baseline_windows(report gputrace_internal.reports, start timestamptz)
RETURNS SETOF timestamptz
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT generate_series(start - report.window_length, start - report.baseline_length, -report.window_length)
    WHERE report.baseline = 'trailing'
    UNION ALL
    SELECT gputrace_internal.window_at(
        report, (start AT TIME ZONE report.time_zone - interval '7 days') AT TIME ZONE report.time_zone + report.window_length / 2)
    WHERE report.baseline = 'last week';
END;

-- Profiles a user's source, or a window of it, under the settings that the report was defined with. The SET clauses
-- end those on return; until then, every name must carry its schema.
CREATE FUNCTION gputrace_internal.read_source(report gputrace_internal.reports, source text, during tstzrange)
RETURNS TABLE (service text, operation text, profile @extschema@.gputrace_group_profile)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    since CONSTANT timestamptz := lower(during);
    until CONSTANT timestamptz := upper(during);
    -- Unless pg_temp is named it comes first, and a temporary table could stand in for the source.
    path CONSTANT text := (SELECT string_agg(quote_ident(s), ', ' ORDER BY n)
                           FROM unnest(report.schemas || 'pg_temp'::name) WITH ORDINALITY AS u (s, n));
    is_sharded CONSTANT boolean := report.cluster IS NOT NULL AND during IS NOT NULL;
BEGIN
    -- Without the extension, a function of that name would be somebody else's.
    IF is_sharded AND NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'gputrace_cluster') THEN
        RAISE undefined_object USING MESSAGE = 'a report over a cluster needs the extension gputrace_cluster';
    END IF;
    PERFORM pg_catalog.set_config('timezone', report.time_zone, true), pg_catalog.set_config('search_path', path, true);
    IF is_sharded THEN
        RETURN QUERY SELECT * FROM @extschema@.gputrace_cluster_profile(report.cluster, source, report.measure, since, until);
        RETURN;
    END IF;
    IF during IS NOT NULL THEN
        source := @extschema@.gputrace_window(source, since, until);
    END IF;
    RETURN QUERY SELECT * FROM @extschema@.gputrace_profile(source, report.measure);
END $$;

-- A source for the profiles that a report has stored, from one window to another.
CREATE FUNCTION gputrace_internal.stored_profiles(report_id bigint, first timestamptz, last timestamptz) RETURNS text
LANGUAGE sql STABLE SET datestyle = 'ISO'
RETURN format('SELECT service, operation, profile FROM gputrace_internal.profiles'
              ' WHERE report_id = %s AND window_start BETWEEN %L AND %L', report_id, first, last);

CREATE FUNCTION gputrace_internal.stored_baseline(report_id bigint) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT service, operation, profile FROM gputrace_internal.baselines WHERE report_id = %s', report_id);

-- The first profile settles what 'auto' means, since profiles of two measures cannot be compared.
CREATE FUNCTION gputrace_internal.settle_measure(report_id bigint, profile @extschema@.gputrace_group_profile) RETURNS void
LANGUAGE sql STRICT
BEGIN ATOMIC
    UPDATE gputrace_internal.reports r SET measure = (SELECT s.measure FROM @extschema@.gputrace_profile_summary(profile) s)
    WHERE r.id = report_id AND r.measure = 'auto';
END;

-- Replaces all that is stored of a window with its profiles, not yet judged.
CREATE FUNCTION gputrace_internal.store_window(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM gputrace_internal.runs u WHERE u.report_id = report.id AND u.window_start = start;
    INSERT INTO gputrace_internal.runs (report_id, window_start, status, started_at, finished_at)
    VALUES (report.id, start, 'baseline', clock_timestamp(), clock_timestamp());

    INSERT INTO gputrace_internal.profiles (report_id, window_start, service, operation, profile)
    SELECT report.id, start, p.*
    FROM gputrace_internal.read_source(report, report.source, tstzrange(start, start + report.window_length)) p;

    PERFORM gputrace_internal.settle_measure(report.id, p.profile)
    FROM gputrace_internal.profiles p WHERE p.report_id = report.id AND p.window_start = start LIMIT 1;

    UPDATE gputrace_internal.runs u
    SET (span_count, group_count, finished_at) = (
        SELECT coalesce(sum(s.span_count), 0), count(*), clock_timestamp()
        FROM gputrace_internal.profiles p, @extschema@.gputrace_profile_summary(p.profile) s
        WHERE p.report_id = report.id AND p.window_start = start)
    WHERE u.report_id = report.id AND u.window_start = start;
END $$;
