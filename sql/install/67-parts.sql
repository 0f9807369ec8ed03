
-- Regressions that lie in a small part of a group, or that its mix hides. Profiles cannot show them, so gputrace check
-- and reports search the spans, and then amend the verdicts.

-- The rows of gputrace_partial_regressions for a question (see 65-clue-questions.sql), as an array. If the search fails
-- it is NULL, and "problem" says why. Profiles have no parts, which is no failure.
CREATE FUNCTION gputrace_internal.search_parts(question jsonb, OUT parts jsonb, OUT problem text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF question ->> 'cluster' IS NULL THEN
        SELECT coalesce(jsonb_agg(a), '[]') INTO parts FROM gputrace_internal.consult(question, 'parts') a;
    ELSE
        SELECT coalesce(jsonb_agg(a), '[]') INTO parts FROM gputrace_internal.partial_by_queries(
            gputrace_internal.step_query(question, 'current'), gputrace_internal.step_query(question, 'baseline'),
            (question ->> 'drift')::float8, (question ->> 'threshold')::float8, (question ->> 'noise_floor')::float8, NULL) a;
    END IF;
EXCEPTION
    WHEN wrong_object_type THEN parts := '[]';
    WHEN OTHERS THEN problem := format('Parts of groups could not be searched: %s.', SQLERRM);
END $$;

-- gputrace_regressions, in which such parts replace the verdicts of groups that seem well. "part" is then the part's
-- attributes. A part with no verdict only marks its group.
CREATE FUNCTION gputrace_internal.regressions_with(
    current text, baseline text, drift float8 DEFAULT 0.05, threshold float8 DEFAULT 5, noise_floor float8 DEFAULT NULL,
    measure text DEFAULT 'auto', parts jsonb DEFAULT '[]')
RETURNS TABLE (
    service text, operation text, verdict text, is_regression boolean, cost float8, service_cost float8, measure text,
    current_count bigint, baseline_count bigint, current_mean float8, baseline_mean float8, current_p50 float8,
    baseline_p50 float8, current_p95 float8, baseline_p95 float8, current_error_rate float8, baseline_error_rate float8,
    z_slow float8, z_tail float8, z_error float8, added_per_call float8, added_total float8, example_trace_id text,
    explanation text, part jsonb)
LANGUAGE sql
BEGIN ATOMIC
    SELECT v.service, v.operation, coalesce(p.verdict, v.verdict), v.is_regression OR p.verdict IS NOT NULL, coalesce(p.cost, v.cost),
           v.service_cost + coalesce(sum(p.cost) OVER (PARTITION BY v.service), 0), v.measure,
           v.current_count, v.baseline_count, v.current_mean, v.baseline_mean, v.current_p50, v.baseline_p50, v.current_p95,
           v.baseline_p95, v.current_error_rate, v.baseline_error_rate, v.z_slow, v.z_tail, v.z_error, v.added_per_call, v.added_total,
           CASE WHEN p.verdict IS NULL THEN v.example_trace_id ELSE p.example_trace_id END,
           coalesce(upper(left(p.explanation, 1) COLLATE "C") COLLATE "default" || substr(p.explanation, 2) || '.', v.explanation), p.attributes
    FROM @extschema@.gputrace_regressions(current, baseline, drift, threshold, noise_floor, measure) WITH ORDINALITY v
    LEFT JOIN jsonb_to_recordset(parts) AS p (
        service text, operation text, verdict text, attributes jsonb, cost float8, example_trace_id text, explanation text)
        ON ARRAY[p.service, p.operation] = ARRAY[v.service, v.operation]
       AND v.verdict IN ('unchanged', 'too few', 'faster', 'fewer calls', 'mix changed')
    ORDER BY coalesce(p.cost, v.cost) DESC, v.ordinality;
END;

SET LOCAL search_path = @extschema@, pg_temp;
