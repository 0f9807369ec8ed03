-- The reports of reports-before.sql, on the new library. A line that starts with "-->" is expected output.
SET client_min_messages = error;
BEGIN;
CREATE FUNCTION run(report text, first int, last int) RETURNS text
RETURN (SELECT string_agg(status, ' ' ORDER BY h) FROM generate_series(first, last) h, gputrace_run_report(report, hour(h)));

-- Set against each other, these would be regressions.
SELECT operation, round(old.mean), round(new.current_mean)
FROM old_means old
JOIN gputrace_regressions(gputrace_window('spans', hour(4), hour(5)), gputrace_window('spans', hour(5), hour(6))) new USING (operation)
WHERE operation IN ('call', 'query', 'root') ORDER BY 1;
--> call|10|20
--> query|28|46
--> root|0|170

-- The open finding goes on and ends, the fault of hour 7 is found, and nothing else is.
SELECT name, run(name, 4, 8) FROM gputrace_reports ORDER BY 1;
--> pinned|regressed regressed healthy regressed healthy
--> trailing|regressed regressed healthy regressed healthy
--> weekly|regressed regressed healthy regressed healthy
SELECT operation, extract(hour FROM first_window), extract(hour FROM last_window), resolution, count(*)
FROM gputrace_report_findings GROUP BY 1, 2, 3, 4 ORDER BY 1;
--> pay|3|5|recovered|3
--> serve|7|7|recovered|3

-- Once the release's windows have left a baseline, the new own time is compared: that of "root" triples, which was 0 before.
UPDATE spans SET duration = duration + 340 WHERE operation = 'root' AND start_time >= hour(12);
SELECT run('trailing', 9, 12), run('weekly', 172, 172);
--> healthy healthy healthy regressed|regressed
SELECT report, operation, get_byte(decode(substr(baseline_profile::text, 3, 2), 'hex'), 0), round(baseline_mean), round(current_mean)
FROM gputrace_report_results WHERE window_start >= hour(12) AND is_regression ORDER BY 1;
--> trailing|root|2|170|510
--> weekly|root|2|170|510
ROLLBACK;
