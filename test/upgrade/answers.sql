-- What must be the same with the release, with the new library under the release's SQL, and after the update. It leaves
-- the database as it found it. A line that starts with "-->" is expected output; test/formats/contents.sql says why.
SET client_min_messages = error;

-- Each view's rows, which the release itself vouches for.
SELECT format($$SELECT 'view %1$s', v FROM mine.%1$I v ORDER BY v::text$$, viewname) FROM pg_views WHERE schemaname = 'mine' ORDER BY 1 \gexec

SELECT mine.regressed('SELECT * FROM traces WHERE hour = 4', $$SELECT * FROM profiles WHERE hour < 3 AND measure = 'own time'$$);
--> root slower 30
SELECT count(*) FROM mine.regressed('SELECT * FROM traces WHERE hour = 2', $$SELECT * FROM profiles WHERE hour < 2 AND measure = 'own time'$$);
--> 0

SELECT role, has_function_privilege(role, 'gputrace_pack(text)', 'EXECUTE'),
       has_function_privilege(role, 'gputrace_regressions'::regproc, 'EXECUTE'), has_table_privilege(role, 'gputrace_report_findings', 'SELECT')
FROM unnest('{analyst, guest}'::name[]) role;
--> analyst|t|t|t
--> guest|f|f|f

BEGIN;
SELECT status FROM gputrace_run_report('hourly', '2024-05-06 04:00+00');
--> regressed
SELECT operation, state FROM gputrace_report_findings;
--> root|ongoing
SELECT mine.try_a_report();
--> root accepted
SELECT FROM gputrace_drop_report('other');
SELECT name FROM gputrace_reports;
--> hourly
ROLLBACK;
