-- A report over the half hours before and after the shop's release, in windows of five minutes. On a live server,
-- "gputrace watch" or pg_cron would run it.
SET client_min_messages = warning;
\o /dev/null
SELECT gputrace_create_report('shop', 'spans', window_length => '5 minutes', cluster => :cluster, baseline => 'pinned',
                              pinned => 'usual');
SELECT FROM generate_series(timestamptz '2024-05-01 11:30+00', '2024-05-01 12:25+00', '5 minutes') AS moment,
            gputrace_run_report('shop', moment);
