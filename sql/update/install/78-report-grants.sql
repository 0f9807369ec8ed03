
-- The views of 0.1.0 keep their grants, which an administrator may have narrowed.

-- The functions of 0.1.0 that called these have been replaced by now.
DROP FUNCTION gputrace_internal.judge_window(gputrace_internal.reports, timestamptz),
    gputrace_internal.store_results(gputrace_internal.reports, timestamptz), gputrace_internal.stored_baseline(bigint);

SELECT gputrace_internal.warn_if_cron_blocks() FROM gputrace_internal.reports WHERE schedule IS NOT NULL LIMIT 1;
