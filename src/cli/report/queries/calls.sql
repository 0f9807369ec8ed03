-- The calls of the results of report $1 for window $2.
SELECT service, operation, callee_service, callee_operation, current_calls, baseline_calls, current_mean, baseline_mean,
       added_per_call, verdict, is_regression
FROM @.gputrace_report_calls
WHERE owner = quote_ident(current_user)::regrole AND report = $1::text AND window_start = $2
ORDER BY added_per_call DESC NULLS LAST, callee_service COLLATE "C", callee_operation COLLATE "C"
