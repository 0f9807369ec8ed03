# shellcheck shell=bash
# Counts checks, and prints one line for each group of them.

passed=0
failed=0

# tally NAME PASSED FAILED [REMARK]
tally() {
	local verdict=ok
	[ "$3" -eq 0 ] || verdict=FAILED
	passed=$((passed + $2))
	failed=$((failed + $3))
	printf '%-7s%s%s\n' "$verdict" "$1" "${4:+ ($4)}"
}

# check NAME COMMAND...: one check, which passes if the command does.
check() {
	local name=$1
	shift
	if quietly "$@"; then
		tally "$name" 1 0
	else
		tally "$name" 0 1
	fi
}

closing_line='^([0-9]+) passed, ([0-9]+) failed$'

# tally_log NAME FILE STATUS [REMARK]: adds the counts that end a script's output. To have none is a failure.
tally_log() {
	local good bad
	read -r good bad < <(sed -nE "s/$closing_line/\1 \2/p" "$2" | tail -n 1) || good=0 bad=1
	[ "$3" -eq 0 ] || [ "$bad" -gt 0 ] || bad=1
	tally "$1" "$good" "$bad" "$good checks${4:+, $4}"
}

# stage NAME COMMAND...: runs a script that ends with "N passed, N failed", and adds its counts to ours.
stage() {
	local name=$1 start=$SECONDS status=0 log
	shift
	log=$(mktemp)
	echo "== $name"
	"$@" 2>&1 | tee "$log" | sed -uE "/$closing_line/d" || status=$?
	tally_log "$name" "$log" "$status" "$((SECONDS - start)) s"
	rm "$log"
}

# Succeeds if something ran and nothing failed.
tally_finish() {
	echo "$passed passed, $failed failed"
	[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}
