-- What a waterfall needs of "spans", which has trace_id, a place, the columns of gputrace_trace, and "omitted".
-- The tags are the attributes in Jaeger's form. An integer that JavaScript cannot hold is a string there.
SELECT trace_id, depth, span_id, parent_span_id, service, operation, @.gputrace_fold_name(operation) AS folded_name, kind,
       CASE WHEN isfinite(start_time) THEN round(extract(epoch FROM start_time) * 1000000) END AS start,
       to_char(start_time, 'YYYY-MM-DD HH24:MI:SS.MS TZ') AS start_time,
       duration, own_time, usual_own_time, is_error, on_critical_path, omitted,
       (SELECT jsonb_agg(jsonb_build_object('key', key, 'type', type,
                                            'value', CASE type WHEN 'string' THEN to_jsonb(value #>> '{}') ELSE value END)
                         ORDER BY key COLLATE "C")
        FROM jsonb_each(attributes),
             LATERAL (SELECT CASE WHEN jsonb_typeof(value) = 'boolean' THEN 'bool'
                                  WHEN value::text ~ '^-?[0-9]{1,15}$' THEN 'int64'
                                  WHEN value::text ~ '^-?[0-9]{1,15}[.][0-9]+$' THEN 'float64'
                                  ELSE 'string' END) t (type)
        WHERE value <> 'null') AS tags
FROM spans
ORDER BY trace_id COLLATE "C", place
