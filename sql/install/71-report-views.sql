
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
       f.resolution, coalesce(f.muted_until > statement_timestamp(), false) AS is_muted, f.muted_until,
       f.whereabouts, f.places, f.began, f.example_trace
FROM gputrace_internal.reports r
JOIN gputrace_internal.findings f ON f.report_id = r.id;

CREATE VIEW @extschema@.gputrace_report_results WITH (security_invoker) AS
SELECT r.owner, r.name AS report, g.window_start, g.finding_id, g.service, g.operation, g.verdict, g.is_regression,
       g.cost, g.service_cost, g.measure, g.current_count, g.baseline_count, g.current_mean, g.baseline_mean,
       g.current_p50, g.baseline_p50, g.current_p95, g.baseline_p95, g.current_error_rate, g.baseline_error_rate,
       g.z_slow, g.z_tail, g.z_error, g.added_per_call, g.added_total, g.example_trace_id, g.explanation,
       g.baseline_profile, g.whereabouts, g.places, g.began, g.example_trace, g.missing_clues
FROM gputrace_internal.reports r
JOIN gputrace_internal.results g ON g.report_id = r.id;

CREATE VIEW @extschema@.gputrace_report_profiles WITH (security_invoker) AS
SELECT r.owner, r.name AS report, p.window_start, p.in_baseline, p.service, p.operation, p.profile
FROM gputrace_internal.reports r
JOIN gputrace_internal.profiles p ON p.report_id = r.id;
