# shellcheck shell=bash
# What every script starts from. Source this first: it sets $top, the checkout's root.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Progress goes to standard error, which leaves standard output to results.
say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 2
}

have() {
	command -v "$1" >/dev/null 2>&1
}

is_root() {
	[ "$(id -u)" -eq 0 ]
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output status=0
	output=$("$@" 2>&1 </dev/null) || status=$?
	[ "$status" -eq 0 ] || say "$output"
	return "$status"
}

# shellcheck source=scripts/lib/packages.sh
. "$top/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/sandbox.sh
. "$top/scripts/lib/sandbox.sh"
# shellcheck source=scripts/lib/cluster.sh
. "$top/scripts/lib/cluster.sh"
