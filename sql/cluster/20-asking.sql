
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
