# shellcheck shell=bash
# Installs the Debian packages that a script needs.
#
# The lists are scripts/packages.d/*.txt: one package a line, # for a comment, and VERSION for
# PostgreSQL's major version. A second word, "stopped", marks a package whose service is not wanted.

as_root() {
	if is_root; then
		"$@"
	else
		sudo "$@"
	fi
}

apt_get() {
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@" >&2
}

# A PostgreSQL from elsewhere brings its own server and headers, so none of Debian's is needed.
postgres_is_debians() {
	local bindir
	bindir=$("${pg_config:?}" --bindir 2>/dev/null) || return 0
	[[ $bindir == /usr/lib/postgresql/* ]]
}

# The major version that is installed, else the one that apt offers. Empty if apt has no lists yet.
postgres_major() {
	local bindir
	if bindir=$("${pg_config:?}" --bindir 2>/dev/null); then
		basename "$(dirname "$bindir")"
	else
		{ apt-cache depends postgresql 2>/dev/null || true; } | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p'
	fi
}

# listed_packages LIST...: a list's name may be a pattern.
listed_packages() {
	local list file major
	major=$(postgres_major)
	for list; do
		for file in "${top:?}"/scripts/packages.d/$list.txt; do
			[ ! -e "$file" ] || awk '!/^#/ && NF { print $1 }' "$file"
		done
	done | if postgres_is_debians; then
		sed "s/VERSION/${major:-VERSION}/"
	else
		sed '/^postgresql/d'
	fi | sort -u
}

missing_packages() {
	local package
	for package in $(listed_packages "$@"); do
		dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || echo "$package"
	done
}

# stop_services PACKAGE...: Debian starts a server as it installs it, and at every boot. Tests start their own.
stop_services() {
	local package
	for package; do
		if have systemctl && grep -qx "$package stopped" "${top:?}"/scripts/packages.d/*.txt; then
			say "Stopping and disabling the service $package."
			as_root systemctl --quiet disable "$package" >&2
			as_root invoke-rc.d "$package" stop >&2
		fi
	done
}

# require_packages LIST...: installs whatever is missing, after saying which.
require_packages() {
	local missing
	mapfile -t missing < <(missing_packages "$@")
	[ "${#missing[@]}" -gt 0 ] || return 0
	[[ ${missing[*]} != *VERSION* ]] || say "In a package's name, VERSION is PostgreSQL's: 15 or later."

	if ! have apt-get; then
		say "This system has no apt. Install what it offers for these Debian packages, if you have not yet:"
		say "  ${missing[*]}"
		return 0
	fi
	is_root || have sudo ||
		die "packages are missing and there is no sudo. Have root install: ${missing[*]}"

	say "Some packages are missing; updating apt's lists."
	apt_get update || say "The update failed; trying the lists that apt has."
	mapfile -t missing < <(missing_packages "$@")
	say "Installing: ${missing[*]}"
	apt_get install -y --no-install-recommends "${missing[@]}" || die "could not install: ${missing[*]}"
	stop_services "${missing[@]}"
}
