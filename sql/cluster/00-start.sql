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
