
-- Scheduled reports: windows of time, and reading their spans.

-- A day is 23 or 25 hours when the clocks change, so lengths are stored as seconds.
CREATE FUNCTION gputrace_internal.in_seconds(length interval) RETURNS interval
LANGUAGE sql IMMUTABLE
RETURN make_interval(secs => extract(epoch FROM length));

-- The start of the window that holds a moment.
CREATE FUNCTION gputrace_internal.window_at(report gputrace_internal.reports, moment timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE
RETURN date_bin(report.window_length, moment, report.first_window);

-- Whether, at a moment, a window had ended and the wait for its late spans was over.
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

-- The same time of day, some days later by the report's clocks.
CREATE FUNCTION gputrace_internal.add_days(report gputrace_internal.reports, moment timestamptz, days integer)
RETURNS timestamptz
LANGUAGE sql IMMUTABLE
RETURN (moment AT TIME ZONE report.time_zone + make_interval(days => days)) AT TIME ZONE report.time_zone;

-- The time that a window covered a week earlier, by the report's clocks. The window's last microsecond is moved, not
-- its end, which may lie beyond a change of the clocks. A short window in which they go back ends before it starts by
-- those clocks, and keeps its own length.
CREATE FUNCTION gputrace_internal.week_before(report gputrace_internal.reports, start timestamptz) RETURNS tstzrange
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT tstzrange(since, least(CASE WHEN last >= since THEN last + tick ELSE since + report.window_length END, start))
    FROM (VALUES (interval '1 microsecond')) AS unit (tick),
         gputrace_internal.add_days(report, start, -7) AS since,
         gputrace_internal.add_days(report, start + report.window_length - tick, -7) AS last;
END;

-- The starts of the windows that a window's baseline draws on; none if the baseline is pinned.
CREATE FUNCTION gputrace_internal.baseline_windows(report gputrace_internal.reports, start timestamptz)
RETURNS SETOF timestamptz
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT generate_series(start - report.window_length, start - report.baseline_length, -report.window_length)
    WHERE report.baseline = 'trailing'
    UNION ALL
    SELECT generate_series(gputrace_internal.window_at(report, lower(during)), upper(during) - interval '1 microsecond',
                           report.window_length)
    FROM gputrace_internal.week_before(report, start) AS during
    WHERE report.baseline = 'last week';
END;

-- Those of them that must be read first: they never were, or a preview read them before all their spans had come.
CREATE FUNCTION gputrace_internal.unread_baseline_windows(report gputrace_internal.reports, start timestamptz)
RETURNS timestamptz[]
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off
RETURN ARRAY(
    SELECT w FROM gputrace_internal.baseline_windows(report, start) w
    WHERE coalesce((SELECT u.status = 'baseline' AND NOT gputrace_internal.was_due(report, w, u.started_at)
                    FROM gputrace_internal.runs u WHERE u.report_id = report.id AND u.window_start = w), true)
    ORDER BY w);

-- The search path of a report's source. Unless pg_temp is named it comes first, and a temporary table could stand in for it.
CREATE FUNCTION gputrace_internal.path_of(report gputrace_internal.reports) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT string_agg(quote_ident(s), ', ' ORDER BY n) FROM unnest(report.schemas || 'pg_temp'::name) WITH ORDINALITY AS u (s, n));

-- Profiles a user's source, or a window of it, under the settings that the report was defined with. The SET clauses
-- end those on return; until then, every name must carry its schema.
CREATE FUNCTION gputrace_internal.read_source(report gputrace_internal.reports, source text, during tstzrange)
RETURNS TABLE (service text, operation text, profile @extschema@.gputrace_group_profile)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    since CONSTANT timestamptz := lower(during);
    until CONSTANT timestamptz := upper(during);
    path CONSTANT text := gputrace_internal.path_of(report);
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

-- The window_start under which the table "baselines" holds what a window is compared with.
CREATE FUNCTION gputrace_internal.baseline_key(report gputrace_internal.reports, start timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN report.baseline = 'pinned' THEN '-infinity' ELSE start END;

-- A source for those profiles.
CREATE FUNCTION gputrace_internal.stored_baseline(report gputrace_internal.reports, start timestamptz) RETURNS text
LANGUAGE sql STABLE SET datestyle = 'ISO'
RETURN format('SELECT service, operation, profile FROM gputrace_internal.baselines WHERE report_id = %s AND window_start = %L',
              report.id, gputrace_internal.baseline_key(report, start));

-- The first profile settles what 'auto' means, since profiles of two measures cannot be compared.
CREATE FUNCTION gputrace_internal.settle_measure(report_id bigint, profile @extschema@.gputrace_group_profile) RETURNS void
LANGUAGE sql STRICT
BEGIN ATOMIC
    UPDATE gputrace_internal.reports r SET measure = (SELECT s.measure FROM @extschema@.gputrace_profile_summary(profile) s)
    WHERE r.id = report_id AND r.measure = 'auto';
END;

-- Replaces all that is stored of a window with a run that has no profiles yet.
CREATE FUNCTION gputrace_internal.clear_window(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM gputrace_internal.runs u WHERE u.report_id = report.id AND u.window_start = start;
    PERFORM gputrace_internal.forget_stretches(report.id, start, start);
    INSERT INTO gputrace_internal.runs (report_id, window_start, status, started_at, finished_at)
    VALUES (report.id, start, 'baseline', clock_timestamp(), clock_timestamp());
END $$;

-- Notes what a window's fresh profiles hold: their measure, and how many spans and groups.
CREATE FUNCTION gputrace_internal.count_window(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM gputrace_internal.settle_measure(report.id, p.profile)
    FROM gputrace_internal.profiles p WHERE p.report_id = report.id AND p.window_start = start LIMIT 1;

    UPDATE gputrace_internal.runs u
    SET (span_count, group_count, finished_at) = (
        SELECT coalesce(sum(s.span_count), 0), count(*), clock_timestamp()
        FROM gputrace_internal.profiles p, @extschema@.gputrace_profile_summary(p.profile) s
        WHERE p.report_id = report.id AND p.window_start = start)
    WHERE u.report_id = report.id AND u.window_start = start;
END $$;

-- Reads a window and stores its profiles, not yet judged. The user's source is planned under the user's settings,
-- which is why the steps that change them are functions of their own.
CREATE FUNCTION gputrace_internal.store_window(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM gputrace_internal.clear_window(report, start);
    INSERT INTO gputrace_internal.profiles (report_id, window_start, service, operation, profile)
    SELECT report.id, start, p.*
    FROM gputrace_internal.read_source(report, report.source, tstzrange(start, start + report.window_length)) p;
    PERFORM gputrace_internal.count_window(report, start);
END $$;
