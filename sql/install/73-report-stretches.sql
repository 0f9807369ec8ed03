
-- Scheduled reports: pooling a trailing baseline without reading each of its windows again at every run.
--
-- A "stretch" is 4, 16, 64 or more windows in a row, and starts at a multiple of its length. Profiles pool exactly, so a
-- stretch is pooled once and then stands in for its windows: a week of hours is about ten parts, not 168. All this can
-- be made again from the table "profiles", so it is not dumped. Whatever changes a stored window must forget its stretches.

CREATE TABLE gputrace_internal.stretches (
    report_id bigint NOT NULL,
    since timestamptz NOT NULL,
    until timestamptz NOT NULL,
    service text,
    operation text,
    profile @extschema@.gputrace_group_profile NOT NULL
);
CREATE INDEX ON gputrace_internal.stretches (report_id, until, since);

ALTER TABLE gputrace_internal.stretches ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON gputrace_internal.stretches USING (report_id IN (SELECT id FROM gputrace_internal.reports));
GRANT SELECT, INSERT, DELETE ON gputrace_internal.stretches TO PUBLIC;

-- Forgets the stretches that hold any of the windows from one to another.
CREATE FUNCTION gputrace_internal.forget_stretches(report_id bigint, first timestamptz, last timestamptz) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    DELETE FROM gputrace_internal.stretches s WHERE s.report_id = forget_stretches.report_id AND s.until > first AND s.since <= last;
END;

-- A source for the profiles of one stretch or one window, less those withheld. NULL if there are none.
CREATE FUNCTION gputrace_internal.stretch_source(report gputrace_internal.reports, start timestamptz, length interval)
RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off SET datestyle = 'ISO' AS $$
DECLARE
    parts text;
BEGIN
    IF length = report.window_length THEN
        RETURN gputrace_internal.stored_profiles(report.id, start, start) || ' AND in_baseline';
    END IF;
    IF NOT EXISTS (SELECT FROM gputrace_internal.stretches s
                   WHERE s.report_id = report.id AND s.until = start + length AND s.since = start)
    THEN
        IF NOT EXISTS (SELECT FROM gputrace_internal.profiles p
                       WHERE p.report_id = report.id AND p.window_start >= start AND p.window_start < start + length
                         AND p.in_baseline)
        THEN
            RETURN NULL;
        END IF;
        -- A statement of its own, so that the next one sees the shorter stretches that this stores.
        parts := (SELECT string_agg(gputrace_internal.stretch_source(report, start + i * length / 4, length / 4), ' UNION ALL ')
                  FROM generate_series(0, 3) i);
        INSERT INTO gputrace_internal.stretches
        SELECT report.id, start, start + length, p.* FROM @extschema@.gputrace_profile(parts, 'auto'::text) p;
    END IF;
    RETURN format('SELECT service, operation, profile FROM gputrace_internal.stretches'
                  ' WHERE report_id = %s AND until = %L AND since = %L', report.id, start + length, start);
END $$;

-- The same for all the windows of a window's trailing baseline, in the fewest parts.
CREATE FUNCTION gputrace_internal.trailing_source(report gputrace_internal.reports, earliest timestamptz, start timestamptz)
RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    origin CONSTANT timestamptz := gputrace_internal.window_at(report, '2000-01-01 00:00+00');
    next timestamptz := earliest;
    length interval;
    parts text[] := ARRAY[gputrace_internal.stored_profiles(report.id, start, start) || ' AND false'];
BEGIN
    WHILE next < start LOOP
        length := report.window_length;
        WHILE next + 4 * length <= start AND date_bin(4 * length, next, origin) = next LOOP
            length := 4 * length;
        END LOOP;
        parts := parts || gputrace_internal.stretch_source(report, next, length);
        next := next + length;
    END LOOP;
    RETURN array_to_string(parts, ' UNION ALL ');
END $$;
