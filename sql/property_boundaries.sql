-- Nothing is lost, repeated or misnumbered at the edge of a tile (16,384 spans), block (65,536) or chunk (1,048,576).
\i test/regress/setup.sql

-- With this baseline, a span's score is its duration: below 3, but for the two spans to either side of
-- each multiple of 16,384, where it is the span's own number. Group 4 has no baseline, and starts in the second chunk.
CREATE TABLE baseline AS
SELECT n AS operation, 1 AS span_count, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate FROM generate_series(0, 3) n;
CREATE UNLOGGED TABLE spans AS
SELECT n AS span_id, CASE WHEN n > 1048600 THEN 4 ELSE n % 4 END AS operation,
       timestamptz '2024-05-01' + n * interval '1 millisecond' AS start_time,
       (CASE WHEN (n + 1) % 16384 < 4 AND n > 2 THEN n ELSE n % 3 END)::real AS duration, false AS is_error
FROM generate_series(1, 1048700) n;
ALTER TABLE spans ADD PRIMARY KEY (span_id);
VACUUM ANALYZE spans;
CREATE VIEW scores AS SELECT *, CASE WHEN operation < 4 THEN duration ELSE 0 END AS score FROM spans;

-- Holds a source to the spans numbered "first" to "last".
CREATE FUNCTION edges_agree(source text, first int, last int, OUT summary text, OUT anomalies text, OUT aggregate text)
LANGUAGE plpgsql AS $f$
DECLARE
    kept CONSTANT text := format('(SELECT *, span_id - %s + 1 AS n FROM scores WHERE span_id BETWEEN %1$s AND %s) s', first, last);
BEGIN
    summary := agree(
        format('SELECT span_count, anomaly_count, invalid_count, max_score FROM gputrace_score_summary(%L, ''baseline'')', source),
        'SELECT count(*), sum((score >= 3)::int), sum(operation / 4), max(score) FROM ' || kept);
    anomalies := agree(format('SELECT span_index, span_id, start_time, score FROM gputrace_anomalies(%L, ''baseline'')', source),
                       'SELECT n, span_id, start_time, score FROM ' || kept || ' WHERE score >= 3 ORDER BY score DESC');
    aggregate := agree(
        format('SELECT operation, span_count, round(duration_mean * span_count), duration_max FROM gputrace_aggregate(%L)', source),
        'SELECT operation, count(*), sum(duration::float8), max(duration)::float8 FROM ' || kept || ' GROUP BY 1 ORDER BY 1');
END $f$;

-- Sources that end just before an edge, on it, and just after.
SELECT last, e.* FROM unnest('{16383, 16384, 16385, 65535, 65536, 65537, 1048700}'::int[]) last,
     edges_agree(format('SELECT * FROM spans WHERE span_id <= %s ORDER BY span_id', last), 1, last) e;

-- Every row of gputrace_score.
SELECT count(*), count(*) FILTER (WHERE g.span_id::int = span_index AND n = span_index
                                  AND score = CASE WHEN n > 1048600 THEN 0 WHEN (n + 1) % 16384 < 4 AND n > 2 THEN n ELSE n % 3 END) AS right
FROM (SELECT span_index, span_id, score, ordinality AS n
      FROM gputrace_score('SELECT * FROM spans ORDER BY span_id', 'baseline') WITH ORDINALITY) g;

CREATE TABLE packed AS SELECT * FROM gputrace_pack('SELECT * FROM spans ORDER BY span_id');
SELECT count(*), count(*) FILTER (WHERE span_id::int = ordinality) AS right FROM gputrace_unpack('packed') WITH ORDINALITY;

-- Where one call cuts its spans is its own affair, so two calls put the edge after a full chunk.
TRUNCATE packed;
INSERT INTO packed SELECT * FROM gputrace_pack('SELECT * FROM spans WHERE span_id <= 1048576 ORDER BY span_id');
INSERT INTO packed SELECT * FROM gputrace_pack('SELECT * FROM spans WHERE span_id > 1048576 ORDER BY span_id');
SELECT first_start, last_start, span_count FROM packed;
SELECT count(*), count(*) FILTER (WHERE span_id::int = ordinality) AS right FROM gputrace_unpack('packed') WITH ORDINALITY;

SELECT set_config('gputrace.max_rows_per_pass', pass_size, true) AS pass_size, (SELECT edges_agree('packed', 1, 1048700) WHERE pass_size > '')
FROM unnest('{16385, 2000000}'::text[]) pass_size;

-- Windows that start and end at edges.
SELECT first, last, e.* FROM (VALUES (16384, 65536), (16385, 65537), (1048576, 1048577)) v (first, last),
     edges_agree(gputrace_window('packed', timestamptz '2024-05-01' + first * interval '1 millisecond',
                                           timestamptz '2024-05-01' + (last + 1) * interval '1 millisecond'), first, last) e;

-- The last three anomalies are in both chunks: 1,048,578 and 1,048,577 in the second.
SELECT span_index, span_id FROM gputrace_anomalies('packed', 'baseline', top => 3);
SELECT operation, current_count, anomaly_count, max_span_id FROM gputrace_analyze('packed', 'baseline');

SELECT agree($$SELECT bucket_start, operation, span_count, anomaly_count, max_score
               FROM gputrace_timeline('packed', 'baseline') ORDER BY 1, 2$$,
             $$SELECT date_trunc('minute', start_time), operation, count(*), sum((score >= 3)::int), max(score)
               FROM scores GROUP BY 1, 2 ORDER BY 1, 2$$) AS timeline,
       agree($$SELECT span_count FROM gputrace_histogram('packed', 'baseline', '{1, 2, 3}')$$,
             'SELECT count(*) FROM scores WHERE operation < 4 GROUP BY least(score, 3) ORDER BY least(score, 3)') AS histogram;

DROP TABLE spans, packed CASCADE;
