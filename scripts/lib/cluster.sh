# shellcheck shell=bash
# Shards for a coordinator: private servers in the sandbox, named shard0, shard1 and so on.
#
#   have_plproxy                       whether the sandbox's PostgreSQL has PL/Proxy
#   shards_start COUNT [SETTING]...    starts them, with gputrace_cluster; the selected server stays selected
#   on_shard NUMBER [PSQL ARGUMENT]... runs psql there
#   cluster_create NAME                makes the selected server their coordinator, for the role postgres
#   cluster_spread TABLE               copies a table of spans from the selected server to them, by trace id

shard_count=0

have_plproxy() {
	[ -e "$(pg_config --sharedir)/extension/plproxy.control" ]
}

strict_psql() {
	PGOPTIONS="-c client_min_messages=warning" psql -XAtq -v ON_ERROR_STOP=1 "$@"
}

on_shard() (
	server_use "shard$1"
	strict_psql "${@:2}"
)

shards_start() {
	local shard
	shard_count=$1
	for ((shard = 0; shard < shard_count; shard++)); do
		server_start "shard$shard" "${@:2}" &
	done
	# A shard that did not start has said why, and fails the next step.
	wait
	for ((shard = 0; shard < shard_count; shard++)); do
		on_shard "$shard" -c 'CREATE EXTENSION gputrace_cluster CASCADE'
	done
}

# shard_host NUMBER: prints the directory of its socket.
shard_host() (
	server_use "shard$1"
	echo "$PGHOST"
)

cluster_create() {
	local shard hosts=()
	for ((shard = 0; shard < shard_count; shard++)); do
		hosts+=("$(shard_host "$shard")")
	done
	strict_psql -v name="$1" -v hosts="$(printf '%s\n' "${hosts[@]}")" <<'END'
CREATE EXTENSION IF NOT EXISTS gputrace_cluster CASCADE;
SELECT format('CREATE SERVER %I FOREIGN DATA WRAPPER plproxy OPTIONS (modular_mapping ''1'', %s)', :'name',
              string_agg(format('p%s %L', n - 1, format('host=''%s'' port=5432 dbname=postgres', host)), ', '))
FROM string_to_table(:'hosts', E'\n') WITH ORDINALITY AS hosts (host, n) \gexec
CREATE USER MAPPING FOR postgres SERVER :"name" OPTIONS (user 'postgres');
END
}

cluster_spread() {
	local shard
	for ((shard = 0; shard < shard_count; shard++)); do
		pg_dump --schema-only --table "$1" | on_shard "$shard" >/dev/null
		strict_psql -c "COPY (SELECT * FROM $1 WHERE abs(hashtext(coalesce(trace_id, '')) % $shard_count) = $shard) TO STDOUT" |
			on_shard "$shard" -c "COPY $1 FROM STDIN" -c "ANALYZE $1"
	done
}
