-- The percentiles of the groups $4 in the sources $1 and $2, by measure $3.
SELECT service, operation, string_agg(value, ' ') FILTER (WHERE is_current) AS current,
       string_agg(value, ' ') FILTER (WHERE NOT is_current) AS baseline
FROM (SELECT is_current, p.*
      FROM (VALUES (true, $1::text), (false, $2::text)) sides (is_current, source), @.gputrace_profile(source, $3::text) p
      WHERE ARRAY[service, operation] IN (SELECT ARRAY[key ->> 'service', key ->> 'operation'] FROM jsonb_array_elements($4) key)
      OFFSET 0) p,
     @.gputrace_profile_summary(profile), generate_series(1, 200) n,
     LATERAL (SELECT @.gputrace_percentile(sketch, (n - 0.5)::float8 / 200)::text) v (value)
GROUP BY service, operation
