-- Scores the search for regressions on the cases in $FOLDER, and leaves the results in "scores" and "hearing".
CREATE EXTENSION gputrace;
\ir load.sql

-- Many cases share each file of their baseline.
CREATE VIEW baseline_files AS SELECT DISTINCT string_to_table(baseline, ',') AS file FROM cases;
CREATE TABLE groups AS SELECT * FROM baseline_files, gputrace_aggregate(of_files('spans', file));
CREATE TABLE profiles AS
SELECT * FROM baseline_files, unnest('{own time,duration}'::text[]) measure, gputrace_profile(of_files('spans', file), measure);

CREATE FUNCTION findings(c cases, measure text, condition text = 'true') RETURNS TABLE (service text, cost float8)
LANGUAGE sql AS $$
    SELECT service, service_cost FROM gputrace_regressions(of_files('spans', c.current, condition),
                                                           of_files('profiles', c.baseline, format('measure = %L', $2)))
    WHERE is_regression
$$;

CREATE TABLE alarms (place integer, method text, draw integer, name text, service text, cost float8);
INSERT INTO alarms
SELECT 1, '`gputrace_compare`', 1, name, service, score
FROM cases, gputrace_compare(of_files('spans', current), format('SELECT * FROM gputrace_aggregate(%L)', of_files('groups', baseline)))
WHERE is_regression
UNION ALL
SELECT 2, '`gputrace_regressions` on durations', 1, name, f.* FROM cases, findings(cases, 'duration') f
UNION ALL
SELECT 3, '`gputrace_regressions`', 1, name, f.* FROM cases, findings(cases, 'own time') f
UNION ALL
SELECT 4, 'the same, with 5% of the current spans dropped (worst of 5 draws)', draw, name, f.*
FROM cases, generate_series(1, 5) draw,
     findings(cases, 'own time', format('hashtextextended(trace_id || span_id, %s) %% 20 <> 0', draw)) f;

-- "visible" is - for a fault-free case, yes for a latency fault and indirect for a code fault.
CREATE VIEW scores AS
SELECT place, method, max(alarms) AS alarms, min(latency) AS latency, min(code) AS code
FROM (SELECT place, method, count(*) FILTER (WHERE visible = '-') AS alarms,
             count(*) FILTER (WHERE visible = 'yes' AND service = faulty_service) AS latency,
             count(*) FILTER (WHERE visible = 'indirect' AND service = faulty_service) AS code
      FROM (SELECT DISTINCT ON (place, draw, name) * FROM alarms ORDER BY place, draw, name, cost DESC, service) firsts
      JOIN cases USING (name) GROUP BY place, method, draw) draws
GROUP BY place, method;

-- The own times of fault-free windows, made longer. As durations no group's verdict depends on another group's
-- current spans, so one call tries every operation.
CREATE UNLOGGED TABLE own_times AS
SELECT file, service, operation, duration, is_error
FROM (TABLE baseline_files UNION SELECT current FROM cases WHERE visible = '-') files, gputrace_own_time(of_files('spans', file));
CREATE INDEX ON own_times (file);
CREATE TABLE hearing AS
SELECT factor, count(*) FILTER (WHERE verdict LIKE 'slower%') AS found, count(*) AS tried
FROM cases, unnest('{2,1.25}'::float8[]) factor,
     gputrace_regressions(format('SELECT *, duration * %s AS duration FROM (%s) s', factor, of_files('own_times', current)),
                          of_files('own_times', baseline))
WHERE visible = '-' AND current_count >= 30 AND baseline_mean >= 2
GROUP BY factor;

SELECT format(E'| method | alarms in %s fault-free cases | faulty service first, of %s latency faults | of %s code faults |\n'
              '|---|---|---|---|', count(*) FILTER (WHERE visible = '-'), count(*) FILTER (WHERE visible = 'yes'),
              count(*) FILTER (WHERE visible = 'indirect'))
FROM cases;
SELECT format('| %s | %s | %s | %s |', method, alarms, latency, code) FROM scores ORDER BY place;
SELECT E'\n| own time multiplied by | found, of the operations with 30 spans and 2 ms |\n|---|---|';
SELECT format('| %s | %s of %s |', factor, found, tried) FROM hearing ORDER BY factor DESC;
