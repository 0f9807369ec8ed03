# shellcheck shell=bash
# Runs jobs side by side. A lane is a process that takes the next job whenever it has finished one.
# Source this after tally.sh, and call lanes_stop when the script exits.
#
#   lanes_run COUNT PREPARE JOB...   runs the JOBs in COUNT lanes, and adds their checks to the tally
#   lanes_stop                       ends the lanes and all that they have started
#
# A lane begins with the command "PREPARE NUMBER". A JOB is a command whose words are parted by spaces,
# and it reports through tally. Its output is held until it ends, so that two jobs' lines never mix.

lane_pids=()

run_lane() {
	local number=$1 prepare=$2 records=${sandbox:?}/lanes jobs=("${@:3}") index words
	passed=0 failed=0 skipped=0
	"$prepare" "$number"
	for index in "${!jobs[@]}"; do
		# Of the lanes that try to make the folder, one succeeds.
		mkdir "$records/job$index" 2>/dev/null || continue
		read -ra words <<<"${jobs[index]}"
		"${words[@]}" >"$records/job$index/output" 2>&1
		flock "$records" cat "$records/job$index/output"
	done
	echo "$passed $failed $skipped" >"$records/counts$number"
}

lanes_run() {
	local count=$(($1 < $# - 2 ? $1 : $# - 2)) number good bad omitted
	mkdir "$sandbox/lanes"

	# Job control gives each lane a process group, and leaves SIGINT to the tests that need it.
	set -m
	for ((number = 0; number < count; number++)); do
		run_lane "$number" "${@:2}" </dev/null &
		lane_pids+=("$!")
	done
	set +m

	for number in "${!lane_pids[@]}"; do
		if wait "${lane_pids[number]}" && read -r good bad omitted <"$sandbox/lanes/counts$number"; then
			tally_add "$good" "$bad" "$omitted"
		else
			tally "lane $number ran to its end" 0 1
		fi
		unset 'lane_pids[number]'
	done
}

lanes_stop() {
	local pid
	for pid in "${lane_pids[@]}"; do
		kill -TERM -- "-$pid" 2>/dev/null || true
	done
	# A test needs a moment to stop the servers that it started, which have left its process group.
	for pid in "${lane_pids[@]}"; do
		wait "$pid" 2>/dev/null || true
		for _ in {1..100}; do
			kill -0 -- "-$pid" 2>/dev/null || break
			sleep 0.1
		done
	done
}
