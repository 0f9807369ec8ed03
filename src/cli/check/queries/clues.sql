-- The kinds of clue $5 to the regressions $3, from the sources $1 and $2. $4 is NULL, or the source of the usual own times.
SELECT * FROM gputrace_internal.clues(
    jsonb_build_object('current', jsonb_build_object('source', $1::text), 'baseline', jsonb_build_object('source', $2::text),
                       'regressions', $3::jsonb, 'usual', $4::text,
                       'path', current_setting('search_path'), 'time_zone', current_setting('timezone')),
    $5::text[])
