-- Seeded groups compare as in plain SQL, bit for bit.
\i test/regress/setup.sql
\i test/regress/properties.sql

CREATE TABLE current AS SELECT * FROM random_groups(200, 100);
CREATE TABLE baseline AS SELECT * FROM random_groups(200, 110);
SELECT presence, problem FROM plain_compare('current', 'baseline') WHERE presence = 'both' OR problem IS NULL GROUP BY 1, 2 ORDER BY 1, 2;
SELECT * FROM comparing_agrees('', '{1, 2, 1000, 262144}');

TRUNCATE current, baseline;
INSERT INTO current SELECT * FROM random_groups(3000, 200);
INSERT INTO baseline SELECT * FROM random_groups(3000, 210);
SELECT * FROM comparing_agrees('duration_weight => 0.3, error_weight => 7.7, count_weight => 1.1, mean_floor => 3.3', '{1000}');

-- Thresholds that are some group's very score.
SELECT a.* FROM (SELECT score FROM plain_compare('current', 'baseline') WHERE score > 0.1 LIMIT 2) s,
     comparing_agrees(format('threshold => %s', score)) a;

-- Means and rates of every magnitude, and counts of up to 62 bits.
UPDATE current SET duration_mean = draw_extreme(hashtext(operation), 300), error_rate = least(draw_extreme(hashtext(operation), 310), 1),
                   span_count = (hashtextextended(operation, 1) & 4611686018427387903) >> span_count::int % 62;
UPDATE baseline SET duration_mean = draw_extreme(hashtext(operation), 320), error_rate = least(draw_extreme(hashtext(operation), 330), 1),
                    span_count = (hashtextextended(operation, 2) & 4611686018427387903) >> span_count::int % 62;
SELECT problem, count(*) > 10 AS occurs FROM plain_compare('current', 'baseline', mean_floor => 1e-37) GROUP BY 1 ORDER BY 1;
SELECT a.* FROM unnest(ARRAY[
    'mean_floor => 1e-37, count_weight => 0.7',
    'duration_weight => 1.1e-35, error_weight => 1.3e-9, count_weight => 1.7e-30, threshold => 1e-30',
    'duration_weight => 1.7e20, error_weight => 3e38, count_weight => 1e30',
    'duration_weight => 0, count_weight => 1, mean_floor => 1e-37']) policy, comparing_agrees(policy) a;

-- One group, and 100,000.
TRUNCATE current, baseline;
INSERT INTO current SELECT * FROM random_groups(1, 400);
INSERT INTO baseline SELECT * FROM random_groups(1, 410);
SELECT * FROM comparing_agrees();
TRUNCATE current, baseline;
INSERT INTO current SELECT * FROM random_groups(100000, 500);
INSERT INTO baseline SELECT * FROM random_groups(100000, 510);
SELECT * FROM comparing_agrees('count_weight => 0.1');
