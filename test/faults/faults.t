#!/usr/bin/env bash
# Real traces, loaded with \copy, score and compare as they do in plain SQL. Needs only psql and xz.
set -euo pipefail

folder=${GPUTRACE_TEST_DATA:-}/faults
if [ -z "${GPUTRACE_TEST_DATA:-}" ] || [ ! -e "$folder/CASES.tsv" ]; then
	echo "1..0 # SKIP GPUTRACE_TEST_DATA names no folder with faults/CASES.tsv"
	exit
fi

createdb test_faults
trap 'dropdb --force test_faults' EXIT
cases=0

# The first case of each system and kind of fault.
while IFS=$'\t' read -r name _ baseline current _; do
	for executor in vulkan cpu; do
		verdicts=$(FOLDER=$folder BASELINE=${baseline//,/ } CURRENT=$current PGOPTIONS="-c gputrace.executor=$executor" \
			psql -XAtq -v ON_ERROR_STOP=1 -d test_faults -f test/faults/case.sql 2>&1 </dev/null) || verdicts+=" FAILED"
		[[ $verdicts == *agree* && $verdicts != *DIFFER* && $verdicts != *FAILED ]] || printf 'not '
		echo "ok $((++cases)) - $name on $executor"
		echo "# ${verdicts//$'\n'/$'\n'# }"
	done
done < <(awk -F'\t' 'NR > 1 && !seen[$2, $6]++' "$folder/CASES.tsv")
echo "1..$cases"
