# shellcheck shell=bash
# Counts checks, and prints one line for each group of them.

passed=0
failed=0
skipped=0

# tally_add PASSED FAILED SKIPPED
tally_add() {
	passed=$((passed + $1))
	failed=$((failed + $2))
	skipped=$((skipped + $3))
}

# tally NAME PASSED FAILED [REMARK [SKIPPED]]
tally() {
	local verdict=ok omitted=${5:-0} remark=${4:-}
	if [ "$3" -gt 0 ]; then
		verdict=FAILED
	elif [ "$2" -eq 0 ] && [ "$omitted" -gt 0 ]; then
		verdict=skip
	fi
	[ "$verdict" = skip ] || [ "$omitted" -eq 0 ] || remark+="${remark:+, }$omitted skipped"
	tally_add "$2" "$3" "$omitted"
	printf '%-7s%s%s\n' "$verdict" "$1" "${remark:+ ($remark)}"
}

# skip NAME REASON: one check, or one file of them, that is not run.
skip() {
	tally "$1" 0 0 "$2" 1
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

closing_line='^([0-9]+) passed, ([0-9]+) failed(, ([0-9]+) skipped)?$'

# tally_log NAME FILE STATUS [REMARK]: adds the counts that end a script's output. To have none is a failure.
tally_log() {
	local good bad omitted
	read -r good bad omitted < <(sed -nE "s/$closing_line/\1 \2 \4/p" "$2" | tail -n 1) || good=0 bad=1
	[ "$3" -eq 0 ] || [ "$bad" -gt 0 ] || bad=1
	tally "$1" "$good" "$bad" "$good checks${4:+, $4}" "$omitted"
}

# stage NAME COMMAND...: runs a script that ends with tally_finish, and adds its counts to ours.
stage() {
	local name=$1 start=$SECONDS status=0 log
	shift
	log=$(mktemp)
	echo "== $name"
	"$@" 2>&1 | tee "$log" | sed -uE "/$closing_line/d" || status=$?
	tally_log "$name" "$log" "$status" "$((SECONDS - start)) s"
	rm "$log"
}

# Prints "N passed, N failed", and ", N skipped" if any was. Succeeds if something ran and nothing failed.
tally_finish() {
	local line="$passed passed, $failed failed"
	[ "$skipped" -eq 0 ] || line+=", $skipped skipped"
	echo "$line"
	[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}
