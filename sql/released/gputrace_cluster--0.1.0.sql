\echo Use "CREATE EXTENSION gputrace_cluster" to load this file. \quit

-- A coordinator sends each shard a request, and gets rows of text back. No function here is SECURITY DEFINER.
--
-- Users' sources must be read under users' search paths, so a function that is handed one has an SQL body, whose
-- names are bound now. The others set the path. Others may be able to create objects in the extension's schema, so
-- it is off the path here, and calls into it give every argument in its exact type.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
    home CONSTANT regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'gputrace');
BEGIN
    IF home <> (SELECT extnamespace FROM pg_extension WHERE extname = 'gputrace_cluster') THEN
        RAISE invalid_schema_name USING MESSAGE = 'gputrace_cluster must be in the same schema as gputrace',
            HINT = format('CREATE EXTENSION gputrace_cluster SCHEMA %s', home);
    END IF;
END $$;

CREATE SCHEMA gputrace_cluster_internal;
GRANT USAGE ON SCHEMA gputrace_cluster_internal TO PUBLIC;
COMMENT ON SCHEMA gputrace_cluster_internal IS 'gputrace_cluster''s own parts, which any release may change';

-- Domains, because PL/Proxy names a built-in type without its schema, for a shard's search path to resolve.
CREATE DOMAIN gputrace_cluster_internal.shard AS integer;
CREATE DOMAIN gputrace_cluster_internal.request AS jsonb; -- id, work, source, time_zone, and the work's own arguments

-- What crosses the network.
CREATE TYPE gputrace_cluster_internal.key AS (service text, operation text);
CREATE TYPE gputrace_cluster_internal.moments AS (
    service text, operation text, span_count bigint, invalid_count bigint, duration_mean float8, duration_stddev float8,
    error_rate float8);
CREATE TYPE gputrace_cluster_internal.aggregate AS (
    service text, operation text, span_count bigint, invalid_count bigint, duration_mean float8, duration_stddev float8,
    error_rate float8, duration_min float8, duration_max float8);
CREATE TYPE gputrace_cluster_internal.summary AS (
    span_count bigint, anomaly_count bigint, invalid_count bigint, max_score real, max_span_index bigint,
    max_trace_id text, max_span_id text, flags integer, problems text[]);
CREATE TYPE gputrace_cluster_internal.anomaly AS (
    span_index bigint, trace_id text, span_id text, service text, operation text, start_time timestamptz,
    duration real, is_error boolean, baseline_mean real, baseline_stddev real, baseline_error_rate real,
    score real, is_anomaly boolean, problem text);
CREATE TYPE gputrace_cluster_internal.failure AS (sqlstate text, message text, detail text, hint text);

-- "fields" is the text of one of the rows above. A sketch or a profile travels beside it, which spares it the quoting.
CREATE TYPE gputrace_cluster_internal.reply AS (
    shard integer, fields text, bytes text, failure gputrace_cluster_internal.failure);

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
    ELSIF request ->> 'work' NOT IN ('moments', 'aggregate', 'profile', 'summary', 'anomalies', 'last answered') THEN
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

-- How a coordinator asks its shards.

-- All at once, as RUN ON ALL would, but SPLIT also tells each shard its number.
CREATE FUNCTION gputrace_cluster_internal.call_shards(
    cluster_name text, shards gputrace_cluster_internal.shard[], request gputrace_cluster_internal.request,
    baseline gputrace_cluster_internal.moments[])
RETURNS SETOF gputrace_cluster_internal.reply
LANGUAGE plproxy AS $$
    CLUSTER pg_catalog.concat(cluster_name);
    SPLIT shards;
    RUN ON pg_catalog.abs(shards);
    SELECT * FROM gputrace_cluster_internal.answer(shards, request, baseline);
$$;

CREATE FUNCTION gputrace_cluster_internal.shards_of(cluster text) RETURNS integer[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shard_count CONSTANT integer := (
        SELECT count(*) FROM pg_foreign_server, pg_options_to_table(srvoptions)
        WHERE srvname = cluster AND option_name ~ '^(p|partition_)[0-9]+$');
BEGIN
    IF shard_count = 0 THEN
        RAISE undefined_object USING MESSAGE = format('there is no cluster %s', coalesce('"' || cluster || '"', 'NULL')),
            HINT = 'A cluster is a foreign server: CREATE SERVER name FOREIGN DATA WRAPPER plproxy OPTIONS (p0 ''host=...'', p1 ...)';
    END IF;
    -- PL/Proxy looks only once in a session.
    IF NOT has_server_privilege(cluster, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for foreign server %s', cluster);
    END IF;
    IF NOT EXISTS (SELECT FROM pg_user_mappings WHERE srvname = cluster AND (umuser = 0 OR usename = current_user)) THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" has no user mapping for cluster "%s"', current_user, cluster),
            HINT = format('CREATE USER MAPPING FOR %I SERVER %I OPTIONS (user ''...'', password ''...'')', current_user, cluster);
    END IF;
    RETURN ARRAY(SELECT generate_series(0, shard_count - 1));
END $$;

CREATE FUNCTION gputrace_cluster_internal.raise(cluster text, shard integer, failure gputrace_cluster_internal.failure)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    message CONSTANT text := format('shard %s of "%s": %s', shard, cluster, failure.message);
BEGIN
    -- RAISE takes no NULL, and would show an empty line.
    IF failure.detail <> '' AND failure.hint <> '' THEN
        RAISE USING ERRCODE = failure.sqlstate, MESSAGE = message, DETAIL = failure.detail, HINT = failure.hint;
    ELSIF failure.detail <> '' THEN
        RAISE USING ERRCODE = failure.sqlstate, MESSAGE = message, DETAIL = failure.detail;
    ELSIF failure.hint <> '' THEN
        RAISE USING ERRCODE = failure.sqlstate, MESSAGE = message, HINT = failure.hint;
    END IF;
    RAISE USING ERRCODE = failure.sqlstate, MESSAGE = message;
END $$;

-- PL/Proxy's own errors name a database at most, and shards' databases may all have one name. So ask each shard
-- alone what it answered last: PL/Proxy has kept the connections of those that did answer.
CREATE FUNCTION gputrace_cluster_internal.raise_for_culprit(cluster text, request_id text, cause text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = error AS $$
DECLARE
    shard integer;
    silent integer[];
BEGIN
    FOREACH shard IN ARRAY gputrace_cluster_internal.shards_of(cluster) LOOP
        BEGIN
            PERFORM FROM gputrace_cluster_internal.call_shards(cluster, ARRAY[shard], '{"work": "last answered"}', NULL)
            WHERE fields = request_id;
            IF NOT FOUND THEN
                silent := silent || shard;
            END IF;
        EXCEPTION
            WHEN invalid_schema_name OR undefined_function THEN
                PERFORM gputrace_cluster_internal.raise(cluster, shard, (
                    SQLSTATE, 'its database lacks the extension', SQLERRM, 'Run CREATE EXTENSION gputrace_cluster CASCADE there.'));
            WHEN OTHERS THEN
                PERFORM gputrace_cluster_internal.raise(cluster, shard, ('08006', 'it cannot be reached', rtrim(SQLERRM, E'\n'), ''));
        END;
    END LOOP;
    IF silent IS NOT NULL THEN
        RAISE connection_failure USING DETAIL = rtrim(cause, E'\n'), MESSAGE = format(
            'shard%s %s of "%s": no answer came', CASE WHEN cardinality(silent) > 1 THEN 's' END, array_to_string(silent, ', '), cluster);
    END IF;
END $$;

-- The replies of every shard, or an error.
CREATE FUNCTION gputrace_cluster_internal.ask(
    cluster text, work text, source text, arguments jsonb DEFAULT '{}', baseline gputrace_cluster_internal.moments[] DEFAULT NULL)
RETURNS SETOF gputrace_cluster_internal.reply
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 AS $$
DECLARE
    shards CONSTANT integer[] := gputrace_cluster_internal.shards_of(cluster);
    request CONSTANT jsonb := arguments || jsonb_build_object(
        'id', gen_random_uuid(), 'work', work, 'source', source, 'time_zone', current_setting('timezone'));
    reply gputrace_cluster_internal.reply;
BEGIN
    BEGIN
        FOR reply IN SELECT * FROM gputrace_cluster_internal.call_shards(cluster, shards, request, baseline) LOOP
            EXIT WHEN reply.fields IS NULL;
            RETURN NEXT reply;
        END LOOP;
    EXCEPTION WHEN OTHERS THEN
        PERFORM gputrace_cluster_internal.raise_for_culprit(cluster, request ->> 'id', SQLERRM);
        RAISE;
    END;
    IF (reply.failure).sqlstate IS NOT NULL THEN
        PERFORM gputrace_cluster_internal.raise(cluster, reply.shard, reply.failure);
    END IF;
END $$;

-- What shards send, as sources for gputrace's own functions to pool. OFFSET 0 has each row's text parsed once.

CREATE FUNCTION gputrace_cluster_internal.shard_groups(cluster text, source text) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT (a).*, bytes::%s AS duration_sketch FROM (SELECT fields::gputrace_cluster_internal.aggregate AS a, bytes'
              ' FROM gputrace_cluster_internal.ask(%L, ''aggregate'', %L) OFFSET 0) s',
              '@extschema@.gputrace_sketch', cluster, source);

CREATE FUNCTION gputrace_cluster_internal.shard_moments(cluster text, source text) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT (m).* FROM (SELECT fields::gputrace_cluster_internal.moments AS m'
              ' FROM gputrace_cluster_internal.ask(%L, ''moments'', %L) OFFSET 0) s', cluster, source);

CREATE FUNCTION gputrace_cluster_internal.shard_profiles(
    cluster text, source text, measure text, since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT (k).*, bytes::%s AS profile FROM (SELECT fields::gputrace_cluster_internal.key AS k, bytes'
              ' FROM gputrace_cluster_internal.ask(%L, ''profile'', %L, %L) OFFSET 0) s',
              '@extschema@.gputrace_group_profile', cluster, source,
              jsonb_build_object('measure', measure, 'since', since, 'until', until));

-- One row a group of a source on this server.
CREATE FUNCTION gputrace_cluster_internal.pool(source text) RETURNS gputrace_cluster_internal.moments[]
LANGUAGE sql
RETURN ARRAY(
    SELECT ROW(service, operation, span_count, invalid_count, duration_mean, duration_stddev,
               error_rate)::gputrace_cluster_internal.moments
    FROM @extschema@.gputrace_aggregate(source));

-- Returns the groups, for a result that will not show their invalid spans.
CREATE FUNCTION gputrace_cluster_internal.warn_of_invalid(groups gputrace_cluster_internal.moments[], argument text)
RETURNS gputrace_cluster_internal.moments[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    example record;
BEGIN
    SELECT service, operation, sum(invalid_count) OVER () AS total INTO example FROM unnest(groups) WHERE invalid_count > 0;
    IF FOUND THEN
        RAISE WARNING 'gputrace_cluster met data that it could not use' USING DETAIL = format(
            'Spans left out of "%s" for an invalid duration: %s, as in service %L, operation %L.',
            argument, example.total, example.service, example.operation);
    END IF;
    RETURN groups;
END $$;

CREATE FUNCTION gputrace_cluster_internal.pooled_moments(cluster text, source text, argument text) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT * FROM pg_catalog.unnest(gputrace_cluster_internal.warn_of_invalid(gputrace_cluster_internal.pool(%L), %L))',
              gputrace_cluster_internal.shard_moments(cluster, source), argument);

-- The source to read here: local_baseline, or else from_shards, which stands for baseline.
CREATE FUNCTION gputrace_cluster_internal.choose_baseline(baseline text, local_baseline text, from_shards text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF num_nonnulls(baseline, local_baseline) <> 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'give either baseline or local_baseline',
            HINT = 'baseline is a source on each shard, and local_baseline one on this server.';
    END IF;
    RETURN coalesce(local_baseline, from_shards);
END $$;

-- Pools the baseline, and has each shard score its spans against it. A shard reports its spans' own problems.
CREATE FUNCTION gputrace_cluster_internal.ask_to_score(
    cluster text, work text, spans text, baseline text, local_baseline text, threshold float8, duration_mode text,
    duration_weight float8, error_weight float8, deviation_floor float8, min_baseline_count bigint, top bigint)
RETURNS SETOF gputrace_cluster_internal.reply
LANGUAGE sql SET extra_float_digits = 3
BEGIN ATOMIC
    SELECT * FROM gputrace_cluster_internal.ask(
        cluster, work, spans,
        jsonb_build_object('threshold', threshold, 'duration_mode', duration_mode, 'duration_weight', duration_weight,
                           'error_weight', error_weight, 'deviation_floor', deviation_floor,
                           'min_baseline_count', min_baseline_count, 'top', top),
        CASE WHEN coalesce(baseline, local_baseline) IS NULL
             THEN gputrace_cluster_internal.pool(gputrace_cluster_internal.shard_moments(cluster, spans))
             ELSE gputrace_cluster_internal.warn_of_invalid(
                 gputrace_cluster_internal.pool(gputrace_cluster_internal.choose_baseline(
                     baseline, local_baseline, gputrace_cluster_internal.shard_moments(cluster, baseline))), 'baseline')
        END);
END;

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
COMMENT ON FUNCTION @extschema@.gputrace_cluster_score_summary IS 'gputrace_score_summary over every shard';
COMMENT ON FUNCTION @extschema@.gputrace_cluster_anomalies IS 'gputrace_anomalies over every shard';
