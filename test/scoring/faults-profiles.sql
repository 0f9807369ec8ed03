-- Loads the cases in $FOLDER, and profiles each window in each of the ways that faults.sql tries.
\ir ../faults/load.sql

CREATE VIEW healthy_files AS
SELECT string_to_table(baseline, ',') AS file FROM cases UNION SELECT current FROM cases WHERE visible = '-';
CREATE VIEW files AS TABLE healthy_files UNION SELECT current FROM cases;

CREATE TABLE groups AS SELECT * FROM files, gputrace_aggregate(of_files('spans', file));

-- Draw 0 has every span, and each other draw lacks a different 5%.
CREATE TABLE profiles AS
SELECT file, measure, 0 AS draw, p.* FROM files, unnest('{own time,duration}'::text[]) measure, gputrace_profile(of_files('spans', file), measure) p
UNION ALL
SELECT current, 'own time', draw, p.* FROM cases, generate_series(1, 5) draw,
       gputrace_profile(of_files('spans', current, format('hashtextextended(trace_id || span_id, %s) %% 20 <> 0', draw))) p;
CREATE INDEX ON profiles (file, draw);

-- The own times of fault-free windows, made longer. As durations no group's verdict depends on another group's
-- current spans, so one call tries every operation.
CREATE UNLOGGED TABLE own_times AS
SELECT file, service, operation, start_time, duration, is_error FROM healthy_files, gputrace_own_time(of_files('spans', file));
CREATE INDEX ON own_times (file);
CREATE TABLE stretched AS
SELECT file, factor, p.* FROM healthy_files, unnest('{1,2,1.25}'::float8[]) factor,
       gputrace_profile(format('SELECT *, duration * %s AS duration FROM (%s) s', factor, of_files('own_times', file))) p;
CREATE INDEX ON stretched (file);
ANALYZE profiles, stretched;
