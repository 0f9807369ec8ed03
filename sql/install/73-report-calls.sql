
-- Scheduled reports: the entry points and the calls that go with a window's results.

-- The rows of gputrace_entry_points that are worse. Its columns start at "service".
CREATE TABLE gputrace_internal.entry_points (
    report_id bigint NOT NULL,
    window_start timestamptz NOT NULL,
    service text,
    operation text,
    verdict text NOT NULL,
    is_worse boolean NOT NULL,
    current_count bigint,
    baseline_count bigint,
    current_mean double precision,
    baseline_mean double precision,
    current_error_rate double precision,
    baseline_error_rate double precision,
    z_slow double precision,
    z_error double precision,
    findings jsonb,
    explanation text
);

-- The rows of gputrace_calls whose caller has a result. Its columns start at "service".
CREATE TABLE gputrace_internal.calls (
    report_id bigint NOT NULL,
    window_start timestamptz NOT NULL,
    service text,
    operation text,
    callee_service text,
    callee_operation text,
    current_calls double precision,
    baseline_calls double precision,
    current_mean double precision,
    baseline_mean double precision,
    added_per_call double precision,
    verdict text,
    is_regression boolean
);

DO $$
DECLARE
    part text;
BEGIN
    FOREACH part IN ARRAY '{gputrace_internal.entry_points, gputrace_internal.calls}'::text[] LOOP
        EXECUTE format('CREATE INDEX ON %s (report_id, window_start)', part);
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', part);
        EXECUTE format('CREATE POLICY own ON %s USING (report_id IN (SELECT id FROM gputrace_internal.reports))', part);
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO PUBLIC', part);
        PERFORM pg_extension_config_dump(part::regclass,
            'WHERE report_id IN (SELECT id FROM gputrace_internal.reports WHERE owner IN (SELECT oid FROM pg_catalog.pg_roles))');
    END LOOP;
END $$;

CREATE VIEW @extschema@.gputrace_report_entry_points WITH (security_invoker) AS
SELECT r.owner, r.name AS report, e.window_start, e.service, e.operation, e.verdict, e.is_worse, e.current_count,
       e.baseline_count, e.current_mean, e.baseline_mean, e.current_error_rate, e.baseline_error_rate, e.z_slow, e.z_error,
       e.findings, e.explanation
FROM gputrace_internal.reports r
JOIN gputrace_internal.entry_points e ON e.report_id = r.id;

CREATE VIEW @extschema@.gputrace_report_calls WITH (security_invoker) AS
SELECT r.owner, r.name AS report, c.window_start, c.service, c.operation, c.callee_service, c.callee_operation,
       c.current_calls, c.baseline_calls, c.current_mean, c.baseline_mean, c.added_per_call, c.verdict, c.is_regression
FROM gputrace_internal.reports r
JOIN gputrace_internal.calls c ON c.report_id = r.id;

GRANT SELECT ON @extschema@.gputrace_report_entry_points, @extschema@.gputrace_report_calls TO PUBLIC;

-- Stores the calls of a window's results that have spans on both sides. Without such a result it compares nothing.
CREATE FUNCTION gputrace_internal.store_calls(report gputrace_internal.reports, start timestamptz) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    WITH callers AS (
        SELECT ARRAY[g.service, g.operation] AS key FROM gputrace_internal.results g
        WHERE g.report_id = report.id AND g.window_start = start AND g.current_count > 0 AND g.baseline_count > 0
    )
    INSERT INTO gputrace_internal.calls
    SELECT report.id, start, c.*
    FROM @extschema@.gputrace_calls(
        gputrace_internal.stored_profiles(report.id, start, start), gputrace_internal.stored_baseline(report, start),
        report.drift, report.threshold, report.noise_floor, 'auto'::text) c
    WHERE EXISTS (SELECT FROM callers) AND ARRAY[c.service, c.operation] IN (SELECT key FROM callers);
END;
