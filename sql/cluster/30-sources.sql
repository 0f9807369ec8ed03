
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

-- Not a source, but a query that puts the question $1 to every shard, for a search for causes.
CREATE FUNCTION gputrace_cluster_internal.shard_answers(cluster text, source text, attributes text[]) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT pg_catalog.decode(bytes, ''base64'') FROM gputrace_cluster_internal.ask(%L, ''answer'', %L,'
              ' pg_catalog.jsonb_object(''{attributes,question}'', ARRAY[%L, pg_catalog.encode($1, ''base64'')]))',
              cluster, source, attributes);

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
