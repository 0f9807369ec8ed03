#!/usr/bin/env bash
# What goes wrong in a cluster is an error that names the shard, and never a partial answer.
set -euo pipefail
# shellcheck source=test/cluster/setup.sh
. test/cluster/setup.sh

strict_psql -f test/cluster/spans.sql
cluster_spread spans
count="SELECT span_count FROM gputrace_cluster_score_summary('traces', 'spans');"
ask() { echo "SELECT 'rows: ' || count(*) FROM gputrace_cluster_aggregate('${2:-traces}', '$1');"; }

# await NUMBER CONDITION: until the shard's pg_stat_activity meets it, for a minute at most.
await() {
	for _ in {1..600}; do
		[ "$(on_shard "$1" -c "SELECT $2 FROM pg_stat_activity")" != t ] || return 0
		sleep 0.1
	done
	return 1
}
sleepers="count(*) FILTER (WHERE wait_event = 'PgSleep')"

says 'an unknown cluster' "$(ask spans nothing)" '^ERROR:  42704: there is no cluster "nothing"'
says 'no baseline' "SELECT gputrace_cluster_compare('traces', 'spans')" '^ERROR:  22023: give either baseline or local_baseline'
says 'two baselines' "SELECT gputrace_cluster_anomalies('traces', 'spans', 'spans', local_baseline => 'spans')" '^ERROR:  22023: give either'
says 'a bad argument' "SELECT gputrace_cluster_anomalies('traces', 'spans', top => -1)" '^ERROR:  22023: .*top must be at least 0'
says 'a threshold that is no number' "SELECT gputrace_cluster_anomalies('traces', 'spans', threshold => 'NaN')" '^ERROR:  22023: .*threshold must'
says 'a source that would write' "$(ask 'TABLE spans; DROP TABLE spans')" '^ERROR:  22023: shard 0 .*more than one statement'

on_shard 2 -c 'ALTER TABLE spans RENAME is_error TO failed'
says "one shard's error keeps its code, detail and hint" "$(ask spans)" \
	'^ERROR:  42703: shard 2 of "traces": source "spans" has no column "is_error".DETAIL:  Its columns are .*HINT:  Name one'
on_shard 2 -c 'ALTER TABLE spans RENAME failed TO is_error'

strict_psql -c "
	CREATE SERVER \"it's \"\"twice\" FOREIGN DATA WRAPPER plproxy OPTIONS (p0 'host=$(shard_host 0) dbname=postgres', p1 'host=$(shard_host 0) dbname=postgres');
	CREATE USER MAPPING FOR PUBLIC SERVER \"it's \"\"twice\" OPTIONS (user 'postgres')"
says 'a shard that is listed twice' "$(ask spans "it''s \"twice")" "^ERROR:  42710: shard 0 of \"it's \"twice\": .* same connection string as shard 1"

on_shard 1 -c 'DROP EXTENSION gputrace_cluster'
says 'a shard without the extension' "$(ask spans)" '^ERROR:  3F000: shard 1 of "traces": its database lacks the extension'
says 'a report needs the extension' "\\c - - $(shard_host 1)
	SELECT gputrace_create_report('r', 'spans', cluster => 'traces')" '^ERROR:  42704: .* needs the extension gputrace_cluster'
says "the extension needs gputrace's schema" "\\c - - $(shard_host 1)
	CREATE SCHEMA \"Else where\"; CREATE EXTENSION gputrace_cluster SCHEMA \"Else where\"" '^ERROR:  3F000: .*HINT:  .* SCHEMA public'
on_shard 1 -c 'DROP EXTENSION gputrace; CREATE EXTENSION gputrace_cluster SCHEMA "Else where" CASCADE'
is "which may be another on each server" "$count" 2400

# Ann is "reader" on the shards, and row security shows that role the 1,200 roots.
strict_psql -c 'CREATE ROLE ann'
says 'a role needs USAGE on the server' "SET ROLE ann; $count" '^ERROR:  42501: permission denied for foreign server traces'
strict_psql -c 'GRANT USAGE ON FOREIGN SERVER traces TO ann'
says 'and a mapping' "SET ROLE ann; $count" '^ERROR:  42704: role "ann" has no user mapping for cluster "traces"'
strict_psql -c "CREATE USER MAPPING FOR ann SERVER traces OPTIONS (user 'reader')"
says 'to a role that can log in' "SET ROLE ann; $count" '^ERROR:  08006: shard 0 of "traces": .*role "reader" does not exist'
everywhere 'CREATE ROLE reader LOGIN; GRANT SELECT ON spans TO reader; ALTER TABLE spans ENABLE ROW LEVEL SECURITY;
	CREATE POLICY roots ON spans USING (span_id = 1)'
is "shards apply the mapped role's row security, as the role changes" "$count SET ROLE ann; $count RESET ROLE; $count" $'2400\n1200\n2400'
says 'revoking USAGE acts on an open session' \
	"SET ROLE ann; $count RESET ROLE; BEGIN; REVOKE USAGE ON FOREIGN SERVER traces FROM ann; SET ROLE ann; $count" '^1200.ERROR:  42501'
on_shard 2 -c 'REVOKE SELECT ON spans FROM reader'
says "and its privileges" "SET ROLE ann; $count" '^ERROR:  42501: shard 2 of "traces": permission denied for table spans'

everywhere 'CREATE VIEW slow AS TABLE spans; CREATE VIEW stuck AS SELECT spans.* FROM spans, pg_sleep(600)'
on_shard 1 -c 'CREATE OR REPLACE VIEW slow AS TABLE stuck; ALTER ROLE postgres SET statement_timeout = 3000'
says 'a shard that passes its own timeout' "$(ask slow) $count" \
	'ERROR:  57014: shard 1 of "traces": canceling statement due to statement timeout.*2400$'
on_shard 1 -c 'ALTER ROLE postgres RESET statement_timeout'
says "one that passes the coordinator's" "$count SET statement_timeout = 3000; $(ask slow)" \
	$'^2400\nWARNING: [^\n]* shard 1 was still at work\n[^\n]*\nERROR:  57014'

output "$(ask stuck) $count" >"$TMPDIR/cancelled" &
for shard in 0 1 2; do await "$shard" "$sleepers = 1"; done
strict_psql -c "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query LIKE '%stuck%' AND pid <> pg_backend_pid()" >/dev/null
status=0
for shard in 0 1 2; do await "$shard" "$sleepers = 0" || status=1; done
verdict "$status" 'cancel reaches every shard' 'a shard is still asleep'
wait $!
status=0
[[ $(<"$TMPDIR/cancelled") =~ 'ERROR:  57014: canceling statement due to user request'.*2400$ ]] || status=1
verdict "$status" 'and the session goes on' "$(<"$TMPDIR/cancelled")"

# The shard's end of the session's connection is frozen between two calls, so no cancel moves it.
strict_psql -c "ALTER SERVER traces OPTIONS (ADD query_timeout '5')"
serving="SELECT pid FROM pg_stat_activity WHERE query LIKE '%.answer(%' AND pid <> pg_backend_pid() ORDER BY backend_start DESC LIMIT 1"
says 'one that is frozen' "$count
	\\! psql -XAt -h $(shard_host 1) -c \"$serving\" | tee $TMPDIR/frozen | xargs kill -STOP
	SET statement_timeout = 3000; $(ask spans)" $'^2400\n.*ERROR:  08006: shard 1 of "traces": no answer came\nDETAIL: [^\n]*query timeout'
kill -CONT "$(<"$TMPDIR/frozen")"
strict_psql -c 'ALTER SERVER traces OPTIONS (DROP query_timeout)'

on_shard 1 -c 'CREATE OR REPLACE VIEW slow AS SELECT spans.* FROM spans, pg_sleep(2), pg_terminate_backend(pg_backend_pid())'
says 'a shard whose connection ends' "$(ask slow) $count" '^ERROR:  08006: shards? [0-9, ]*1[0-9, ]* of "traces": no answer came.*2400$'

strict_psql -c "SELECT FROM gputrace_create_report('r', 'spans', cluster => 'traces', baseline_length => '1 hour', schedule => 'none')"
server_stop shard2
says 'a shard that is down' "$(ask spans)" '^ERROR:  08006: shard 2 of "traces": it cannot be reached.DETAIL: .*shard2'
is 'fails a report' "SELECT status, left(error, 41) FROM gputrace_run_report('r', '2024-05-01 11:00+00')" \
	'failed|shard 2 of "traces": it cannot be reached'
(server_start shard2)
is 'until it is back' "SELECT status FROM gputrace_run_report('r', '2024-05-01 11:00+00')" regressed

done_testing
