-- A user's views on the functions of gputrace_cluster.
CREATE VIEW mine.cluster_aggregate AS SELECT * FROM gputrace_cluster_aggregate('traces', 'spans');
CREATE VIEW mine.cluster_compare AS SELECT * FROM gputrace_cluster_compare('traces', 'spans', 'spans');
CREATE VIEW mine.cluster_score_summary AS SELECT * FROM gputrace_cluster_score_summary('traces', 'spans');
CREATE VIEW mine.cluster_anomalies AS SELECT * FROM gputrace_cluster_anomalies('traces', 'spans', threshold => 1, top => 5);
CREATE VIEW mine.cluster_profile AS
SELECT operation, span_count FROM gputrace_cluster_profile('traces', 'spans'), gputrace_profile_summary(profile);
CREATE VIEW mine.cluster_regressions AS
SELECT service, operation, current_count, is_regression FROM gputrace_cluster_regressions('traces', 'spans', 'spans');
