-- A report over the shop's last hour and a half. On a live server, pg_cron would run it.

\echo '\n== A report: every five minutes is judged against half an hour before the release, and each regression is one finding\n'
SET client_min_messages = warning;
\set ECHO queries
\o /dev/null
SELECT gputrace_create_report('shop', 'spans', window_length => '5 minutes', baseline => 'pinned',
                              pinned => gputrace_window('spans', '2024-05-01 11:00+00', '2024-05-01 11:30+00'));
\o
SELECT status, count(*) AS runs, min(window_start) AS first
FROM generate_series(timestamptz '2024-05-01 11:30+00', '2024-05-01 12:55+00', '5 minutes') AS moment,
     gputrace_run_report('shop', moment)
GROUP BY status ORDER BY first;
