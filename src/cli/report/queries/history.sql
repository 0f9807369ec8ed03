-- The groups $4 of report $1, in each window from $2 to $3.
SELECT service, operation, extract(epoch FROM window_start) AS moment, to_char(window_start, 'YYYY-MM-DD HH24:MI') AS label,
       @.gputrace_percentile(sketch, 0.5::float8) AS p50, @.gputrace_percentile(sketch, 0.95::float8) AS p95,
       error_count::float8 / span_count AS error_rate
FROM (SELECT * FROM @.gputrace_report_profiles
      WHERE owner = quote_ident(current_user)::regrole AND report = $1::text AND window_start BETWEEN $2 AND $3
        AND ARRAY[service, operation] IN (SELECT ARRAY[key ->> 'service', key ->> 'operation'] FROM jsonb_array_elements($4) key)
      OFFSET 0) p, @.gputrace_profile_summary(profile)
WHERE span_count > 0
ORDER BY window_start
