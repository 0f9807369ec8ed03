#!/usr/bin/env bash
# Every recorded release and every synthetic case gets the right answer.
set -euo pipefail

if [ ! -e "${GPUTRACE_TEST_DATA:-}/releases/CASES.tsv" ] || [ ! -e "$GPUTRACE_TEST_DATA/cases/CASES.tsv" ]; then
	echo "1..0 # SKIP GPUTRACE_TEST_DATA names no folder with releases/CASES.tsv and cases/CASES.tsv"
	exit
fi

echo 1..4
test/scoring/labelled "$GPUTRACE_TEST_DATA" |
	awk -F ' [|] ' 'NR > 2 { split($2, count, " of "); print (count[1] > 0 && count[1] == count[2] ? "ok" : "not ok"), NR - 2, "-", $0 }'
