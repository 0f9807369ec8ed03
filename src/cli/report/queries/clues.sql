-- The clues to the regressions and open findings of report $1 in window $2, with example traces if $3. A finding has
-- what earlier windows showed.
SELECT coalesce(g.service, f.service) AS service, coalesce(g.operation, f.operation) AS operation,
       coalesce(g.places, f.places) AS places, coalesce(f.began, g.began) AS began,
       -- Unless the window before was judged, nothing says that it was well until then.
       coalesce(f.began, g.began) = coalesce(f.first_window, $2::timestamptz) AND NOT EXISTS (
           SELECT FROM @.gputrace_report_runs u
           WHERE u.owner = quote_ident(current_user)::regrole AND u.report = $1 AND u.window_end = coalesce(f.first_window, $2)
             AND u.status IN ('healthy', 'regressed', 'incomplete')) AS is_from_start,
       CASE WHEN NOT $3::boolean THEN NULL WHEN g.example_trace_id IS NULL THEN f.example_trace ELSE g.example_trace END AS example_trace,
       CASE WHEN f.places IS NULL OR g.missing_clues NOT LIKE 'Where %' THEN g.missing_clues END AS missing_clues
FROM (SELECT * FROM @.gputrace_report_results
      WHERE owner = quote_ident(current_user)::regrole AND report = $1::text AND window_start = $2::timestamptz
        AND (is_regression OR finding_id IS NOT NULL)) g
FULL JOIN (SELECT * FROM @.gputrace_report_findings
           WHERE owner = quote_ident(current_user)::regrole AND report = $1
             AND first_window <= $2 AND coalesce(resolved_window >= $2, true)) f ON f.id = g.finding_id
