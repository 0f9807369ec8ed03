-- Timelines, histograms and analyses of seeded spans are what plain SQL makes of their scores.
\i test/regress/setup.sql
\i test/regress/properties.sql
\set ordered 'SELECT * FROM spans ORDER BY id'

CREATE TABLE spans AS SELECT * FROM random_spans(200, 20, 100);
CREATE TABLE baseline AS SELECT * FROM random_groups(330, 110);
CREATE VIEW scores AS SELECT * FROM plain_score('spans', 'baseline');
SELECT set_config('gputrace.max_rows_per_pass', pass_size, true) AS pass_size, timeline_agrees(:'ordered', '10 minutes'),
       histogram_agrees(:'ordered', '{0.1, 1, 3}'), analysis_agrees(:'ordered')
FROM unnest('{1, 2}'::text[]) pass_size;

TRUNCATE spans;
INSERT INTO spans SELECT * FROM random_spans(20000, 300, 200);
UPDATE spans SET start_time = CASE id % 200 WHEN 0 THEN start_time - interval '1 hour' END WHERE id % 100 = 0;
DROP VIEW scores;
CREATE TABLE scores AS SELECT * FROM plain_score('spans', 'baseline');
CREATE TABLE packed AS SELECT * FROM gputrace_pack(:'ordered');

SELECT bucket::text, timeline_agrees(:'ordered', bucket) AS rows, timeline_agrees('packed', bucket) AS chunks
FROM unnest('{1 minute, 7 minutes 1.000003 seconds, 1 day}'::interval[]) bucket;

-- Bounds that are some span's very score, and others a hair to either side of one.
SELECT array_agg(score * (1 + (span_index % 3 - 1) * 1e-12) ORDER BY score) AS bounds
FROM (SELECT DISTINCT ON (score) score, span_index FROM scores WHERE span_index % 100 = 1 AND score > 0) s \gset
SELECT histogram_agrees(:'ordered', :'bounds') AS rows, histogram_agrees('packed', :'bounds') AS chunks;

SELECT analysis_agrees(:'ordered') AS rows, analysis_agrees('packed') AS chunks;

SET gputrace.max_rows_per_pass = 1000;
SELECT timeline_agrees('packed', '5 minutes'), histogram_agrees('packed', :'bounds'), analysis_agrees('packed');
RESET gputrace.max_rows_per_pass;

-- A window over the chunk gives what the rows in it would, numbered from 1.
SELECT gputrace_window('packed', '2024-05-01 12:10:30', '2024-05-01 12:41') AS trimmed \gset
CREATE TABLE kept AS SELECT * FROM spans WHERE start_time >= '2024-05-01 12:10:30' AND start_time < '2024-05-01 12:41';
UPDATE kept SET id = n FROM (SELECT id, row_number() OVER (ORDER BY id) AS n FROM kept) k WHERE k.id = kept.id;
DROP TABLE spans, scores;
ALTER TABLE kept RENAME TO spans;
CREATE TABLE scores AS SELECT * FROM plain_score('spans', 'baseline');
SELECT * FROM scoring_agrees(:'trimmed', '', '{1000, 262144}');
SELECT timeline_agrees(:'trimmed', '5 minutes'), histogram_agrees(:'trimmed', :'bounds'), analysis_agrees(:'trimmed'),
       aggregates_agree(format('SELECT * FROM gputrace_aggregate(%L)', :'trimmed'), $$SELECT * FROM plain_aggregate('spans')$$);
