-- What a Document needs of "clues", which has the columns of gputrace_internal.clues.
SELECT service, operation, places, jsonb_path_query_array(places, '$[*].symptom') ?| '{slow, failing}' = false AS is_even, to_json(began) #>> '{}' AS began,
       to_char(began, 'YYYY-MM-DD HH24:MI:SS TZ') || CASE WHEN is_from_start THEN ' or earlier' ELSE '' END AS began_in_words,
       example_trace, missing_clues
FROM clues
