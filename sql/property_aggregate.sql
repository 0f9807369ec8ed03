-- Seeded spans aggregate as in plain SQL, and any split of them pools to the whole.
\i test/regress/setup.sql

CREATE FUNCTION aggregating_agrees(pass_size integer = 262144) RETURNS text LANGUAGE sql AS $f$
    SELECT set_config('gputrace.max_rows_per_pass', pass_size::text, true);
    SELECT aggregates_agree($$SELECT * FROM gputrace_aggregate('spans')$$, $$SELECT * FROM plain_aggregate('spans')$$);
$f$;

-- Splits the spans at random, and pools the parts' aggregates.
CREATE FUNCTION pooling_agrees(parts integer, OUT moments text, OUT sketches text) LANGUAGE plpgsql AS $f$
BEGIN
    CREATE TEMP TABLE rollups AS
    SELECT a.* FROM generate_series(0, parts - 1) part,
         gputrace_aggregate(format('SELECT * FROM spans WHERE floor(draw(id, 7) ^ 2 * %s) = %s', parts, part)) a;
    moments := aggregates_agree($$SELECT * FROM gputrace_aggregate('rollups')$$, $$SELECT * FROM gputrace_aggregate('spans')$$);
    sketches := agree($$SELECT duration_sketch FROM gputrace_aggregate('rollups')$$,
                      $$SELECT duration_sketch FROM gputrace_aggregate('spans')$$);
    DROP TABLE rollups;
END $f$;

CREATE TABLE spans AS SELECT * FROM random_spans(200, 10, 100);
SELECT pass_size, aggregating_agrees(pass_size) FROM unnest('{1, 2, 1000, 262144}'::int[]) pass_size;

TRUNCATE spans;
INSERT INTO spans SELECT * FROM random_spans(40000, 300, 200);
SELECT pass_size, aggregating_agrees(pass_size) FROM unnest('{1000, 262144}'::int[]) pass_size;
SELECT parts, p.* FROM unnest('{1, 2, 24}'::int[]) parts, pooling_agrees(parts) p;

-- The sketches are the same on every executor.
CREATE TABLE sketches AS SELECT duration_sketch FROM gputrace_aggregate('spans');
BEGIN;
SET LOCAL gputrace.executor = cpu;
SELECT agree($$SELECT duration_sketch FROM gputrace_aggregate('spans')$$, 'TABLE sketches');
COMMIT;

-- Large durations that barely differ.
UPDATE spans SET duration = 1e9 + 64 * floor(draw(id, 300) * 200);
SELECT aggregating_agrees(), p.* FROM pooling_agrees(5) p;

-- Durations of every magnitude within each group, from 0 to too large.
UPDATE spans SET duration = single(draw_extreme(id, 400));
SELECT aggregating_agrees(), p.* FROM pooling_agrees(5) p;

-- One group with nine tenths of the spans.
UPDATE spans SET duration = draw(id, 500) * 100;
UPDATE spans SET service = 'hot', operation = 'hot' WHERE draw(id, 510) < 0.9;
SELECT aggregating_agrees();

-- One group, and 100,000.
TRUNCATE spans;
INSERT INTO spans SELECT * FROM random_spans(70000, 1, 600);
SELECT aggregating_agrees();
TRUNCATE spans;
INSERT INTO spans SELECT * FROM random_spans(150000, 100000, 700);
SELECT aggregating_agrees();
