-- Seeded spans score as in plain SQL, bit for bit.
\i test/regress/setup.sql
\i test/regress/properties.sql
\set ordered 'SELECT * FROM spans ORDER BY id'

-- The smallest passes.
CREATE TABLE spans AS SELECT * FROM random_spans(200, 40, 100);
CREATE TABLE baseline AS SELECT * FROM random_groups(40, 110);
SELECT * FROM scoring_agrees(:'ordered', '', '{1, 2, 1000, 262144}');

-- Policies. Weights that are no powers of two show a fused or reordered step.
TRUNCATE spans, baseline;
INSERT INTO spans SELECT * FROM random_spans(5000, 300, 200);
INSERT INTO baseline SELECT * FROM random_groups(300, 210);
SELECT problem, count(*) > 10 AS occurs FROM plain_score('spans', 'baseline') GROUP BY 1 ORDER BY 1;
SELECT a.* FROM unnest(ARRAY[
    $$duration_mode => 'two-sided', threshold => 0.7$$,
    'duration_weight => 0.3, error_weight => 7.7, deviation_floor => 3.3',
    'threshold => 0, min_baseline_count => 50']) policy, scoring_agrees(:'ordered', policy, '{1000}') a;

-- Thresholds that are some span's very score.
SELECT a.* FROM (SELECT score FROM plain_score('spans', 'baseline') WHERE score > 1 LIMIT 2) s,
     scoring_agrees(:'ordered', format('threshold => %s', score)) a;

-- Operands of every magnitude, so that each step overflows and underflows somewhere.
TRUNCATE spans, baseline;
INSERT INTO spans SELECT * FROM random_spans(5000, 1000, 300);
INSERT INTO baseline SELECT * FROM random_groups(1000, 310);
UPDATE spans SET duration = draw_extreme(id, 320);
UPDATE baseline SET duration_mean = draw_extreme(hashtext(operation), 330), duration_stddev = draw_extreme(hashtext(operation), 340),
                    error_rate = least(draw_extreme(hashtext(operation), 350), 1);
SELECT problem, count(*) > 10 AS occurs FROM plain_score('spans', 'baseline', deviation_floor => 1e-37) GROUP BY 1 ORDER BY 1;
SELECT a.* FROM unnest(ARRAY[
    'deviation_floor => 1e-37',
    $$duration_mode => 'two-sided', deviation_floor => 1e-37, duration_weight => 1.1e-20, error_weight => 1.3e-9, threshold => 1e-30$$,
    $$duration_mode => 'two-sided', duration_weight => 1.7e20, error_weight => 3e38$$,
    'duration_weight => 0, threshold => 0.5']) policy, scoring_agrees(:'ordered', policy) a;

-- One group, and 100,000.
TRUNCATE spans, baseline;
INSERT INTO spans SELECT * FROM random_spans(20000, 1, 400);
INSERT INTO baseline SELECT * FROM random_groups(1, 410);
SELECT * FROM scoring_agrees(:'ordered', '', '{1000, 262144}');
TRUNCATE spans, baseline;
INSERT INTO spans SELECT * FROM random_spans(110000, 100000, 500);
INSERT INTO baseline SELECT * FROM random_groups(100000, 510);
SELECT * FROM scoring_agrees(:'ordered');
