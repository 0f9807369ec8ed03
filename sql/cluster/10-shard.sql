
-- What runs on a shard.

CREATE FUNCTION gputrace_cluster_internal.work(request jsonb, baseline gputrace_cluster_internal.moments[])
RETURNS TABLE (fields text, bytes text)
LANGUAGE sql
BEGIN ATOMIC
    WITH asked AS MATERIALIZED (
        SELECT a.*, format('SELECT * FROM pg_catalog.unnest(%L::gputrace_cluster_internal.moments[])', baseline) AS groups
        FROM jsonb_to_record(request) AS a (
            source text, since timestamptz, until timestamptz, measure text, threshold float8, duration_mode text,
            duration_weight float8, error_weight float8, deviation_floor float8, min_baseline_count bigint, top bigint))
    SELECT ROW(service, operation, span_count, invalid_count, duration_mean, duration_stddev, error_rate)::text, NULL
    FROM asked, @extschema@.gputrace_aggregate(source)
    WHERE request ->> 'work' = 'moments'
    UNION ALL
    SELECT ROW(service, operation, span_count, invalid_count, duration_mean, duration_stddev, error_rate, duration_min,
               duration_max)::text, duration_sketch::text
    FROM asked, @extschema@.gputrace_aggregate(source)
    WHERE request ->> 'work' = 'aggregate'
    UNION ALL
    SELECT ROW(service, operation)::text, profile::text
    FROM asked, @extschema@.gputrace_profile(
        CASE WHEN coalesce(since, until) IS NULL THEN source ELSE @extschema@.gputrace_window(source, since, until) END, measure)
    WHERE request ->> 'work' = 'profile'
    UNION ALL
    SELECT summary::text, NULL
    FROM asked, @extschema@.gputrace_score_summary(
        source, groups, threshold, duration_mode, duration_weight, error_weight, deviation_floor, min_baseline_count) summary
    WHERE request ->> 'work' = 'summary'
    UNION ALL
    SELECT anomaly::text, NULL
    FROM asked, @extschema@.gputrace_anomalies(
        source, groups, threshold, duration_mode, duration_weight, error_weight, deviation_floor, min_baseline_count, top) anomaly
    WHERE request ->> 'work' = 'anomalies'
    UNION ALL
    SELECT reply::text, NULL
    FROM gputrace_internal.reply_to(request -> 'question') reply
    WHERE request ->> 'work' = 'clues'
    UNION ALL
    SELECT '', encode(answer, 'base64')
    FROM asked, gputrace_internal.answer(source, (request ->> 'attributes')::text[], decode(request ->> 'question', 'base64')) answer
    WHERE request ->> 'work' = 'answer'
    UNION ALL
    SELECT current_setting('gputrace_cluster.last_answered', true), NULL
    WHERE request ->> 'work' = 'last answered';
END;

-- An error goes back as a row, so that the coordinator learns whose it is and leaves no other shard at work.
-- The default is evaluated before the SET clauses, and so is the mapped user's path.
CREATE FUNCTION gputrace_cluster_internal.answer(
    shards gputrace_cluster_internal.shard[], request gputrace_cluster_internal.request,
    baseline gputrace_cluster_internal.moments[], path text DEFAULT current_setting('search_path'))
RETURNS SETOF gputrace_cluster_internal.reply
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' SET extra_float_digits = 3
AS $$
DECLARE
    shard CONSTANT integer := shards[1];
    id CONSTANT text := request ->> 'id';
    failure gputrace_cluster_internal.failure;
BEGIN
    IF cardinality(shards) > 1 THEN
        RAISE duplicate_object USING MESSAGE = format('it has the same connection string as shard %s', shards[2]);
    ELSIF request ->> 'work' NOT IN ('moments', 'aggregate', 'profile', 'summary', 'anomalies', 'clues', 'answer',
                                     'last answered') THEN
        RAISE feature_not_supported USING MESSAGE = 'its gputrace_cluster is older than the coordinator''s';
    END IF;
    -- From here to the handler, every name must carry its schema.
    PERFORM set_config('timezone', request ->> 'time_zone', true), set_config('search_path', path, true);
    RETURN QUERY SELECT shard, w.fields, w.bytes, failure FROM gputrace_cluster_internal.work(request, baseline) w;
    PERFORM pg_catalog.set_config('gputrace_cluster.last_answered', id, false);
EXCEPTION WHEN OTHERS OR query_canceled THEN
    GET STACKED DIAGNOSTICS failure.sqlstate = RETURNED_SQLSTATE, failure.message = MESSAGE_TEXT,
        failure.detail = PG_EXCEPTION_DETAIL, failure.hint = PG_EXCEPTION_HINT;
    -- A coordinator that has given up drops the rows, but still passes a warning on.
    IF failure.sqlstate = '57014' THEN
        RAISE WARNING 'shard % was still at work', shard;
    END IF;
    RETURN NEXT (shard, NULL::text, NULL::text, failure);
END $$;
