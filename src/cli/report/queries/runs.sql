-- The runs of report $1, from window $2 to $3.
SELECT extract(epoch FROM window_start) AS moment, extract(epoch FROM window_end - window_start) AS length,
       to_char(window_start, 'YYYY-MM-DD HH24:MI') AS label, status, cost
FROM @.gputrace_report_runs
WHERE owner = quote_ident(current_user)::regrole AND report = $1::text AND window_start BETWEEN $2 AND $3
  AND status <> 'baseline'
ORDER BY window_start
