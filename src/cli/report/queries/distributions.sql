-- The percentiles of the groups $3 of report $1, in window $2 and in its baseline.
SELECT g.service, g.operation,
       string_agg(@.gputrace_percentile(now.sketch, fraction)::text, ' ') AS current,
       string_agg(@.gputrace_percentile(before.sketch, fraction)::text, ' ') AS baseline
FROM @.gputrace_report_results g
JOIN @.gputrace_report_profiles p USING (owner, report, window_start),
     @.gputrace_profile_summary(p.profile) now, @.gputrace_profile_summary(g.baseline_profile) before,
     generate_series(1, 200) n, LATERAL (SELECT (n - 0.5)::float8 / 200) f (fraction)
WHERE owner = quote_ident(current_user)::regrole AND report = $1::text AND window_start = $2
  AND ARRAY[p.service, p.operation] = ARRAY[g.service, g.operation]
  AND ARRAY[g.service, g.operation] IN (SELECT ARRAY[key ->> 'service', key ->> 'operation'] FROM jsonb_array_elements($3) key)
GROUP BY g.service, g.operation
