\echo Use "CREATE EXTENSION gputrace" to load this file. \quit

CREATE SCHEMA gputrace_internal;
GRANT USAGE ON SCHEMA gputrace_internal TO PUBLIC;
COMMENT ON SCHEMA gputrace_internal IS 'gputrace''s own parts, which any release may change';

-- A function that reads a source is VOLATILE and PARALLEL UNSAFE, the defaults, since the source may be either.
-- It reads with parallel workers all the same, through this aggregate, which refuses any other caller.
-- The cost has the planner ask for workers once a source is worth their start.
CREATE FUNCTION gputrace_internal.read_transition(internal, VARIADIC "any") RETURNS internal
AS 'MODULE_PATHNAME', 'gputrace_read_transition' LANGUAGE c PARALLEL SAFE COST 10;
CREATE FUNCTION gputrace_internal.read_serialize(internal) RETURNS bytea
AS 'MODULE_PATHNAME', 'gputrace_read_serialize' LANGUAGE c STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.read_deserialize(bytea, internal) RETURNS internal
AS 'MODULE_PATHNAME', 'gputrace_read_deserialize' LANGUAGE c STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.read_combine(internal, internal) RETURNS internal
AS 'MODULE_PATHNAME', 'gputrace_read_nothing' LANGUAGE c PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.read_final(internal) RETURNS boolean
AS 'MODULE_PATHNAME', 'gputrace_read_nothing' LANGUAGE c PARALLEL SAFE;

CREATE AGGREGATE gputrace_internal.read_spans(VARIADIC "any") (
    STYPE = internal,
    SFUNC = gputrace_internal.read_transition,
    SERIALFUNC = gputrace_internal.read_serialize,
    DESERIALFUNC = gputrace_internal.read_deserialize,
    COMBINEFUNC = gputrace_internal.read_combine,
    FINALFUNC = gputrace_internal.read_final,
    PARALLEL = SAFE
);

-- Stored outside the row and never compressed, so that any part of a chunk can be fetched alone.
CREATE TYPE gputrace_chunk;
CREATE FUNCTION gputrace_internal.chunk_in(cstring) RETURNS gputrace_chunk
AS 'MODULE_PATHNAME', 'gputrace_chunk_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.chunk_out(gputrace_chunk) RETURNS cstring
AS 'MODULE_PATHNAME', 'gputrace_bytes_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.chunk_recv(internal) RETURNS gputrace_chunk
AS 'MODULE_PATHNAME', 'gputrace_chunk_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.chunk_send(gputrace_chunk) RETURNS bytea
AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE gputrace_chunk (
    INPUT = gputrace_internal.chunk_in, OUTPUT = gputrace_internal.chunk_out,
    RECEIVE = gputrace_internal.chunk_recv, SEND = gputrace_internal.chunk_send,
    STORAGE = external
);
COMMENT ON TYPE gputrace_chunk IS 'up to about a million spans, packed as columns';

CREATE TYPE gputrace_sketch;
CREATE FUNCTION gputrace_internal.sketch_in(cstring) RETURNS gputrace_sketch
AS 'MODULE_PATHNAME', 'gputrace_sketch_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.sketch_out(gputrace_sketch) RETURNS cstring
AS 'MODULE_PATHNAME', 'gputrace_bytes_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.sketch_recv(internal) RETURNS gputrace_sketch
AS 'MODULE_PATHNAME', 'gputrace_sketch_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.sketch_send(gputrace_sketch) RETURNS bytea
AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE gputrace_sketch (
    INPUT = gputrace_internal.sketch_in, OUTPUT = gputrace_internal.sketch_out,
    RECEIVE = gputrace_internal.sketch_recv, SEND = gputrace_internal.sketch_send,
    STORAGE = extended
);
COMMENT ON TYPE gputrace_sketch IS 'a mergeable histogram of durations, with logarithmic buckets';

CREATE FUNCTION gputrace_score(
    spans text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0)
RETURNS TABLE (
    span_index bigint, trace_id text, span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean, baseline_mean real, baseline_stddev real, baseline_error_rate real,
    score real, is_anomaly boolean, problem text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_score IS 'scores every span against its group''s baseline';

CREATE FUNCTION gputrace_anomalies(
    spans text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0,
    top bigint DEFAULT NULL)
RETURNS TABLE (
    span_index bigint, trace_id text, span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean, baseline_mean real, baseline_stddev real, baseline_error_rate real,
    score real, is_anomaly boolean, problem text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_anomalies IS 'the spans whose score reaches the threshold, highest first';

CREATE FUNCTION gputrace_score_summary(
    spans text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0)
RETURNS TABLE (
    span_count bigint, anomaly_count bigint, invalid_count bigint, max_score real, max_span_index bigint,
    max_trace_id text, max_span_id text, flags integer, problems text[])
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION gputrace_score_summary IS 'counts the anomalies among spans, and finds the highest score';

CREATE FUNCTION gputrace_timeline(
    spans text, baseline text DEFAULT NULL, bucket interval DEFAULT '1 minute',
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0)
RETURNS TABLE (
    bucket_start timestamptz, service text, operation text, span_count bigint, invalid_count bigint,
    error_count bigint, anomaly_count bigint, duration_mean float8, max_score real)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_timeline IS 'counts spans, errors and anomalies for each bucket of time and group';

CREATE FUNCTION gputrace_histogram(
    spans text, baseline text DEFAULT NULL, bounds float8[] DEFAULT '{1,2,3,5,10,100}',
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0)
RETURNS TABLE (lower_bound float8, upper_bound float8, span_count bigint)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 7;
COMMENT ON FUNCTION gputrace_histogram IS 'counts the spans whose scores lie between each pair of bounds';

CREATE FUNCTION gputrace_aggregate(source text)
RETURNS TABLE (
    service text, operation text, span_count bigint, invalid_count bigint, duration_mean float8,
    duration_stddev float8, error_rate float8, duration_min float8, duration_max float8, duration_p50 float8,
    duration_p95 float8, duration_p99 float8, duration_sketch gputrace_sketch)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_aggregate IS 'aggregates spans into groups, or pools the groups of each key';

CREATE FUNCTION gputrace_percentile(sketch gputrace_sketch, fraction float8) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gputrace_percentile IS 'a percentile of a sketch''s durations, within 1%';

CREATE FUNCTION gputrace_compare(
    current text, baseline text,
    threshold float8 DEFAULT 0.25, duration_weight float8 DEFAULT 1, error_weight float8 DEFAULT 1,
    count_weight float8 DEFAULT 0, mean_floor float8 DEFAULT 0.001)
RETURNS TABLE (
    service text, operation text, presence text, current_count bigint, baseline_count bigint, count_delta bigint,
    current_mean real, baseline_mean real, duration_delta real, duration_ratio real, current_error_rate real,
    baseline_error_rate real, error_rate_delta real, score real, is_regression boolean, problem text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_compare IS 'scores how much worse each group is than in the baseline';

CREATE FUNCTION gputrace_compare_summary(
    current text, baseline text,
    threshold float8 DEFAULT 0.25, duration_weight float8 DEFAULT 1, error_weight float8 DEFAULT 1,
    count_weight float8 DEFAULT 0, mean_floor float8 DEFAULT 0.001)
RETURNS TABLE (
    group_count bigint, regression_count bigint, invalid_count bigint, max_score real, max_service text,
    max_operation text, flags integer, problems text[])
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION gputrace_compare_summary IS 'counts the groups that got worse, and finds the worst';

CREATE FUNCTION gputrace_analyze(
    spans text, baseline text DEFAULT NULL,
    span_threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', span_duration_weight float8 DEFAULT 1,
    span_error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0,
    group_threshold float8 DEFAULT 0.25, group_duration_weight float8 DEFAULT 1, group_error_weight float8 DEFAULT 1,
    count_weight float8 DEFAULT 0, mean_floor float8 DEFAULT 0.001)
RETURNS TABLE (
    service text, operation text, presence text, current_count bigint, baseline_count bigint, count_delta bigint,
    current_mean real, baseline_mean real, duration_delta real, duration_ratio real, current_error_rate real,
    baseline_error_rate real, error_rate_delta real, score real, is_regression boolean, problem text,
    anomaly_count bigint, max_span_score real, max_trace_id text, max_span_id text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_analyze IS 'compares groups and scores their spans, from one read of each source';

CREATE FUNCTION gputrace_pack(spans text)
RETURNS TABLE (first_start timestamptz, last_start timestamptz, span_count integer, chunk gputrace_chunk)
AS 'MODULE_PATHNAME' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gputrace_pack IS 'packs spans into chunks, which the engine can keep resident';

CREATE FUNCTION gputrace_unpack(packed text)
RETURNS TABLE (
    trace_id text, span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_unpack IS 'the spans in chunks, as rows';

-- It runs nothing, but may look at a temporary table.
CREATE FUNCTION gputrace_window(source text, since timestamptz, until timestamptz) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION gputrace_window IS 'a source for the spans that start from one time until before another';

CREATE FUNCTION gputrace_devices()
RETURNS TABLE (name text, kind text, driver text, memory bigint, usable boolean, problem text, executor text)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 2;
COMMENT ON FUNCTION gputrace_devices IS 'the devices that the engine sees, and why any is not usable';

CREATE FUNCTION gputrace_last_run()
RETURNS TABLE (
    executor text, device text, span_count bigint, passes bigint, chunks_uploaded bigint, chunks_resident bigint,
    read_ms float8, engine_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 1;
COMMENT ON FUNCTION gputrace_last_run IS 'how this connection''s last analysis ran';

CREATE FUNCTION gputrace_status()
RETURNS TABLE (
    engine_pid integer, host_memory bigint, host_memory_limit bigint, device_memory bigint,
    device_memory_limit bigint, resident_chunks bigint, resident_bytes bigint, cache_hits bigint,
    cache_misses bigint, cache_evictions bigint, jobs bigint, connections bigint, restarts bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 1;
COMMENT ON FUNCTION gputrace_status IS 'the engine''s process, memory and cache';

CREATE FUNCTION gputrace_jobs()
RETURNS TABLE (
    pid integer, datid oid, usesysid oid, kind text, executor text, phase text, spans_read bigint,
    spans_done bigint, passes bigint, elapsed_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION gputrace_jobs IS 'the analyses that are running, and how far each has come';

CREATE FUNCTION gputrace_own_time(spans text)
RETURNS TABLE (
    trace_id text, span_id text, parent_span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_own_time IS 'the spans, each with the time that it answers for itself as its duration';

-- Were it named gputrace_profile, PostgreSQL would read gputrace_profile('spans') as a cast.
CREATE TYPE gputrace_group_profile;
CREATE FUNCTION gputrace_internal.profile_in(cstring) RETURNS gputrace_group_profile
AS 'MODULE_PATHNAME', 'gputrace_group_profile_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.profile_out(gputrace_group_profile) RETURNS cstring
AS 'MODULE_PATHNAME', 'gputrace_bytes_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.profile_recv(internal) RETURNS gputrace_group_profile
AS 'MODULE_PATHNAME', 'gputrace_group_profile_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION gputrace_internal.profile_send(gputrace_group_profile) RETURNS bytea
AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE gputrace_group_profile (
    INPUT = gputrace_internal.profile_in, OUTPUT = gputrace_internal.profile_out,
    RECEIVE = gputrace_internal.profile_recv, SEND = gputrace_internal.profile_send,
    STORAGE = extended
);
COMMENT ON TYPE gputrace_group_profile IS 'all that gputrace_regressions needs of one group, in a form that pools';

CREATE FUNCTION gputrace_profile(source text, measure text DEFAULT 'auto')
RETURNS TABLE (service text, operation text, profile gputrace_group_profile)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_profile IS 'a profile for each group of some spans, or pooled from other profiles';

CREATE FUNCTION gputrace_profile_summary(profile gputrace_group_profile)
RETURNS TABLE (
    measure text, span_count bigint, invalid_count bigint, error_count bigint, orphan_count bigint,
    mean double precision, sketch gputrace_sketch, slowest_trace_id text, failed_trace_id text)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION gputrace_profile_summary IS 'what a profile holds';

CREATE FUNCTION gputrace_regressions(
    current text, baseline text, drift double precision DEFAULT 0.05, threshold double precision DEFAULT 5,
    noise_floor double precision DEFAULT NULL, measure text DEFAULT 'auto')
RETURNS TABLE (
    service text, operation text, verdict text, is_regression boolean, cost double precision,
    service_cost double precision, measure text, current_count bigint, baseline_count bigint,
    current_mean double precision, baseline_mean double precision,
    current_p50 double precision, baseline_p50 double precision,
    current_p95 double precision, baseline_p95 double precision,
    current_error_rate double precision, baseline_error_rate double precision,
    z_slow double precision, z_tail double precision, z_error double precision,
    added_per_call double precision, added_total double precision, example_trace_id text, explanation text)
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gputrace_regressions IS 'a verdict for each group, most costly first';


-- Scheduled reports: what is stored, and who may see it.
--
-- No function here is SECURITY DEFINER. Every role may use these tables, and row security keeps it to its own
-- reports. Keys may be too long for an index, and are joined as ARRAY[service, operation], in which NULL meets NULL.

-- Views, policies and SQL bodies bind their names now, and others may be able to create objects in the extension's
-- schema. So it is off the path until the reports' last file.
SET LOCAL search_path = pg_catalog, pg_temp;

CREATE FUNCTION gputrace_internal.caller() RETURNS regrole
LANGUAGE sql STABLE PARALLEL SAFE
RETURN quote_ident(current_user)::regrole;

-- The intervals hold seconds alone, so that adding one means the same in every time zone.
CREATE TABLE gputrace_internal.reports (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A regrole follows a renamed role, and is dumped as its name.
    owner regrole NOT NULL DEFAULT gputrace_internal.caller(),
    name text NOT NULL,
    source text NOT NULL,
    schemas name[] NOT NULL,
    time_zone text NOT NULL,
    window_length interval NOT NULL,
    delay interval NOT NULL,
    baseline text NOT NULL,
    baseline_length interval,
    retention interval NOT NULL,
    first_window timestamptz NOT NULL,
    schedule text,
    drift double precision NOT NULL,
    threshold double precision NOT NULL,
    noise_floor double precision,
    measure text NOT NULL,
    cluster text, -- whose shards hold the source, if this server does not
    findings_window timestamptz, -- the latest window that has had its say on the findings
    UNIQUE (owner, name)
);

CREATE TABLE gputrace_internal.runs (
    report_id bigint NOT NULL,
    window_start timestamptz NOT NULL,
    status text NOT NULL,
    span_count bigint,
    group_count bigint,
    regression_count bigint,
    cost double precision,
    error text,
    failures integer NOT NULL DEFAULT 0, -- in a row
    started_at timestamptz NOT NULL,
    finished_at timestamptz NOT NULL,
    PRIMARY KEY (report_id, window_start)
);

CREATE TABLE gputrace_internal.profiles (
    report_id bigint NOT NULL,
    window_start timestamptz NOT NULL,
    in_baseline boolean NOT NULL DEFAULT true,
    service text,
    operation text,
    profile @extschema@.gputrace_group_profile NOT NULL
);
CREATE INDEX ON gputrace_internal.profiles (report_id, window_start);

-- One pooled profile a group: a pinned baseline, or else that of the window that was run last.
CREATE TABLE gputrace_internal.baselines (
    report_id bigint NOT NULL,
    service text,
    operation text,
    profile @extschema@.gputrace_group_profile NOT NULL
);
CREATE INDEX ON gputrace_internal.baselines (report_id);

CREATE TABLE gputrace_internal.findings (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    report_id bigint NOT NULL,
    service text,
    operation text,
    first_window timestamptz NOT NULL,
    last_window timestamptz NOT NULL, -- the latest in which it was regressed, which the next four describe
    verdict text NOT NULL,
    cost double precision NOT NULL,
    example_trace_id text,
    explanation text NOT NULL,
    resolved_window timestamptz,
    resolution text,
    muted_until timestamptz,
    -- The baseline that it opened against; once it is accepted, the new level.
    baseline @extschema@.gputrace_group_profile
);
CREATE INDEX ON gputrace_internal.findings (report_id);

-- From service on, the rows of gputrace_regressions that say something.
CREATE TABLE gputrace_internal.results (
    report_id bigint NOT NULL,
    window_start timestamptz NOT NULL,
    finding_id bigint,
    baseline_profile @extschema@.gputrace_group_profile,
    service text,
    operation text,
    verdict text NOT NULL,
    is_regression boolean NOT NULL,
    cost double precision,
    service_cost double precision,
    measure text,
    current_count bigint,
    baseline_count bigint,
    current_mean double precision,
    baseline_mean double precision,
    current_p50 double precision,
    baseline_p50 double precision,
    current_p95 double precision,
    baseline_p95 double precision,
    current_error_rate double precision,
    baseline_error_rate double precision,
    z_slow double precision,
    z_tail double precision,
    z_error double precision,
    added_per_call double precision,
    added_total double precision,
    example_trace_id text,
    explanation text
);
CREATE INDEX ON gputrace_internal.results (report_id, window_start);

-- Foreign keys would do this, but a parallel pg_restore fills an extension's tables in any order and would lose rows
-- to them. It is done before the deletion, while row security still shows a report's parts.
CREATE FUNCTION gputrace_internal.delete_parts() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_TABLE_NAME = 'reports' THEN
        DELETE FROM gputrace_internal.runs WHERE report_id = OLD.id;
        DELETE FROM gputrace_internal.baselines WHERE report_id = OLD.id;
        DELETE FROM gputrace_internal.findings WHERE report_id = OLD.id;
    ELSE
        DELETE FROM gputrace_internal.profiles WHERE report_id = OLD.report_id AND window_start = OLD.window_start;
        DELETE FROM gputrace_internal.results WHERE report_id = OLD.report_id AND window_start = OLD.window_start;
    END IF;
    RETURN OLD;
END $$;

CREATE TRIGGER delete_parts BEFORE DELETE ON gputrace_internal.reports
FOR EACH ROW EXECUTE FUNCTION gputrace_internal.delete_parts();
CREATE TRIGGER delete_parts BEFORE DELETE ON gputrace_internal.runs
FOR EACH ROW EXECUTE FUNCTION gputrace_internal.delete_parts();

ALTER TABLE gputrace_internal.reports ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON gputrace_internal.reports USING (owner = gputrace_internal.caller());

-- No role may choose an id: it could take the one that another role is about to draw.
GRANT SELECT, DELETE,
    INSERT (name, source, schemas, time_zone, window_length, delay, baseline, baseline_length, retention,
            first_window, drift, threshold, noise_floor, measure, cluster),
    UPDATE (source, schemas, delay, retention, schedule, drift, threshold, noise_floor, measure, findings_window)
    ON gputrace_internal.reports TO PUBLIC;
GRANT SELECT, DELETE,
    INSERT (report_id, service, operation, first_window, last_window, verdict, cost, example_trace_id, explanation,
            baseline),
    UPDATE (last_window, verdict, cost, example_trace_id, explanation, resolved_window, resolution, muted_until,
            baseline)
    ON gputrace_internal.findings TO PUBLIC;
GRANT SELECT, INSERT, UPDATE, DELETE
    ON gputrace_internal.runs, gputrace_internal.profiles, gputrace_internal.baselines, gputrace_internal.results
    TO PUBLIC;
GRANT SELECT ON gputrace_internal.reports_id_seq, gputrace_internal.findings_id_seq TO PUBLIC; -- for pg_dump

DO $$
DECLARE
    -- A dropped owner would be dumped as a number, which in another cluster is somebody else's.
    has_owner CONSTANT text := 'WHERE owner IN (SELECT oid FROM pg_catalog.pg_roles)';
    part text;
BEGIN
    PERFORM pg_extension_config_dump('gputrace_internal.reports', has_owner);
    PERFORM pg_extension_config_dump('gputrace_internal.reports_id_seq', '');
    PERFORM pg_extension_config_dump('gputrace_internal.findings_id_seq', '');

    FOREACH part IN ARRAY '{runs, profiles, baselines, findings, results}'::text[] LOOP
        part := 'gputrace_internal.' || part;
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', part);
        EXECUTE format('CREATE POLICY own ON %s USING (report_id IN (SELECT id FROM gputrace_internal.reports))', part);
        PERFORM pg_extension_config_dump(
            part::regclass, format('WHERE report_id IN (SELECT id FROM gputrace_internal.reports %s)', has_owner));
    END LOOP;
END $$;

-- Scheduled reports: what users read. Each view shows what its caller may see.

CREATE VIEW @extschema@.gputrace_reports WITH (security_invoker) AS
SELECT r.owner, r.name, r.source, r.schemas, r.time_zone, justify_hours(r.window_length) AS window_length,
       justify_hours(r.delay) AS delay, r.baseline, justify_hours(r.baseline_length) AS baseline_length,
       justify_hours(r.retention) AS retention, r.first_window, r.schedule, r.drift, r.threshold, r.noise_floor,
       r.measure,
       greatest(r.first_window,
                (SELECT max(u.window_start) + r.window_length FROM gputrace_internal.runs u
                 WHERE u.report_id = r.id AND u.started_at >= u.window_start + r.window_length + r.delay))
           + r.window_length + r.delay AS next_due,
       r.cluster
FROM gputrace_internal.reports r;

CREATE VIEW @extschema@.gputrace_report_runs WITH (security_invoker) AS
SELECT r.owner, r.name AS report, u.window_start, u.window_start + r.window_length AS window_end, u.status,
       u.span_count, u.group_count, u.regression_count, u.cost, u.error, u.started_at, u.finished_at
FROM gputrace_internal.reports r
JOIN gputrace_internal.runs u ON u.report_id = r.id;

CREATE VIEW @extschema@.gputrace_report_findings WITH (security_invoker) AS
SELECT r.owner, r.name AS report, f.id, f.service, f.operation,
       CASE WHEN f.resolved_window IS NOT NULL THEN 'resolved'
            WHEN f.first_window = r.findings_window THEN 'new'
            ELSE 'ongoing' END AS state,
       f.verdict, f.cost, f.example_trace_id, f.explanation, f.first_window, f.last_window, f.resolved_window,
       f.resolution, coalesce(f.muted_until > statement_timestamp(), false) AS is_muted, f.muted_until
FROM gputrace_internal.reports r
JOIN gputrace_internal.findings f ON f.report_id = r.id;

CREATE VIEW @extschema@.gputrace_report_results WITH (security_invoker) AS
SELECT r.owner, r.name AS report, g.window_start, g.finding_id, g.service, g.operation, g.verdict, g.is_regression,
       g.cost, g.service_cost, g.measure, g.current_count, g.baseline_count, g.current_mean, g.baseline_mean,
       g.current_p50, g.baseline_p50, g.current_p95, g.baseline_p95, g.current_error_rate, g.baseline_error_rate,
       g.z_slow, g.z_tail, g.z_error, g.added_per_call, g.added_total, g.example_trace_id, g.explanation,
       g.baseline_profile
FROM gputrace_internal.reports r
JOIN gputrace_internal.results g ON g.report_id = r.id;

CREATE VIEW @extschema@.gputrace_report_profiles WITH (security_invoker) AS
SELECT r.owner, r.name AS report, p.window_start, p.in_baseline, p.service, p.operation, p.profile
FROM gputrace_internal.reports r
JOIN gputrace_internal.profiles p ON p.report_id = r.id;

GRANT SELECT ON @extschema@.gputrace_reports, @extschema@.gputrace_report_runs, @extschema@.gputrace_report_findings,
    @extschema@.gputrace_report_results, @extschema@.gputrace_report_profiles TO PUBLIC;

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

-- Scheduled reports: what a window is compared with.
--
-- Functions that join groups, here and in the next files, turn nested loops off: the rows were written a moment ago,
-- so the planner expects one. The cost that this adds to a plan would in turn set off the JIT.

-- Fills "baselines" for a window.
CREATE FUNCTION gputrace_internal.pool_baseline(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET jit = off AS $$
DECLARE
    earliest timestamptz;
    latest timestamptz;
BEGIN
    SELECT min(w), max(w) INTO earliest, latest FROM gputrace_internal.baseline_windows(report, start) w;
    DELETE FROM gputrace_internal.baselines b WHERE b.report_id = report.id;

    -- A long regression leaves its group no windows, so the finding's own baseline stands in. A trailing one would
    -- dwindle first, and so gives way for as long as the finding is open.
    INSERT INTO gputrace_internal.baselines
    SELECT DISTINCT ON (service, operation) report.id, service, operation, profile
    FROM (SELECT p.*, 2 AS choice, NULL::timestamptz AS opened
          FROM @extschema@.gputrace_profile(
              gputrace_internal.stored_profiles(report.id, earliest, latest) || ' AND in_baseline', 'auto'::text) p
          UNION ALL
          SELECT f.service, f.operation, f.baseline,
                 CASE WHEN report.baseline = 'trailing' AND coalesce(f.resolved_window >= start, true) THEN 1 ELSE 3 END,
                 f.first_window
          FROM gputrace_internal.findings f
          WHERE f.report_id = report.id AND f.first_window <= start AND coalesce(f.resolved_window >= earliest, true)
            AND f.baseline IS NOT NULL) candidates
    ORDER BY service, operation, choice, opened DESC;
END $$;

-- Keeps later baselines clear of a window's regressed groups, and of levels that the user has since left behind.
CREATE FUNCTION gputrace_internal.withhold_from_baseline(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE sql SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    UPDATE gputrace_internal.profiles p SET in_baseline = false
    WHERE p.report_id = report.id AND p.window_start = start AND ARRAY[p.service, p.operation] IN (
        SELECT ARRAY[g.service, g.operation] FROM gputrace_internal.results g
        WHERE g.report_id = report.id AND g.window_start = start AND (g.is_regression OR g.verdict = 'lost spans')
        UNION ALL
        SELECT ARRAY[f.service, f.operation] FROM gputrace_internal.findings f
        WHERE f.report_id = report.id
          AND CASE f.resolution WHEN 'accepted' THEN start < f.last_window
                                ELSE tstzrange(f.first_window, f.resolved_window) @> start END);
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
    UPDATE gputrace_internal.profiles p SET in_baseline = p.window_start >= finding.last_window
    WHERE p.report_id = report.id AND ARRAY[p.service, p.operation] = key;

    UPDATE gputrace_internal.findings f SET baseline = CASE WHEN f.id = finding.id THEN level END
    WHERE f.report_id = report.id AND ARRAY[f.service, f.operation] = key;

    DELETE FROM gputrace_internal.baselines b WHERE b.report_id = report.id AND ARRAY[b.service, b.operation] = key;
    INSERT INTO gputrace_internal.baselines
    SELECT report.id, finding.service, finding.operation, level WHERE level IS NOT NULL;
END $$;

-- Scheduled reports: findings, from opening to resolving.

-- Any role can listen, so the payload is the id alone.
CREATE FUNCTION gputrace_internal.announce_finding() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT coalesce(NEW.muted_until > statement_timestamp(), false) THEN
        PERFORM pg_notify('gputrace_finding', NEW.id::text);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER announce AFTER UPDATE ON gputrace_internal.findings
FOR EACH ROW WHEN (OLD.resolved_window IS DISTINCT FROM NEW.resolved_window)
EXECUTE FUNCTION gputrace_internal.announce_finding();

-- Why a group's result ends its finding, or NULL if it does not. A lack of evidence ends nothing; nor does slipping
-- just under the threshold, or a borderline regression would open and resolve by turns.
CREATE FUNCTION gputrace_internal.resolution_by(result gputrace_internal.results, threshold double precision) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN result.verdict = 'gone' THEN 'gone'
    WHEN numrange(threshold::numeric / 2, threshold::numeric) @> greatest(result.z_slow, result.z_tail, result.z_error)::numeric
        THEN NULL
    WHEN result.verdict IN ('unchanged', 'faster') THEN 'recovered'
    -- A rare operation never has enough spans, so it is enough that they look like the baseline's.
    WHEN result.verdict = 'too few' AND result.current_p50 <= result.baseline_p95
         AND result.current_error_rate <= result.baseline_error_rate THEN 'recovered'
END;

-- Brings the findings up to date with a window's results. Running the window again revises what it did before.
CREATE FUNCTION gputrace_internal.update_findings(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET jit = off AS $$
BEGIN
    UPDATE gputrace_internal.findings f
    SET last_window = start, verdict = g.verdict, cost = g.cost, example_trace_id = g.example_trace_id,
        explanation = g.explanation, resolved_window = NULL, resolution = NULL
    FROM gputrace_internal.results g
    WHERE g.report_id = report.id AND g.window_start = start AND g.is_regression
      AND f.report_id = report.id AND f.id = g.finding_id AND f.resolution IS DISTINCT FROM 'accepted';

    UPDATE gputrace_internal.findings f
    SET resolved_window = start, resolution = gputrace_internal.resolution_by(g, report.threshold)
    FROM gputrace_internal.results g
    WHERE g.report_id = report.id AND g.window_start = start
      AND gputrace_internal.resolution_by(g, report.threshold) IS NOT NULL
      AND f.report_id = report.id AND f.id = g.finding_id AND f.resolved_window IS NULL;

    WITH opened AS (
        INSERT INTO gputrace_internal.findings (report_id, service, operation, first_window, last_window, verdict, cost,
                                                example_trace_id, explanation, baseline)
        SELECT report.id, g.service, g.operation, start, start, g.verdict, g.cost, g.example_trace_id, g.explanation,
               g.baseline_profile
        FROM gputrace_internal.results g
        WHERE g.report_id = report.id AND g.window_start = start AND g.is_regression AND g.finding_id IS NULL
        ORDER BY g.cost DESC, g.service, g.operation
        -- Not by a trigger, which would fire for every finding in a restored dump.
        RETURNING id, service, operation, pg_notify('gputrace_finding', id::text))
    UPDATE gputrace_internal.results g SET finding_id = o.id
    FROM opened o
    WHERE g.report_id = report.id AND g.window_start = start AND ARRAY[g.service, g.operation] = ARRAY[o.service, o.operation];

    UPDATE gputrace_internal.reports r SET findings_window = start WHERE r.id = report.id;
END $$;

-- Locks the report of one of the caller's findings, and returns it.
CREATE FUNCTION gputrace_internal.lock_report_of(finding_id bigint) RETURNS gputrace_internal.reports
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    report gputrace_internal.reports;
BEGIN
    SELECT r.* INTO report
    FROM gputrace_internal.reports r JOIN gputrace_internal.findings f ON f.report_id = r.id
    WHERE f.id = finding_id AND r.owner = gputrace_internal.caller()
    FOR UPDATE OF r;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" has no finding %s', current_user, coalesce(finding_id::text, 'NULL')),
            HINT = 'The view gputrace_report_findings lists them.';
    END IF;
    RETURN report;
END $$;

CREATE FUNCTION @extschema@.gputrace_mute_finding(id bigint, until timestamptz DEFAULT 'infinity') RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT gputrace_internal.lock_report_of(id);
    UPDATE gputrace_internal.findings f SET muted_until = until WHERE f.id = gputrace_mute_finding.id;
END;

CREATE FUNCTION @extschema@.gputrace_accept_finding(id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    report CONSTANT gputrace_internal.reports := gputrace_internal.lock_report_of(id);
    finding gputrace_internal.findings;
BEGIN
    UPDATE gputrace_internal.findings f SET resolved_window = report.findings_window, resolution = 'accepted'
    WHERE f.id = gputrace_accept_finding.id AND f.resolved_window IS NULL
    RETURNING f.* INTO finding;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('finding %s is already resolved', id);
    END IF;
    PERFORM gputrace_internal.adopt_level(report, finding);
END $$;

COMMENT ON FUNCTION @extschema@.gputrace_mute_finding(bigint, timestamptz) IS 'keeps a finding quiet, or with NULL ends that';
COMMENT ON FUNCTION @extschema@.gputrace_accept_finding(bigint) IS 'resolves a finding, and makes its level the baseline';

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

-- Stores the verdicts that say something, and returns the window's status as far as they tell it.
CREATE FUNCTION gputrace_internal.store_results(report gputrace_internal.reports, start timestamptz) RETURNS text
LANGUAGE sql SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    WITH verdicts AS (
        SELECT * FROM @extschema@.gputrace_regressions(
            gputrace_internal.stored_profiles(report.id, start, start), gputrace_internal.stored_baseline(report.id),
            report.drift, report.threshold, report.noise_floor, 'auto'::text)
    ), outcome AS (
        SELECT CASE WHEN coalesce(sum(current_count), 0) = 0 THEN 'no data'
                    WHEN NOT bool_or(current_count > 0 AND baseline_count > 0) THEN 'no baseline'
                    WHEN bool_or(is_regression) THEN 'regressed'
                    WHEN bool_or(verdict IN ('silent', 'lost spans')) THEN 'incomplete'
                    WHEN bool_or(verdict IN ('unchanged', 'faster')) THEN 'healthy'
                    ELSE 'too few' END AS status
        FROM verdicts
    ), stored AS (
        INSERT INTO gputrace_internal.results
        SELECT report.id, start, f.id, b.profile, v.*
        FROM verdicts v
        LEFT JOIN gputrace_internal.findings f
            ON f.report_id = report.id AND ARRAY[f.service, f.operation] = ARRAY[v.service, v.operation]
           AND tstzrange(f.first_window, f.resolved_window, '[]') @> start
        LEFT JOIN gputrace_internal.baselines b
            ON b.report_id = report.id AND ARRAY[b.service, b.operation] = ARRAY[v.service, v.operation]
           AND (v.is_regression OR f.id IS NOT NULL)
        WHERE f.id IS NOT NULL
           OR v.verdict NOT IN ('unchanged', 'too few') AND (SELECT status NOT IN ('no data', 'no baseline') FROM outcome)
    )
    SELECT status FROM outcome;
END;

CREATE FUNCTION gputrace_internal.judge_window(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    outcome text;
    read_at CONSTANT timestamptz := (SELECT u.started_at FROM gputrace_internal.runs u
                                     WHERE u.report_id = report.id AND u.window_start = start);
BEGIN
    IF report.baseline <> 'pinned' THEN
        PERFORM gputrace_internal.pool_baseline(report, start);
    END IF;
    outcome := gputrace_internal.store_results(report, start);

    -- Findings only move forward in time, and only on whole windows.
    IF coalesce(start >= report.findings_window, true) AND gputrace_internal.was_due(report, start, read_at) THEN
        PERFORM gputrace_internal.update_findings(report, start);
    END IF;
    IF outcome IN ('healthy', 'too few', 'incomplete') AND EXISTS (
        SELECT FROM gputrace_internal.findings f
        WHERE f.report_id = report.id AND tstzrange(f.first_window, f.resolved_window) @> start)
    THEN
        outcome := 'regressed';
    END IF;

    UPDATE gputrace_internal.runs u
    SET (status, regression_count, cost, finished_at) = (
        SELECT outcome, count(*), coalesce(sum(g.cost), 0), clock_timestamp()
        FROM gputrace_internal.results g WHERE g.report_id = report.id AND g.window_start = start AND g.is_regression)
    WHERE u.report_id = report.id AND u.window_start = start;
END $$;

-- What an earlier run stored of the window is kept.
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
    missing CONSTANT timestamptz[] := ARRAY(
        SELECT w FROM gputrace_internal.baseline_windows(report, start) w
        EXCEPT SELECT u.window_start FROM gputrace_internal.runs u WHERE u.report_id = report.id
        ORDER BY 1);
    step timestamptz;
    detail text;
BEGIN
    DELETE FROM gputrace_internal.runs u WHERE u.report_id = report.id AND u.window_start < start - report.retention;
    DELETE FROM gputrace_internal.findings f WHERE f.report_id = report.id AND f.resolved_window < start - report.retention;

    FOREACH step IN ARRAY missing || start LOOP
        BEGIN
            -- The step before may have settled the measure, or moved the findings.
            report := gputrace_internal.lock_report(report.name);
            PERFORM gputrace_internal.store_window(report, step);
            IF step = start THEN
                PERFORM gputrace_internal.judge_window(report, step);
            END IF;
            PERFORM gputrace_internal.withhold_from_baseline(report, step);
        EXCEPTION WHEN OTHERS OR query_canceled THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            PERFORM gputrace_internal.record_failure(report, start, began, concat_ws('. ', SQLERRM, nullif(detail, '')));
            RETURN SQLSTATE <> '57014';
        END;
    END LOOP;
    RETURN true;
END $$;

CREATE FUNCTION @extschema@.gputrace_run_report(name text, at timestamptz DEFAULT NULL)
RETURNS TABLE (window_start timestamptz, window_end timestamptz, status text, span_count bigint, group_count bigint,
               regression_count bigint, cost double precision, error text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    report CONSTANT gputrace_internal.reports := gputrace_internal.lock_report(name);
    starts timestamptz[];
    start timestamptz;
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
        RETURN QUERY
        SELECT start, start + report.window_length, u.status, u.span_count, u.group_count, u.regression_count, u.cost, u.error
        FROM gputrace_internal.runs u WHERE u.report_id = report.id AND u.window_start = start;
        EXIT WHEN NOT may_go_on;
    END LOOP;
END $$;

COMMENT ON FUNCTION @extschema@.gputrace_run_report(text, timestamptz) IS 'runs a report''s due windows, or any one';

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

-- Scheduled reports: creating, altering and dropping one.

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
    nothing CONSTANT text := gputrace_internal.stored_baseline(0);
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
    PERFORM FROM @extschema@.gputrace_regressions(nothing, nothing, report.drift, report.threshold, report.noise_floor,
                                                  report.measure);
    PERFORM FROM gputrace_internal.read_source(
        report, report.source, tstzrange(report.first_window, report.first_window + interval '1 microsecond'));
END $$;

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
    DELETE FROM gputrace_internal.reports r WHERE r.id = report.id;
END $$;

COMMENT ON FUNCTION @extschema@.gputrace_create_report IS 'defines a report that looks for regressions in each window of time';
COMMENT ON FUNCTION @extschema@.gputrace_alter_report IS 'changes a report, and keeps its history';
COMMENT ON FUNCTION @extschema@.gputrace_drop_report IS 'removes a report, its history and its job';

SET LOCAL search_path = @extschema@, pg_temp;
