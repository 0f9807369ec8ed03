# shellcheck shell=bash
# Gives a test a coordinator and three shards, the cluster "traces", as scripts/demo --shards 3 starts them.

# The PostgreSQL on PATH is the one under test.
unset PG_CONFIG
# shellcheck source=scripts/lib/common.sh
. scripts/lib/common.sh

if ! have_plproxy; then
	echo "1..0 # SKIP this PostgreSQL has no PL/Proxy"
	exit
fi

sandbox_before_removal() {
	local server
	mkdir -p "$TESTLOGDIR"
	for server in coordinator shard{0..2}; do
		cp "$(server_log "$server")" "$TESTLOGDIR/$server.log"
	done
}

checks=0

# verdict STATUS NAME WHAT-CAME
verdict() {
	if [ "$1" -ne 0 ]; then
		printf '%s\n' "$3" | head -n 20 | cut -c -500 | sed 's/^/# /'
		printf 'not '
	fi
	echo "ok $((++checks)) - $2"
}

# output SQL: all that one session prints, with each error's SQLSTATE.
output() {
	psql -XAtq -v VERBOSITY=verbose <<<"$1" 2>&1 || true
}

# is NAME SQL EXPECTED: leaves warnings aside.
is() {
	local got status=0
	got=$(output "SET client_min_messages = error; $2")
	[ "$got" = "$3" ] || status=1
	verdict "$status" "$1" "$got"
}

# says NAME SQL PATTERN
says() {
	local got status=0
	got=$(output "$2")
	[[ $got =~ $3 ]] || status=1
	verdict "$status" "$1" "$got"
}

# same NAME QUERY QUERY: they give the same rows in the same order, and at least one.
same() {
	is "$1" "SELECT (SELECT array_agg(q::text) FROM ($2) q) = (SELECT array_agg(q::text) FROM ($3) q)" t
}

# same_groups NAME CALL CALL: all is exact but the moments.
same_groups() {
	is "$1" "
		SELECT bool_and(to_jsonb(a) - moments IS NOT DISTINCT FROM to_jsonb(b) - moments AND (a.span_count = 0
			OR abs(a.duration_mean - b.duration_mean) <= 1e-9 * b.duration_mean
			AND abs(a.duration_stddev - b.duration_stddev) <= 1e-9 * b.duration_stddev) IS TRUE)
		FROM $2 WITH ORDINALITY a FULL JOIN $3 WITH ORDINALITY b USING (ordinality),
			CAST('{duration_mean, duration_stddev}' AS text[]) moments" t
}

everywhere() {
	local shard
	strict_psql -c "$1"
	for shard in 0 1 2; do
		on_shard "$shard" -c "$1"
	done
}

done_testing() {
	echo "1..$checks"
}

# A span's index is its place on its own shard.
# shellcheck disable=SC2034
readonly SUMMARY='span_count, anomaly_count, invalid_count, max_score, max_trace_id, max_span_id, flags, problems' \
	ANOMALY='score, trace_id, span_id, service, operation, start_time, duration, is_error, baseline_mean, baseline_stddev,
		baseline_error_rate, is_anomaly, problem'

sandbox_create
server_start coordinator
shards_start 3
cluster_create traces
