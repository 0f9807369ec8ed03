
-- Scheduled reports: the baseline "last week".
--
-- Windows have a fixed length, so the time a week before a window is not always a window itself. Take windows of three
-- hours: after the clocks go forward they begin at 10:00 and 13:00, but last week's began at 09:00 and 12:00. The same
-- holds all year for a length that does not divide a week. Such a window is called shifted here, and the exact time
-- that it is compared with gets profiles of its own.

CREATE TABLE gputrace_internal.shifted_profiles (
    report_id bigint NOT NULL,
    window_start timestamptz NOT NULL, -- of the shifted window, a week after the spans
    service text,
    operation text,
    profile @extschema@.gputrace_group_profile NOT NULL
);
CREATE INDEX ON gputrace_internal.shifted_profiles (report_id, window_start);

ALTER TABLE gputrace_internal.shifted_profiles ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON gputrace_internal.shifted_profiles USING (report_id IN (SELECT id FROM gputrace_internal.reports));
GRANT SELECT, INSERT, UPDATE, DELETE ON gputrace_internal.shifted_profiles TO PUBLIC;
SELECT pg_extension_config_dump('gputrace_internal.shifted_profiles',
    'WHERE report_id IN (SELECT id FROM gputrace_internal.reports WHERE owner IN (SELECT oid FROM pg_catalog.pg_roles))');

CREATE FUNCTION gputrace_internal.is_shifted(report gputrace_internal.reports, start timestamptz) RETURNS boolean
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT during <> tstzrange(first, first + report.window_length)
    FROM gputrace_internal.week_before(report, start) AS during, gputrace_internal.window_at(report, lower(during)) AS first;
END;

CREATE FUNCTION gputrace_internal.has_shifted_profiles(report gputrace_internal.reports, start timestamptz) RETURNS boolean
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off
RETURN EXISTS (SELECT FROM gputrace_internal.shifted_profiles s WHERE s.report_id = report.id AND s.window_start = start);

-- Reads the week before a shifted window, in place of any earlier reading.
CREATE FUNCTION gputrace_internal.store_shifted(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF gputrace_internal.has_shifted_profiles(report, start) THEN
        DELETE FROM gputrace_internal.shifted_profiles s WHERE s.report_id = report.id AND s.window_start = start;
    END IF;
    INSERT INTO gputrace_internal.shifted_profiles
    SELECT report.id, start, p.*
    FROM gputrace_internal.read_source(report, report.source, gputrace_internal.week_before(report, start)) p;
END $$;

-- The spans may be gone in a week, so what next week's shifted windows need of a window is read along with it. A
-- stretch of time is read with the window in which it ends, when all its spans have come.
CREATE FUNCTION gputrace_internal.store_for_next_week(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    nearest CONSTANT timestamptz := gputrace_internal.window_at(report, gputrace_internal.add_days(report, start, 7));
BEGIN
    PERFORM gputrace_internal.store_shifted(report, later)
    FROM generate_series(nearest - report.window_length, nearest + report.window_length, report.window_length) AS later
    WHERE tstzrange(start, start + report.window_length, '(]') @> upper(gputrace_internal.week_before(report, later))
      AND gputrace_internal.is_shifted(report, later) AND gputrace_internal.was_due(report, start, clock_timestamp());
END $$;

-- For each group that was withheld in the week before a window, the profile to use instead, or NULL if there is none.
-- That is, in order of preference:
--   * the level that the user has accepted since;
--   * what that window was itself compared with, which is the same time of an earlier week;
--   * the baseline of the group's open finding.
-- A shifted window overlaps two of last week's. It takes the slower, so that a daily cycle is no regression.
CREATE FUNCTION gputrace_internal.substitute_profiles(report gputrace_internal.reports, start timestamptz)
RETURNS TABLE (key text[], profile @extschema@.gputrace_group_profile, has_open_finding boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH bounds AS (
        SELECT min(w) AS earliest, max(w) AS latest FROM gputrace_internal.baseline_windows(report, start) w
    ), last_week AS (
        SELECT ARRAY[p.service, p.operation] AS key, p.window_start, p.in_baseline, p.profile
        FROM gputrace_internal.profiles p
        WHERE p.report_id = report.id
          AND p.window_start BETWEEN (SELECT earliest FROM bounds) AND (SELECT latest FROM bounds)
    ), candidates AS (
        SELECT w.key, ongoing.id IS NOT NULL AS has_open_finding,
               CASE WHEN w.in_baseline THEN w.profile
                    ELSE coalesce(accepted.baseline, g.baseline_profile, ongoing.baseline) END AS profile
        FROM last_week w
        LEFT JOIN gputrace_internal.results g
            ON g.report_id = report.id
           AND g.window_start BETWEEN (SELECT earliest FROM bounds) AND (SELECT latest FROM bounds)
           AND g.window_start = w.window_start AND ARRAY[g.service, g.operation] = w.key
        LEFT JOIN gputrace_internal.findings accepted
            ON accepted.report_id = report.id AND ARRAY[accepted.service, accepted.operation] = w.key
           AND accepted.resolution = 'accepted' AND accepted.baseline IS NOT NULL
           AND accepted.last_window > w.window_start AND accepted.first_window <= start
        LEFT JOIN gputrace_internal.findings ongoing
            ON ongoing.report_id = report.id AND ARRAY[ongoing.service, ongoing.operation] = w.key
           AND tstzrange(ongoing.first_window, ongoing.resolved_window, '(]') @> start
        WHERE w.key IN (SELECT withheld.key FROM last_week withheld WHERE NOT withheld.in_baseline)
    )
    SELECT DISTINCT ON (c.key) c.key, c.profile, c.has_open_finding
    FROM candidates c
    ORDER BY c.key, (SELECT s.mean FROM @extschema@.gputrace_profile_summary(c.profile) s) DESC NULLS FIRST;
END;

-- Fills "baselines" for a window: last week's profiles, with substitutes for those that were withheld.
CREATE FUNCTION gputrace_internal.take_last_week(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_nestloop = off SET jit = off AS $$
DECLARE
    week_earlier CONSTANT timestamptz := lower(gputrace_internal.week_before(report, start));
BEGIN
    IF gputrace_internal.is_shifted(report, start) THEN
        INSERT INTO gputrace_internal.baselines
        SELECT report.id, s.service, s.operation, s.profile, start
        FROM gputrace_internal.shifted_profiles s WHERE s.report_id = report.id AND s.window_start = start;
        PERFORM gputrace_internal.fold_baseline(report, start, f)
        FROM gputrace_internal.findings f
        WHERE f.report_id = report.id AND f.judged_apart IS NOT NULL
          AND coalesce(f.resolved_window >= week_earlier - report.window_length, true);
    ELSE
        INSERT INTO gputrace_internal.baselines
        SELECT report.id, p.service, p.operation, p.profile, start
        FROM gputrace_internal.profiles p WHERE p.report_id = report.id AND p.window_start = week_earlier;
    END IF;

    -- A group that is just as it was last week, and whose finding has ended since, keeps last week's profile. Without
    -- this, one unusually fast window would be handed on as the substitute, and give a finding in every later week.
    WITH as_last_week AS (
        SELECT ARRAY[v.service, v.operation] AS key
        FROM @extschema@.gputrace_regressions(
            gputrace_internal.stored_profiles(report.id, start, start), gputrace_internal.stored_baseline(report, start),
            report.drift, report.threshold, report.noise_floor, 'auto'::text) v
        WHERE v.verdict IN ('unchanged', 'mix changed')
    ), substitutes AS (
        SELECT s.key, s.profile FROM gputrace_internal.substitute_profiles(report, start) s
        WHERE s.has_open_finding OR s.key NOT IN (SELECT a.key FROM as_last_week a)
    ), replaced AS (
        DELETE FROM gputrace_internal.baselines b USING substitutes s
        WHERE b.report_id = report.id AND b.window_start = start AND ARRAY[b.service, b.operation] = s.key
        RETURNING b.service, b.operation, s.profile
    )
    INSERT INTO gputrace_internal.baselines
    SELECT report.id, r.service, r.operation, r.profile, start FROM replaced r WHERE r.profile IS NOT NULL;

    -- Last week knew a renamed operation by its old name only, so nothing there is withheld for an accepted level to replace.
    INSERT INTO gputrace_internal.baselines
    SELECT report.id, f.service, f.operation, f.baseline, start
    FROM gputrace_internal.findings f
    WHERE f.report_id = report.id AND f.former_operation IS NOT NULL AND f.resolution = 'accepted' AND f.baseline IS NOT NULL
      AND f.first_window <= start AND f.last_window > week_earlier
      AND NOT EXISTS (SELECT FROM gputrace_internal.baselines b
                      WHERE b.report_id = report.id AND b.window_start = start
                        AND ARRAY[b.service, b.operation] = ARRAY[f.service, f.operation]);
END $$;
