#!/usr/bin/env bash
# Each recorded release that names an attribute gets it as the first row, and a healthy one gets no cause.
set -euo pipefail

folder=${GPUTRACE_TEST_DATA:-}/releases
if [ -z "${GPUTRACE_TEST_DATA:-}" ] || [ ! -e "$folder/CASES.tsv" ]; then
	echo "1..0 # SKIP GPUTRACE_TEST_DATA names no folder with releases/CASES.tsv"
	exit
fi

createdb test_causes
trap 'dropdb --force --maintenance-db=postgres test_causes' EXIT
export PGDATABASE=test_causes PGOPTIONS='-c client_min_messages=warning'
sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }
sql -c 'CREATE EXTENSION gputrace'

checks=0
# is NAME EXPECTED SQL, which may use the case's :service, :operation and :attribute.
is() {
	local got
	got=$(sql -v service="$service" -v operation="$operation" -v attribute="$attribute" <<<"$3")
	[ "$got" = "$2" ] || printf '# %s\nnot ' "$got"
	echo "ok $((++checks)) - $name: $1"
}

named="(SELECT jsonb_object_agg(split_part(pair, '=', 1), split_part(pair, '=', 2)) FROM string_to_table(:'attribute', '&') pair)"
while IFS=$'\t' read -r name baseline current regression service operation attribute _; do
	[ "$regression" = no ] || [ "$attribute" != - ] || continue
	sql -c 'DROP TABLE IF EXISTS after, before' </dev/null
	gputrace load --table before "$folder/$baseline" 2>/dev/null >&2
	gputrace load --table after "$folder/$current" 2>/dev/null >&2
	if [ "$regression" = no ]; then
		is 'no cause in all spans, in a service or in an operation' '' "
			SELECT explanation FROM (SELECT service, operation FROM after GROUP BY ROLLUP (1, 2)) scopes,
				gputrace_explain('after', 'before', service, operation) WHERE symptom <> 'new'"
		is 'no partial regression' '' "SELECT explanation FROM gputrace_partial_regressions('after', 'before')"
		is "every service's version is new" t "
			SELECT bool_and(attributes ? 'service.version') FROM (SELECT DISTINCT service FROM after) services,
				gputrace_explain('after', 'before', service, top => 1)"
	else
		for scope in 'NULL, NULL' ":'service', NULL" ":'service', :'operation'"; do
			is "the first row for $scope" t "SELECT attributes = $named FROM gputrace_explain('after', 'before', $scope) WHERE rank = 1"
		done
	fi
done < <(tail -n +2 "$folder/CASES.tsv")
echo "1..$checks"
