
-- Scheduled reports: what is stored, and who may see it.
--
-- No function here is SECURITY DEFINER. Every role may use these tables, and row security keeps it to its own
-- reports. A group is one operation of one service. Those names may be NULL or too long for an index, so groups are
-- hash-joined on ARRAY[service, operation], in which NULL equals NULL.
--
-- A call that catches up runs hundreds of windows in one transaction, and PostgreSQL cannot clear away the old
-- versions of rows until that ends. To keep each window as cheap as the first:
--   * A window writes only rows that carry its own window_start. Other rows are brought up to date once, at the end.
--   * Functions set enable_seqscan = off, since a plan made while a table was small would be kept as it grows.
--   * Functions that join groups set enable_nestloop = off, since the planner expects one of the fresh rows.
--   * They also set jit = off, since the penalty that those settings add to a plan's cost would start the JIT.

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
    findings_window timestamptz, -- the latest window whose results have been applied to the findings
    UNIQUE (owner, name)
);

-- A row for each window that was run, or only read for the baseline of a later one.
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

-- A row for each window and group. If in_baseline is false it is "withheld": later baselines leave it out.
CREATE TABLE gputrace_internal.profiles (
    report_id bigint NOT NULL,
    window_start timestamptz NOT NULL,
    in_baseline boolean NOT NULL DEFAULT true,
    service text,
    operation text,
    profile @extschema@.gputrace_group_profile NOT NULL
);
CREATE INDEX ON gputrace_internal.profiles (report_id, window_start);

-- What a window is compared with: one profile for each group. A pinned baseline is kept, under the window_start
-- '-infinity'. Any other is here only while its window is being judged.
CREATE TABLE gputrace_internal.baselines (
    report_id bigint NOT NULL,
    service text,
    operation text,
    profile @extschema@.gputrace_group_profile NOT NULL,
    window_start timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX ON gputrace_internal.baselines (report_id, window_start);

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
    baseline @extschema@.gputrace_group_profile,
    judged_apart text[], -- this and the next are as in its first result
    former_operation text,
    whereabouts text, -- this and the next three are its clues: see keep_clues
    places jsonb,
    began timestamptz,
    example_trace jsonb,
    part jsonb -- as in the first of its results that has one
);
CREATE INDEX ON gputrace_internal.findings (report_id);

-- The rows of gputrace_regressions that are worth keeping: see store_results. Its columns run from "service" to
-- "explanation".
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
    explanation text,
    judged_apart text[], -- NULL unless the operation is a folded name: see 73-report-aliases.sql
    former_operation text, -- NULL unless it was judged against the baseline of its old name

    -- A regression's clues, which are taken from the spans while they are there.
    whereabouts text, -- the places, in words
    places jsonb, -- the rows of gputrace_explain
    began timestamptz,
    example_trace jsonb, -- span_count, and as "spans" the rows of gputrace_trace that are kept
    missing_clues text, -- why there are no more

    part jsonb -- NULL unless the verdict is that of a part of the group: see 74-report-parts.sql
);
CREATE INDEX ON gputrace_internal.results (report_id, window_start);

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
            baseline, judged_apart, former_operation),
    UPDATE (last_window, verdict, cost, example_trace_id, explanation, resolved_window, resolution, muted_until,
            baseline, whereabouts, places, began, example_trace, part)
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
