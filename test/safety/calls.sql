-- Calls of every kind, each with the answer that plain SQL gives. The fault tests and the soak make them.
CREATE EXTENSION IF NOT EXISTS gputrace;

-- With this baseline a span's score is its duration: its number for every hundredth span, else 1 or 2.
CREATE TABLE baseline AS
SELECT n AS operation, 1 AS span_count, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate FROM generate_series(0, 2) n;
CREATE TABLE large AS
SELECT n AS span_id, n % 3 AS operation, timestamptz '2024-05-01 00:00+00' + n * interval '0.2 s' AS start_time,
       CASE n % 100 WHEN 0 THEN n ELSE 1 + n % 2 END AS duration, false AS is_error,
       CASE n % 100 WHEN 0 THEN '{"is_round": "yes"}'::jsonb END AS attributes
FROM generate_series(1, 140000) n;
CREATE TABLE small AS SELECT * FROM large WHERE span_id <= 600;
CREATE TABLE small_packed AS SELECT chunk FROM gputrace_pack('small');
CREATE TABLE large_packed AS
SELECT chunk FROM generate_series(0, 1) part, gputrace_pack(format('SELECT * FROM large WHERE span_id %% 2 = %s', part));

-- The engine has not seen this chunk since safety.round last changed.
CREATE VIEW small_cold AS
SELECT chunk FROM gputrace_pack($$SELECT *, current_setting('safety.round', true) || '-' || span_id AS trace_id FROM small$$);
ANALYZE;

CREATE FUNCTION rows_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer text;
BEGIN
    EXECUTE format('SELECT string_agg(r::text, %L ORDER BY r::text) FROM (%s) r', ' ', query) INTO answer;
    RETURN answer;
END $$;

CREATE TABLE calls AS
SELECT kind, source, format(call, source) AS query, rows_of(format(plain, split_part(source, '_', 1))) AS answer
FROM unnest('{small, small_packed, small_cold, large, large_packed}'::text[]) source, (VALUES
    ('score', $$SELECT count(*), sum(score::int * span_id::bigint) FROM gputrace_score(%L, 'baseline')$$,
     'SELECT count(*), sum(duration * span_id::bigint) FROM %I'),
    ('summary', $$SELECT span_count, anomaly_count, max_span_id FROM gputrace_score_summary(%L, 'baseline')$$,
     'SELECT count(*), count(*) FILTER (WHERE duration >= 3), max(duration) FROM %I'),
    ('anomalies', $$SELECT count(*), sum(score::int * span_id::bigint) FROM gputrace_anomalies(%L, 'baseline')$$,
     'SELECT count(*), sum(duration * span_id::bigint) FROM %I WHERE duration >= 3'),
    ('top', $$SELECT span_id, score FROM gputrace_anomalies(%L, 'baseline', top => 3)$$,
     'SELECT span_id, duration FROM %I ORDER BY duration DESC LIMIT 3'),
    ('timeline', $$SELECT bucket_start AT TIME ZONE 'UTC', operation, span_count, anomaly_count
                   FROM gputrace_timeline(%L, 'baseline', '1 hour')$$,
     $$SELECT date_trunc('hour', start_time AT TIME ZONE 'UTC'), operation, count(*), count(*) FILTER (WHERE duration >= 3)
       FROM %I GROUP BY 1, 2$$),
    ('histogram', $$SELECT span_count FROM gputrace_histogram(%L, 'baseline', '{2, 300}')$$,
     $$SELECT count(*) FROM %I GROUP BY width_bucket(duration, '{2, 300}')$$),
    ('aggregate', 'SELECT operation, span_count, round(span_count * duration_mean), duration_max FROM gputrace_aggregate(%L)',
     'SELECT operation, count(*), sum(duration), max(duration) FROM %I GROUP BY 1'),
    ('compare', $$SELECT operation, count_delta, current_mean FROM gputrace_compare(%L, 'baseline')$$,
     'SELECT operation, count(*) - 1, avg(duration)::real FROM %I GROUP BY 1'),
    ('profile', 'SELECT operation, span_count, round(span_count * mean) FROM gputrace_profile(%L), gputrace_profile_summary(profile)',
     'SELECT operation, count(*), sum(duration) FROM %I GROUP BY 1'),
    ('explain', $$SELECT attributes, bad_count FROM gputrace_explain(%L, 'SELECT * FROM small WHERE duration < 3')$$,
     'SELECT attributes, count(*) FROM %I WHERE duration >= 3 GROUP BY 1'),
    ('analyze', $$SELECT operation, current_count, anomaly_count, max_span_id FROM gputrace_analyze(%L, 'baseline')$$,
     'SELECT operation, count(*), count(*) FILTER (WHERE duration >= 3), max(duration) FROM %I GROUP BY 1')
) kinds (kind, call, plain);

-- "right", "wrong" and what came instead, or the error's SQLSTATE and message.
CREATE FUNCTION outcome(kind text, source text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    call calls;
    answer text;
BEGIN
    SELECT * INTO STRICT call FROM calls c WHERE (c.kind, c.source) = (outcome.kind, outcome.source);
    answer := rows_of(call.query);
    RETURN CASE WHEN answer = call.answer THEN 'right' ELSE concat('wrong ', answer) END;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

-- The bytes that the engine still holds after it has given up all that it can, for a job that cannot fit.
CREATE FUNCTION memory_when_emptied() RETURNS bigint LANGUAGE plpgsql
SET gputrace.memory_limit = '16MB' SET gputrace.executor = cpu AS $$
BEGIN
    PERFORM FROM gputrace_aggregate(
        $s$SELECT repeat('x', 60000) || n AS operation, 1 AS duration, false AS is_error FROM generate_series(1, 300) n$s$);
    RAISE '18 MB of keys fitted in 16 MB';
EXCEPTION WHEN configuration_limit_exceeded THEN
    WHILE (SELECT jobs > 0 FROM gputrace_status()) LOOP
        PERFORM pg_sleep(0.001);
    END LOOP;
    RETURN (SELECT host_memory + device_memory FROM gputrace_status());
END $$;
