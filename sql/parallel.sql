-- Parallel workers read a source, and the answers are those of a serial read.
\i test/regress/setup.sql
\i test/regress/properties.sql

CREATE TABLE spans AS SELECT * FROM random_spans(150000, 500, 100);
CREATE TABLE baseline AS SELECT * FROM random_groups(500, 110);
CREATE TABLE scores AS SELECT * FROM plain_score('spans', 'baseline');
CREATE TABLE groups AS SELECT * FROM plain_aggregate('spans');
ANALYZE spans;

SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;

-- span_index depends on which worker comes first, and so do ties; no two of these anomalies' ids do.
CREATE VIEW checks (name, verdict) AS VALUES
    ('summary', agree($$SELECT span_count, anomaly_count, invalid_count, max_score, max_trace_id, max_span_id, flags
                        FROM gputrace_score_summary('spans', 'baseline')$$,
                      $$SELECT span_count, anomaly_count, invalid_count, max_score, max_trace_id, max_span_id, flags
                        FROM plain_summary('scores')$$)),
    ('anomalies', agree($$SELECT trace_id, span_id, service, operation, start_time, duration, score
                          FROM gputrace_anomalies('spans', 'baseline') ORDER BY span_id$$,
                        $$SELECT trace_id, span_id, service, operation, start_time, duration, score
                          FROM scores WHERE is_anomaly ORDER BY span_id$$)),
    ('top', agree($$SELECT span_id, score FROM gputrace_anomalies('spans', 'baseline', top => 10)$$,
                  'SELECT span_id, score FROM scores ORDER BY score DESC LIMIT 10')),
    ('aggregate', aggregates_agree($$SELECT * FROM gputrace_aggregate('spans')$$, 'TABLE groups')),
    ('timeline', timeline_agrees('spans', '20 minutes')),
    ('histogram', histogram_agrees('spans', '{1, 3, 100}'));
TABLE checks;
SET parallel_leader_participation = off;
TABLE checks;

-- Each span still has an index of its own.
SELECT count(DISTINCT span_index), min(span_index), max(span_index), count(DISTINCT span_id) FROM gputrace_score('spans', 'baseline');

-- With ORDER BY, the indexes are the serial ones.
SELECT agree($$SELECT span_index FROM gputrace_anomalies('SELECT * FROM spans ORDER BY id', 'baseline', top => 100)$$,
             'SELECT span_index FROM scores ORDER BY score DESC, span_index LIMIT 100');

CREATE TABLE packed (first_start timestamptz, last_start timestamptz, span_count integer, chunk gputrace_chunk);
INSERT INTO packed SELECT * FROM gputrace_pack('spans');
SELECT agree($$SELECT * FROM gputrace_unpack('packed') ORDER BY span_id$$,
             'SELECT trace_id, span_id, parent_span_id, service, operation, start_time, single(duration)::real,
                     coalesce(is_error, false) FROM spans ORDER BY span_id');

-- That workers did the reading: these spans are errors exactly if another process than ours reads them.
CREATE FUNCTION reader() RETURNS integer LANGUAGE internal PARALLEL SAFE AS 'pg_backend_pid';
SELECT format('SELECT 1 AS operation, 0 AS duration, reader() <> %s AS is_error FROM spans', pg_backend_pid()) AS source,
       'SELECT 1 AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate' AS level \gset
CREATE TABLE read_by_workers (call text, spans bigint);
INSERT INTO read_by_workers SELECT 'summary', anomaly_count FROM gputrace_score_summary(:'source', :'level', threshold => 1);
INSERT INTO read_by_workers SELECT 'anomalies', count(*) FROM gputrace_anomalies(:'source', :'level', threshold => 1);
INSERT INTO read_by_workers SELECT 'aggregate', span_count * error_rate FROM gputrace_aggregate(:'source');
TRUNCATE packed;
INSERT INTO packed SELECT * FROM gputrace_pack(:'source');
INSERT INTO read_by_workers SELECT 'pack', count(*) FROM gputrace_unpack('packed') WHERE is_error;
TABLE read_by_workers;

-- None do if the user allows none, or none is free.
SET max_parallel_workers_per_gather = 0;
SELECT span_count, error_rate FROM gputrace_aggregate(:'source');
SET max_parallel_workers_per_gather = 2;
SET max_parallel_workers = 0;
SELECT span_count, error_rate FROM gputrace_aggregate(:'source');
RESET max_parallel_workers;

-- Workers see this transaction's writes; a temporary table is read without them.
BEGIN;
DELETE FROM spans WHERE id > 100000;
SELECT span_count FROM gputrace_score_summary('spans', 'baseline');
CREATE TEMP TABLE temporary AS SELECT * FROM spans WHERE id <= 1000;
SELECT span_count FROM gputrace_score_summary('temporary', 'baseline');
ROLLBACK;

-- The setting that forces whole queries into a worker loses no spans.
BEGIN;
SELECT set_config(name, 'on', true) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
\set unsplittable 'SELECT n AS operation, n AS duration, false AS is_error FROM generate_series(1, 30) n'
SELECT (SELECT span_count FROM gputrace_score_summary(:'unsplittable')) AS scored,
       (SELECT span_count FROM gputrace_pack(:'unsplittable')) AS packed;
COMMIT;

-- A worker's error is the call's, and the next call is right.
SELECT refusal($$SELECT * FROM gputrace_aggregate('SELECT *, 1 / (id - 140000) AS duration FROM spans')$$);
SELECT span_count FROM gputrace_score_summary('spans', 'baseline');

-- A source that is parallel within: a join, an aggregate, and a union.
SELECT sum(span_count + invalid_count) = (SELECT count(*) FROM spans JOIN baseline USING (operation)) AS joined
FROM gputrace_aggregate('SELECT s.* FROM spans s JOIN baseline USING (operation)');
SELECT span_count, duration_mean FROM gputrace_aggregate(
    'SELECT 1 AS operation, count(*) AS duration, false AS is_error FROM spans GROUP BY id % 10');
SELECT span_count FROM gputrace_score_summary('TABLE spans UNION ALL TABLE spans', 'baseline');
