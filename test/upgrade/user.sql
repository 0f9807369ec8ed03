-- What a user built on a release, beside the data of test/formats/contents.sql: a view on every function and view,
-- a function whose body pins what it calls, and privileges of their own.
CREATE SCHEMA mine;

CREATE VIEW mine.score AS SELECT * FROM gputrace_score('public.packed', 'public.groups');
CREATE VIEW mine.anomalies AS SELECT * FROM gputrace_anomalies('public.packed', threshold => 1, top => 5);
CREATE VIEW mine.score_summary AS SELECT * FROM gputrace_score_summary('public.spans', 'public.groups');
CREATE VIEW mine.timeline AS SELECT * FROM gputrace_timeline('public.traces', bucket => '1 hour');
CREATE VIEW mine.histogram AS SELECT * FROM gputrace_histogram('public.packed');
CREATE VIEW mine.aggregate AS SELECT * FROM gputrace_aggregate('public.packed');
CREATE VIEW mine.pooled AS SELECT *, gputrace_percentile(duration_sketch, 0.3) FROM gputrace_aggregate('public.groups');
CREATE VIEW mine.compare AS SELECT * FROM gputrace_compare('public.packed', 'public.groups');
CREATE VIEW mine.compare_summary AS SELECT * FROM gputrace_compare_summary('public.packed', 'public.groups');
CREATE VIEW mine.analyzed AS SELECT * FROM gputrace_analyze('public.packed', 'public.groups');
CREATE VIEW mine.pack AS SELECT first_start, last_start, span_count FROM gputrace_pack('public.traces');
CREATE VIEW mine.unpack AS SELECT * FROM gputrace_unpack(gputrace_window('public.packed', '2024-05-01', NULL));
CREATE VIEW mine.own_time AS SELECT * FROM gputrace_own_time('public.traces');
CREATE VIEW mine.stored_profiles AS SELECT hour, s.* FROM profiles, gputrace_profile_summary(profile) s;
CREATE VIEW mine.new_profiles AS SELECT s.* FROM gputrace_profile('public.traces'), gputrace_profile_summary(profile) s;
CREATE VIEW mine.status AS
SELECT (SELECT count(*) FROM gputrace_devices() WHERE executor = 'cpu') AS devices, (SELECT count(*) FROM gputrace_jobs()) AS jobs,
       (SELECT count(*) <= 1 FROM gputrace_last_run()) AS last_run, engine_pid > 0 AS is_running
FROM gputrace_status();
CREATE VIEW mine.reports AS SELECT name, source, window_length, baseline, baseline_length, measure FROM gputrace_reports;
CREATE VIEW mine.report_runs AS SELECT * FROM gputrace_report_runs;
CREATE VIEW mine.report_findings AS SELECT * FROM gputrace_report_findings;
CREATE VIEW mine.report_results AS SELECT * FROM gputrace_report_results;
CREATE VIEW mine.report_profiles AS SELECT * FROM gputrace_report_profiles;

CREATE FUNCTION mine.regressed(current text, baseline text) RETURNS SETOF text
BEGIN ATOMIC
    SELECT concat_ws(' ', operation, verdict, round(added_per_call)) FROM gputrace_regressions(current, baseline) WHERE is_regression;
END;

CREATE FUNCTION mine.try_a_report() RETURNS SETOF text
BEGIN ATOMIC
    SELECT gputrace_create_report('other', 'public.traces', baseline_length => '2 hours', schedule => 'none');
    SELECT gputrace_alter_report('other', threshold => 6);
    SELECT status FROM gputrace_run_report('other', '2024-05-06 03:00+00');
    SELECT gputrace_mute_finding(id), gputrace_accept_finding(id) FROM gputrace_report_findings WHERE report = 'other';
    SELECT concat_ws(' ', operation, resolution) FROM gputrace_report_findings WHERE report = 'other';
END;

CREATE ROLE analyst;
CREATE ROLE guest;
REVOKE EXECUTE ON FUNCTION gputrace_pack(text), gputrace_regressions FROM PUBLIC;
GRANT EXECUTE ON FUNCTION gputrace_pack(text), gputrace_regressions TO analyst;
REVOKE SELECT ON gputrace_report_findings FROM PUBLIC;
GRANT SELECT ON gputrace_report_findings TO analyst;
