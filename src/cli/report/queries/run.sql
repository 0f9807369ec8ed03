-- Report $1, with the run of the window that holds $2, or else its latest. The other queries, too, name the owner,
-- because a superuser sees every role's reports.
SELECT r.source, r.measure, r.threshold, u.status, u.span_count, u.group_count, u.error,
       CASE r.baseline
           WHEN 'trailing'
               THEN 'the' || replace(replace(substr(r.baseline_length::text, 2), 'min', 'minute'), 'sec', 'second') || ' before'
           WHEN 'last week' THEN 'the same time last week'
           ELSE r.baseline
       END AS baseline,
       to_json(u.window_start) #>> '{}' AS window_start, to_json(u.window_end) #>> '{}' AS window_end,
       replace(to_char(u.window_start, 'YYYY-MM-DD HH24:MI:SS "to" ') || to_char(u.window_end, 'YYYY-MM-DD HH24:MI:SS TZ'),
               ':00 ', ' ') AS period,
       to_json(u.window_start - 167.5 * r.window_length) #>> '{}' AS history_start, -- a week, if windows are hours
       CASE WHEN $2::timestamptz IS NULL AND now() > r.next_due + greatest(r.window_length, '10 minutes')
            THEN to_char(r.next_due, 'YYYY-MM-DD HH24:MI TZ') END AS overdue_since
FROM @.gputrace_reports r
LEFT JOIN (SELECT * FROM @.gputrace_report_runs
           WHERE owner = quote_ident(current_user)::regrole AND report = $1::text AND status <> 'baseline'
             AND coalesce($2 >= window_start AND $2 < window_end, true)
           ORDER BY window_start DESC LIMIT 1) u ON true
WHERE r.owner = quote_ident(current_user)::regrole AND r.name = $1
