#!/usr/bin/env bash
# On real traces with injected faults, gputrace_regressions names the right service and is quiet otherwise.
set -euo pipefail

export FOLDER=${GPUTRACE_TEST_DATA:-}/faults
if [ -z "${GPUTRACE_TEST_DATA:-}" ] || [ ! -e "$FOLDER/CASES.tsv" ]; then
	echo "1..0 # SKIP GPUTRACE_TEST_DATA names no folder with faults/CASES.tsv"
	exit
fi

createdb test_score
trap 'dropdb --force test_score' EXIT
sql() { psql -XAtq -v ON_ERROR_STOP=1 -d test_score "$@"; }

checks=0
holds() {
	[ "$(sql -c "$2")" = t ] || printf 'not '
	echo "ok $((++checks)) - $1"
}

sql -c 'CREATE EXTENSION gputrace' -f test/scoring/faults-profiles.sql -f test/scoring/faults.sql | sed 's/^/# /'
holds 'the formula alone alarms in every fault-free case' \
	"SELECT alarms = (SELECT count(*) FROM cases WHERE visible = '-') FROM scores WHERE place = 1"
holds 'the faulty service is first in every latency fault' 'SELECT latency = 28 FROM scores WHERE place = 3'
holds 'and in 5 code faults' 'SELECT code >= 5 FROM scores WHERE place = 3'
holds 'at most 2 fault-free cases alarm' 'SELECT alarms <= 2 FROM scores WHERE place = 3'
holds 'and at most 3 when spans are dropped' 'SELECT alarms <= 3 FROM scores WHERE place = 4'
holds 'one minute against another alarms in at most a quarter of the pairs' 'SELECT avg(alarms::integer) <= 0.25 FROM others'
holds '240 doublings are found, and half of those tried' 'SELECT found >= greatest(240, tried / 2.0) FROM hearing WHERE factor = 2'
holds 'and 40 rises of a quarter' 'SELECT found >= 40 FROM hearing WHERE factor = 1.25'

# The data's README works this group out.
holds 'a group has the own time and cost that a separate program gave' "
	SELECT (baseline_count, current_count) = (1127, 387) AND abs(baseline_mean * 1127 - 6348.577) < 0.01
		AND abs(current_mean * 387 - 96486.898) < 0.01 AND abs(cost - 243.687) < 0.001
	FROM cases, gputrace_regressions(of_files('spans', current), of_files('spans', baseline), noise_floor => 1)
	WHERE name = 'ob_20220822_0429' AND (service, operation) = ('cartservice', 'hipstershop.CartService/GetCart')"
echo "1..$checks"
