-- The profiles of the source $1 by measure $2, as a query that holds them as constants. That is a source which needs
-- no table, so a standby will do. It is NULL if it would be too long to send to and fro.
WITH profiles AS MATERIALIZED (SELECT * FROM @.gputrace_profile($1::text, $2::text)),
totals AS MATERIALIZED (
    SELECT min(measure) AS measure, sum(orphan_count) AS orphans,
           sum(pg_column_size(profile) + pg_column_size(ROW(service, operation))) AS bytes
    FROM profiles, @.gputrace_profile_summary(profile)),
constants AS MATERIALIZED (
    SELECT format('SELECT * FROM unnest(%L::text[], %L::text[], %L::%s) p (service, operation, profile)',
                  array_agg(service), array_agg(operation), array_agg(profile), pg_typeof(array_agg(profile))) AS source
    FROM profiles WHERE (SELECT bytes < 64e6 FROM totals) HAVING count(*) > 0)
SELECT source, measure,
       CASE WHEN $2 <> 'auto' OR measure = 'duration' OR orphans > 0 THEN true
            WHEN source IS NOT NULL THEN EXISTS (SELECT FROM @.gputrace_calls(source, source)) END AS is_measure_sure
FROM totals LEFT JOIN constants ON true
