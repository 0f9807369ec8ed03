-- The shop's release again, asked of a coordinator that holds no spans.

\set before '$$SELECT * FROM spans WHERE label = ''before''$$'
\set after '$$SELECT * FROM spans WHERE label = ''after''$$'

\echo '\n== The cluster: a foreign server, with a connection string for each shard\n'
\set ECHO queries
SELECT option_name, option_value FROM pg_foreign_server, pg_options_to_table(srvoptions) WHERE srvname = 'traces';
\set ECHO none

\echo '== Regressions: each shard sends a profile of each operation, and the coordinator pools them\n'
\set ECHO queries
SELECT service, operation, verdict, explanation
FROM gputrace_cluster_regressions('traces', :after, :before)
WHERE is_regression;
\set ECHO none

\echo '== Anomalies: the coordinator sends its baseline to the shards, and merges their top rows\n'
\echo 'An operation needs 30 spans in its baseline here: with one or two it has hardly any spread, so a usual span can score thousands.\n'
\set ECHO queries
CREATE TABLE baseline AS SELECT * FROM gputrace_cluster_aggregate('traces', :before);
SELECT shard, trace_id, service, operation, duration AS ms, round(score::numeric, 1) AS score
FROM gputrace_cluster_anomalies('traces', :after, local_baseline => 'baseline', min_baseline_count => 30, top => 10);
SELECT span_count, anomaly_count, invalid_count, problems
FROM gputrace_cluster_score_summary('traces', :after, local_baseline => 'baseline', min_baseline_count => 30);
