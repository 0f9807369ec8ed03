-- The results of report $1 for window $2, with the findings as they stood then. An open one is listed even if the
-- run failed.
SELECT coalesce(g.service, f.service) COLLATE "C" AS service, coalesce(g.operation, f.operation) COLLATE "C" AS operation,
       coalesce(g.verdict, f.verdict) AS verdict, coalesce(g.is_regression, false) AS is_regression, g.cost,
       g.service_cost, g.measure, g.current_count, g.baseline_count, g.current_mean, g.baseline_mean, g.current_p50,
       g.baseline_p50, g.current_p95, g.baseline_p95, g.current_error_rate, g.baseline_error_rate, g.z_slow, g.z_tail,
       g.z_error, g.added_per_call, g.added_total, coalesce(g.example_trace_id, f.example_trace_id) AS example_trace_id,
       coalesce(g.explanation, f.explanation) AS explanation, f.id AS finding_id,
       CASE WHEN f.resolved_window = $2::timestamptz THEN 'resolved'
            WHEN f.first_window = $2 THEN 'new'
            WHEN f.id IS NOT NULL THEN 'ongoing' END AS state,
       CASE WHEN f.resolved_window = $2 THEN f.resolution END AS resolution, f.is_muted,
       to_json(f.first_window) #>> '{}' AS first_window,
       replace(to_char(f.first_window, 'YYYY-MM-DD HH24:MI:SS TZ'), ':00 ', ' ') AS since
FROM (SELECT * FROM @.gputrace_report_results
      WHERE owner = quote_ident(current_user)::regrole AND report = $1::text AND window_start = $2) g
FULL JOIN (SELECT * FROM @.gputrace_report_findings
           WHERE owner = quote_ident(current_user)::regrole AND report = $1
             AND first_window <= $2 AND coalesce(resolved_window >= $2, true)) f ON f.id = g.finding_id
ORDER BY cost DESC NULLS LAST, service, operation
