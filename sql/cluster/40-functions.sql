
-- What users call. Each has the arguments and the columns of the function that it is named for.

CREATE FUNCTION @extschema@.gputrace_cluster_aggregate(cluster text, source text)
RETURNS TABLE (
    service text, operation text, span_count bigint, invalid_count bigint, duration_mean float8,
    duration_stddev float8, error_rate float8, duration_min float8, duration_max float8, duration_p50 float8,
    duration_p95 float8, duration_p99 float8, duration_sketch @extschema@.gputrace_sketch)
LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM @extschema@.gputrace_aggregate(gputrace_cluster_internal.shard_groups(cluster, source));
END;

CREATE FUNCTION @extschema@.gputrace_cluster_profile(
    cluster text, source text, measure text DEFAULT 'auto', since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL)
RETURNS TABLE (service text, operation text, profile @extschema@.gputrace_group_profile)
LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM @extschema@.gputrace_profile(
        gputrace_cluster_internal.shard_profiles(cluster, source, measure, since, until), measure);
END;

CREATE FUNCTION @extschema@.gputrace_cluster_compare(
    cluster text, current text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 0.25, duration_weight float8 DEFAULT 1, error_weight float8 DEFAULT 1,
    count_weight float8 DEFAULT 0, mean_floor float8 DEFAULT 0.001, local_baseline text DEFAULT NULL)
RETURNS TABLE (
    service text, operation text, presence text, current_count bigint, baseline_count bigint, count_delta bigint,
    current_mean real, baseline_mean real, duration_delta real, duration_ratio real, current_error_rate real,
    baseline_error_rate real, error_rate_delta real, score real, is_regression boolean, problem text)
LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM @extschema@.gputrace_compare(
        gputrace_cluster_internal.pooled_moments(cluster, current, 'current'),
        gputrace_cluster_internal.choose_baseline(
            baseline, local_baseline, gputrace_cluster_internal.pooled_moments(cluster, baseline, 'baseline')),
        threshold, duration_weight, error_weight, count_weight, mean_floor);
END;

CREATE FUNCTION @extschema@.gputrace_cluster_regressions(
    cluster text, current text, baseline text DEFAULT NULL, drift float8 DEFAULT 0.05, threshold float8 DEFAULT 5,
    noise_floor float8 DEFAULT NULL, measure text DEFAULT 'auto', local_baseline text DEFAULT NULL)
RETURNS TABLE (
    service text, operation text, verdict text, is_regression boolean, cost float8, service_cost float8, measure text,
    current_count bigint, baseline_count bigint, current_mean float8, baseline_mean float8, current_p50 float8,
    baseline_p50 float8, current_p95 float8, baseline_p95 float8, current_error_rate float8, baseline_error_rate float8,
    z_slow float8, z_tail float8, z_error float8, added_per_call float8, added_total float8, example_trace_id text,
    explanation text)
LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM @extschema@.gputrace_regressions(
        gputrace_cluster_internal.shard_profiles(cluster, current, measure),
        gputrace_cluster_internal.choose_baseline(
            baseline, local_baseline, gputrace_cluster_internal.shard_profiles(cluster, baseline, measure)),
        drift, threshold, noise_floor, measure);
END;

CREATE FUNCTION @extschema@.gputrace_cluster_calls(
    cluster text, current text, baseline text DEFAULT NULL, drift float8 DEFAULT 0.05, threshold float8 DEFAULT 5,
    noise_floor float8 DEFAULT NULL, measure text DEFAULT 'auto', local_baseline text DEFAULT NULL)
RETURNS TABLE (
    service text, operation text, callee_service text, callee_operation text, current_calls float8, baseline_calls float8,
    current_mean float8, baseline_mean float8, added_per_call float8, verdict text, is_regression boolean)
LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM @extschema@.gputrace_calls(
        gputrace_cluster_internal.shard_profiles(cluster, current, measure),
        gputrace_cluster_internal.choose_baseline(
            baseline, local_baseline, gputrace_cluster_internal.shard_profiles(cluster, baseline, measure)),
        drift, threshold, noise_floor, measure);
END;

CREATE FUNCTION @extschema@.gputrace_cluster_entry_points(
    cluster text, current text, baseline text DEFAULT NULL, drift float8 DEFAULT 0.05, threshold float8 DEFAULT 5,
    noise_floor float8 DEFAULT NULL, measure text DEFAULT 'auto', local_baseline text DEFAULT NULL)
RETURNS TABLE (
    service text, operation text, verdict text, is_worse boolean, current_count bigint, baseline_count bigint,
    current_mean float8, baseline_mean float8, current_error_rate float8, baseline_error_rate float8, z_slow float8,
    z_error float8, findings jsonb, explanation text)
LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM @extschema@.gputrace_entry_points(
        gputrace_cluster_internal.shard_profiles(cluster, current, measure),
        gputrace_cluster_internal.choose_baseline(
            baseline, local_baseline, gputrace_cluster_internal.shard_profiles(cluster, baseline, measure)),
        drift, threshold, noise_floor, measure);
END;

CREATE FUNCTION @extschema@.gputrace_cluster_explain(
    cluster text, current text, baseline text, service text DEFAULT NULL, operation text DEFAULT NULL,
    attributes text[] DEFAULT NULL, top integer DEFAULT 5)
RETURNS TABLE (
    rank integer, symptom text, attributes jsonb, same_spans jsonb, span_count bigint, bad_count bigint,
    expected_count float8, share float8, score float8, example_trace_id text, explanation text)
LANGUAGE sql ROWS 5
BEGIN ATOMIC
    SELECT * FROM gputrace_internal.explain_by_queries(
        gputrace_cluster_internal.shard_answers(cluster, current, attributes),
        gputrace_cluster_internal.shard_answers(cluster, baseline, attributes), service, operation, attributes, top);
END;

CREATE FUNCTION @extschema@.gputrace_cluster_partial_regressions(
    cluster text, current text, baseline text, drift float8 DEFAULT 0.05, threshold float8 DEFAULT 5,
    noise_floor float8 DEFAULT NULL, attributes text[] DEFAULT NULL)
RETURNS TABLE (
    service text, operation text, verdict text, attributes jsonb, span_count bigint, z float8, cost float8,
    example_trace_id text, explanation text)
LANGUAGE sql ROWS 10
BEGIN ATOMIC
    SELECT * FROM gputrace_internal.partial_by_queries(
        gputrace_cluster_internal.shard_answers(cluster, current, attributes),
        gputrace_cluster_internal.shard_answers(cluster, baseline, attributes), drift, threshold, noise_floor, attributes);
END;

CREATE FUNCTION @extschema@.gputrace_cluster_score_summary(
    cluster text, spans text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0,
    local_baseline text DEFAULT NULL)
RETURNS TABLE (
    span_count bigint, anomaly_count bigint, invalid_count bigint, max_score real, max_span_index bigint,
    max_trace_id text, max_span_id text, flags integer, problems text[], max_shard integer)
LANGUAGE sql ROWS 1
BEGIN ATOMIC
    WITH parts AS (
        SELECT shard, s.*
        FROM gputrace_cluster_internal.ask_to_score(
                 cluster, 'summary', spans, baseline, local_baseline, threshold, duration_mode, duration_weight,
                 error_weight, deviation_floor, min_baseline_count, NULL),
             CAST(fields AS gputrace_cluster_internal.summary) s)
    SELECT (sum(span_count) OVER ())::bigint, (sum(anomaly_count) OVER ())::bigint, (sum(invalid_count) OVER ())::bigint,
           max_score, max_span_index, max_trace_id, max_span_id, bit_or(flags) OVER (),
           -- A shard lists its problems in the order of their flags, and so does this.
           ARRAY(SELECT problem
                 FROM parts p, ROWS FROM (unnest(p.problems), unnest(array_remove(
                          ARRAY[p.flags & 1, p.flags & 2, p.flags & 4, p.flags & 8], 0))) AS named (problem, flag)
                 GROUP BY flag, problem ORDER BY flag),
           CASE WHEN span_count > 0 THEN shard END
    FROM parts ORDER BY max_score DESC NULLS LAST, shard LIMIT 1;
END;

CREATE FUNCTION @extschema@.gputrace_cluster_anomalies(
    cluster text, spans text, baseline text DEFAULT NULL,
    threshold float8 DEFAULT 3, duration_mode text DEFAULT 'slow', duration_weight float8 DEFAULT 1,
    error_weight float8 DEFAULT 1, deviation_floor float8 DEFAULT 0.001, min_baseline_count bigint DEFAULT 0,
    top bigint DEFAULT NULL, local_baseline text DEFAULT NULL)
RETURNS TABLE (
    span_index bigint, trace_id text, span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean, baseline_mean real, baseline_stddev real, baseline_error_rate real,
    score real, is_anomaly boolean, problem text, shard integer)
LANGUAGE sql
BEGIN ATOMIC
    SELECT a.*, shard
    FROM gputrace_cluster_internal.ask_to_score(
             cluster, 'anomalies', spans, baseline, local_baseline, threshold, duration_mode, duration_weight,
             error_weight, deviation_floor, min_baseline_count, top),
         CAST(fields AS gputrace_cluster_internal.anomaly) a
    ORDER BY score DESC, shard, span_index
    -- The shards refuse a top that is out of range, but only if they are asked.
    LIMIT CASE WHEN top > 0 THEN top END;
END;

COMMENT ON FUNCTION @extschema@.gputrace_cluster_aggregate IS 'gputrace_aggregate over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_profile IS 'gputrace_profile over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_compare IS 'gputrace_compare over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_regressions IS 'gputrace_regressions over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_calls IS 'gputrace_calls over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_entry_points IS 'gputrace_entry_points over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_explain IS 'gputrace_explain over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_partial_regressions IS 'gputrace_partial_regressions over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_score_summary IS 'gputrace_score_summary over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_anomalies IS 'gputrace_anomalies over every shard';
