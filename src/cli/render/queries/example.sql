-- The spans of the example trace $1, for queries/waterfall.sql.
SELECT '' AS trace_id, ordinality AS place, s.*,
       CASE WHEN ordinality = 1 THEN ($1::jsonb ->> 'span_count')::bigint - count(*) OVER () END AS omitted
FROM ROWS FROM (jsonb_to_recordset($1::jsonb -> 'spans') AS (
         depth integer, span_id text, parent_span_id text, service text, operation text, kind text, start_time timestamptz,
         duration real, own_time real, usual_own_time real, is_error boolean, on_critical_path boolean, attributes jsonb))
     WITH ORDINALITY s
