-- The entry points that were worse in window $2 of report $1. First come those whose callers lose most, at the 100 ms
-- that a finding's cost charges for an error.
SELECT service, operation, verdict, is_worse, current_count, baseline_count, current_mean, baseline_mean,
       current_error_rate, baseline_error_rate, z_slow, z_error, findings, explanation
FROM @.gputrace_report_entry_points
WHERE owner = quote_ident(current_user)::regrole AND report = $1::text AND window_start = $2
ORDER BY current_count * (greatest(current_mean - baseline_mean, 0) + 100 * greatest(current_error_rate - baseline_error_rate, 0)) DESC,
         service COLLATE "C", operation COLLATE "C"
