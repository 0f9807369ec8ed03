-- Reads damaged copies of a chunk and of a sketch, and uses any that is accepted.

-- Spans 2 and 3 are children of 1, and 4 is an orphan in another trace.
CREATE TABLE original AS SELECT chunk::text::bytea AS bytes FROM gputrace_pack($$
    SELECT left(md5((n / 4)::text), 4) AS trace_id, n AS span_id, nullif(n / 2, 0) AS parent_span_id,
           nullif(n % 2, 0) AS service, 'op' AS operation, timestamptz '2024-05-01 00:00+00' + nullif(n, 4) * interval '2 s' AS start_time,
           nullif(n, 3) AS duration, n = 2 AS is_error, n AS kind, nullif(n, 1) AS sample_weight,
           jsonb_build_object('pod', nullif(n % 3, 0), 'tags', ARRAY[n]) AS attributes
    FROM generate_series(1, 4) n$$);

-- Where a section of a type starts in a chunk of less than 64 kB, by its directory.
CREATE FUNCTION section(bytes bytea, type integer) RETURNS integer
RETURN (SELECT get_byte(bytes, entry + 4) + 256 * get_byte(bytes, entry + 5)
        FROM (SELECT length(bytes) - get_byte(bytes, 60) - 256 * get_byte(bytes, 61) AS directory) d,
             generate_series(directory + 4, directory + 16 * get_byte(bytes, directory), 16) entry
        WHERE get_byte(bytes, entry) = type);

-- Each byte changed in three ways, each shorter length, and one byte more.
CREATE FUNCTION variants(bytes bytea) RETURNS SETOF bytea LANGUAGE sql AS $$
    SELECT set_byte(bytes, n, get_byte(bytes, n) # mask) FROM generate_series(0, length(bytes) - 1) n, unnest('{1, 128, 255}'::int[]) mask
    UNION ALL SELECT substr(bytes, 1, n) FROM generate_series(0, length(bytes) - 1) n
    UNION ALL SELECT bytes || '\x00'
$$;

-- A chunk starts with the SHA-256 of the rest, which anyone can compute.
CREATE FUNCTION with_digest(bytes bytea) RETURNS bytea RETURN sha256(substr(bytes, 33)) || substr(bytes, 33);

CREATE FUNCTION is_accepted(bytes bytea, type regtype) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT %L::%s', bytes, type);
    RETURN true;
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    RETURN false;
END $$;

-- An accepted chunk is some other spans: every function must make of it what it makes of its rows.
CREATE FUNCTION acts_as_its_rows(bytes bytea) RETURNS boolean LANGUAGE plpgsql SET client_min_messages = error AS $$
DECLARE
    packed CONSTANT text := format('SELECT %L::gputrace_chunk AS chunk', bytes);
    rows CONSTANT text := format('SELECT * FROM gputrace_unpack(%L)', packed);
    call text;
    same boolean;
BEGIN
    FOREACH call IN ARRAY ARRAY['score(%L)', 'aggregate(%L)',
                                'score_summary(gputrace_window(%L, ''2024-05-01 00:00:03+00'', ''2024-05-01 00:00:08+00''))'] LOOP
        EXECUTE format('SELECT ARRAY(SELECT r::text FROM gputrace_%s r) = ARRAY(SELECT r::text FROM gputrace_%s r)',
                       format(call, packed), format(call, rows)) INTO same;
        IF NOT same THEN
            RETURN false;
        END IF;
    END LOOP;
    PERFORM FROM gputrace_spans(packed), gputrace_profile(packed);
    RETURN true;
END $$;

CREATE TABLE original_sketch AS SELECT duration_sketch::text::bytea AS bytes FROM gputrace_aggregate(
    'SELECT 1 AS operation, (n % 5) ^ 9 AS duration, false AS is_error FROM generate_series(1, 1000) n');

-- Percentiles rise with the fraction, and are durations.
CREATE FUNCTION has_percentiles(sketch gputrace_sketch) RETURNS boolean
RETURN coalesce(gputrace_percentile(sketch, 0) >= 0 AND gputrace_percentile(sketch, 1) < 'Infinity'
                AND gputrace_percentile(sketch, 0.5) BETWEEN gputrace_percentile(sketch, 0) AND gputrace_percentile(sketch, 1),
                gputrace_percentile(sketch, 0.5) IS NULL);
