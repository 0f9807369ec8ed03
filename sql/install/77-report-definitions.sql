
-- Scheduled reports: creating, altering and dropping one.

-- Refuses an argument unless a condition is true.
CREATE FUNCTION gputrace_internal.require(holds boolean, complaint text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = complaint;
    END IF;
END $$;

-- Refuses now what would fail every run.
CREATE FUNCTION gputrace_internal.check_report(report gputrace_internal.reports) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    no_profiles CONSTANT text := gputrace_internal.stored_profiles(0, now(), now());
    reach CONSTANT interval := CASE report.baseline WHEN 'trailing' THEN report.baseline_length
                                                    WHEN 'last week' THEN interval '7 days 1 hour' + report.window_length
                                                    ELSE report.window_length END;
BEGIN
    PERFORM gputrace_internal.require(report.delay BETWEEN interval '0' AND interval '101 years', 'delay must be from 0 to 100 years');
    PERFORM gputrace_internal.require(
        report.retention BETWEEN reach AND interval '101 years',
        format('retention must be from %s, which the baseline needs, to 100 years', justify_hours(reach)));
    PERFORM gputrace_internal.require(report.source IS NOT NULL, 'source must not be NULL');
    PERFORM gputrace_internal.require(report.schemas IS NOT NULL, 'schemas must not be NULL');

    -- Runs over nothing let the analysis check its own arguments, and the source's columns.
    PERFORM FROM @extschema@.gputrace_regressions(no_profiles, no_profiles, report.drift, report.threshold,
                                                  report.noise_floor, report.measure);
    PERFORM FROM gputrace_internal.read_source(
        report, report.source, tstzrange(report.first_window, report.first_window + interval '1 microsecond'));
END $$;

-- Reads a pinned baseline, once and for all.
CREATE FUNCTION gputrace_internal.pin_baseline(report gputrace_internal.reports, source text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO gputrace_internal.baselines SELECT report.id, p.* FROM gputrace_internal.read_source(report, source, NULL) p;
    PERFORM gputrace_internal.require(FOUND, 'pinned has no spans');
    PERFORM gputrace_internal.settle_measure(report.id, b.profile)
    FROM gputrace_internal.baselines b WHERE b.report_id = report.id LIMIT 1;

    -- The source must give the same measure.
    PERFORM gputrace_internal.check_report(gputrace_internal.lock_report(report.name));
END $$;

-- A default is evaluated before the SET clause, which is how "schemas" gets the caller's search path.
CREATE FUNCTION @extschema@.gputrace_create_report(
    name text, source text, window_length interval DEFAULT '1 hour', delay interval DEFAULT '5 minutes',
    baseline text DEFAULT 'trailing', baseline_length interval DEFAULT NULL, pinned text DEFAULT NULL,
    retention interval DEFAULT '30 days', since timestamptz DEFAULT NULL, schedule text DEFAULT 'auto',
    drift double precision DEFAULT 0.05, threshold double precision DEFAULT 5, noise_floor double precision DEFAULT NULL,
    measure text DEFAULT 'auto', schemas name[] DEFAULT current_schemas(false), cluster text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    monday CONSTANT timestamptz := make_timestamptz(2000, 1, 3, 0, 0, 0);
    report gputrace_internal.reports;
BEGIN
    PERFORM gputrace_internal.require(octet_length(name) BETWEEN 1 AND 200, 'name must have from 1 to 200 bytes');
    PERFORM gputrace_internal.require(
        window_length BETWEEN interval '1 second' AND interval '28 days', 'window_length must be from 1 second to 28 days');
    PERFORM gputrace_internal.require(
        baseline IN ('trailing', 'last week', 'pinned'), 'baseline must be ''trailing'', ''last week'' or ''pinned''');
    PERFORM gputrace_internal.require(
        (baseline = 'pinned') = (pinned IS NOT NULL), 'baseline => ''pinned'' and a source for pinned go together');
    PERFORM gputrace_internal.require(
        baseline <> 'last week' OR window_length <= interval '7 days', 'window_length must be at most 7 days for last week''s baseline');
    PERFORM gputrace_internal.require(
        baseline_length IS NULL OR baseline = 'trailing' AND baseline_length BETWEEN window_length AND window_length * 10080,
        'baseline_length is for a trailing baseline, and must be from 1 to 10080 windows');
    PERFORM gputrace_internal.require(coalesce(isfinite(since), true), 'since must be finite');
    IF EXISTS (SELECT FROM gputrace_internal.reports r WHERE r.owner = gputrace_internal.caller() AND r.name = name) THEN
        RAISE duplicate_object USING MESSAGE = format('report "%s" already exists', name),
            HINT = 'Change it with gputrace_alter_report, or remove it with gputrace_drop_report.';
    END IF;

    IF baseline = 'trailing' AND baseline_length IS NULL THEN
        baseline_length := greatest(least(window_length * 168, interval '7 days'), window_length);
    END IF;
    SELECT name, source, schemas, current_setting('timezone'), gputrace_internal.in_seconds(window_length),
           gputrace_internal.in_seconds(delay), baseline, gputrace_internal.in_seconds(baseline_length),
           gputrace_internal.in_seconds(retention), drift, threshold, noise_floor, measure, cluster
    INTO report.name, report.source, report.schemas, report.time_zone, report.window_length, report.delay, report.baseline,
         report.baseline_length, report.retention, report.drift, report.threshold, report.noise_floor, report.measure,
         report.cluster;
    report.first_window := date_bin(
        report.window_length, coalesce(since, clock_timestamp() - report.delay - report.window_length), monday);
    PERFORM gputrace_internal.check_report(report);

    INSERT INTO gputrace_internal.reports AS r (name, source, schemas, time_zone, window_length, delay, baseline,
        baseline_length, retention, first_window, drift, threshold, noise_floor, measure, cluster)
    VALUES (name, source, schemas, report.time_zone, report.window_length, report.delay, baseline,
        report.baseline_length, report.retention, report.first_window, drift, threshold, noise_floor, measure, cluster)
    RETURNING r.* INTO report;
    IF baseline = 'pinned' THEN
        PERFORM gputrace_internal.pin_baseline(report, pinned);
    END IF;
    PERFORM gputrace_internal.set_schedule(report, coalesce(schedule, 'none'));
END $$;

CREATE FUNCTION @extschema@.gputrace_alter_report(
    name text, source text DEFAULT NULL, delay interval DEFAULT NULL, retention interval DEFAULT NULL,
    schedule text DEFAULT NULL, drift double precision DEFAULT NULL, threshold double precision DEFAULT NULL,
    noise_floor double precision DEFAULT NULL, schemas name[] DEFAULT current_schemas(false))
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    report gputrace_internal.reports := gputrace_internal.lock_report(name);
BEGIN
    UPDATE gputrace_internal.reports r
    SET source = coalesce(source, r.source),
        schemas = CASE WHEN source IS NULL THEN r.schemas ELSE coalesce(schemas, r.schemas) END,
        delay = coalesce(gputrace_internal.in_seconds(delay), r.delay),
        retention = coalesce(gputrace_internal.in_seconds(retention), r.retention),
        drift = coalesce(drift, r.drift),
        threshold = coalesce(threshold, r.threshold),
        noise_floor = coalesce(noise_floor, r.noise_floor)
    WHERE r.id = report.id
    RETURNING r.* INTO report;

    -- A report whose source is broken can still be taken off its schedule.
    IF num_nonnulls(source, delay, retention, drift, threshold, noise_floor) > 0 THEN
        PERFORM gputrace_internal.check_report(report);
        UPDATE gputrace_internal.runs u SET failures = 0 WHERE u.report_id = report.id AND u.failures > 0;
    END IF;
    IF schedule IS NOT NULL THEN
        PERFORM gputrace_internal.set_schedule(report, schedule);
    END IF;
END $$;

CREATE FUNCTION @extschema@.gputrace_drop_report(name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    report CONSTANT gputrace_internal.reports := gputrace_internal.lock_report(name);
BEGIN
    PERFORM gputrace_internal.set_schedule(report, 'none');
    PERFORM gputrace_internal.prune_job_log(report, 'infinity', 'infinity');
    DELETE FROM gputrace_internal.reports r WHERE r.id = report.id;
END $$;

COMMENT ON FUNCTION @extschema@.gputrace_create_report IS 'defines a report that looks for regressions in each window of time';
COMMENT ON FUNCTION @extschema@.gputrace_alter_report IS 'changes a report, and keeps its history';
COMMENT ON FUNCTION @extschema@.gputrace_drop_report IS 'removes a report, its history and its job';

SET LOCAL search_path = @extschema@, pg_temp;
