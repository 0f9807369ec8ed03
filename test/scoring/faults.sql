-- Scores the search for regressions on what faults-profiles.sql made, and leaves the results in "scores", "others" and
-- "hearing".
CREATE FUNCTION findings(current text, baseline text, measure text = 'own time', draw integer = 0)
RETURNS TABLE (service text, cost float8, began_to_fail boolean) LANGUAGE sql AS $$
    SELECT service, service_cost, baseline_error_rate = 0 AND current_error_rate >= 0.5
    FROM gputrace_regressions(of_files('profiles', current, format('measure = %L AND draw = %s', $3, draw)),
                              of_files('profiles', baseline, format('measure = %L AND draw = 0', $3)))
    WHERE is_regression
$$;

CREATE TABLE alarms (place integer, method text, draw integer, name text, service text, cost float8);
INSERT INTO alarms
SELECT 1, '`gputrace_compare`', 0, name, service, score
FROM cases, gputrace_compare(of_files('groups', current), format('SELECT * FROM gputrace_aggregate(%L)', of_files('groups', baseline)))
WHERE is_regression
UNION ALL
SELECT 2, '`gputrace_regressions` on durations', 0, name, service, cost FROM cases, findings(current, baseline, 'duration')
UNION ALL
SELECT 3, '`gputrace_regressions`', 0, name, service, cost FROM cases, findings(current, baseline)
UNION ALL
SELECT 4, 'the same, with 5% of the current spans dropped (worst of 5 draws)', draw, name, service, cost
FROM cases, generate_series(1, 5) draw, findings(current, baseline, draw => draw);

-- "visible" is - for a fault-free case, yes for a latency fault and indirect for a code fault.
CREATE VIEW scores AS
SELECT place, method, max(alarms) AS alarms, min(latency) AS latency, min(code) AS code
FROM (SELECT place, method, count(*) FILTER (WHERE visible = '-') AS alarms,
             count(*) FILTER (WHERE visible = 'yes' AND service = faulty_service) AS latency,
             count(*) FILTER (WHERE visible = 'indirect' AND service = faulty_service) AS code
      FROM (SELECT DISTINCT ON (place, draw, name) * FROM alarms ORDER BY place, draw, name, cost DESC, service) firsts
      JOIN cases USING (name) GROUP BY place, method, draw) draws
GROUP BY place, method;

-- Each fault-free minute against each other of its system and day, which a file's name starts with.
CREATE TABLE others AS
SELECT a.file AS current, b.file AS baseline, f.*
FROM healthy_files a JOIN healthy_files b ON left(a.file, 11) = left(b.file, 11) AND a.file <> b.file,
     LATERAL (SELECT count(*) > 0 AS alarms, bool_or(began_to_fail) AS began_to_fail FROM findings(a.file, b.file)) f;

CREATE TABLE hearing AS
SELECT factor, count(*) FILTER (WHERE verdict LIKE 'slower%') AS found, count(*) AS tried
FROM cases, unnest('{2,1.25}'::float8[]) factor,
     gputrace_regressions(of_files('stretched', current, 'factor = ' || factor), of_files('stretched', baseline, 'factor = 1'))
WHERE visible = '-' AND current_count >= 30 AND baseline_mean >= 2
GROUP BY factor;

SELECT format(E'| method | alarms in %s fault-free cases | faulty service first, of %s latency faults | of %s code faults |\n'
              '|---|---|---|---|', count(*) FILTER (WHERE visible = '-'), count(*) FILTER (WHERE visible = 'yes'),
              count(*) FILTER (WHERE visible = 'indirect'))
FROM cases;
SELECT format('| %s | %s | %s | %s |', method, alarms, latency, code) FROM scores ORDER BY place;
SELECT format(E'\n| one fault-free minute against one other | pairs, of %s |\n|---|---|\n| alarms | %s, or %s%% |\n'
              '| of those, where an operation went from no failures to half or more | %s |', count(*),
              count(*) FILTER (WHERE alarms), round(100 * avg(alarms::integer), 1), count(*) FILTER (WHERE began_to_fail))
FROM others;
SELECT E'\n| own time multiplied by | found, of the operations with 30 spans and 2 ms |\n|---|---|';
SELECT format('| %s | %s of %s |', factor, found, tried) FROM hearing ORDER BY factor DESC;
