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

# Succeeds if something ran and nothing failed.
tally_finish() {
	echo "$passed passed, $failed failed"
	[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}
