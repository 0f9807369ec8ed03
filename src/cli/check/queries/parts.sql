-- The regressions in parts of groups, from the sources $1 and $2. $3 to $5 are NULL for their defaults.
SELECT * FROM gputrace_internal.search_parts(
    jsonb_build_object('current', jsonb_build_object('source', $1::text), 'baseline', jsonb_build_object('source', $2::text),
                       'drift', coalesce($3::float8, 0.05), 'threshold', coalesce($4::float8, 5), 'noise_floor', $5::float8,
                       'path', current_setting('search_path'), 'time_zone', current_setting('timezone')))
