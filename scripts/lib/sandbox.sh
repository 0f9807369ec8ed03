# shellcheck shell=bash
# A throwaway PostgreSQL with gputrace in it, and any number of private servers.
#
#   build                          runs make in the checkout
#   sandbox_create                 copies PG_CONFIG's tree to $sandbox, and puts its programs on PATH
#   sandbox_install                installs the checkout's build there
#   server_start NAME [SETTING]... starts a server, with empty data if it is new, and selects it
#   server_use NAME                points the PG* variables at a server
#   server_stop NAME
#   server_log NAME                prints the path of its log
#   as_server_user COMMAND...      runs a command as the servers' owner, who is never root
#
# PostgreSQL finds its files relative to its programs, so a copy works anywhere and the system's is
# never touched. A server listens only on a socket in a directory that no one else can enter. When the
# script exits, the servers stop and the sandbox goes; define sandbox_before_removal to save files.

sandbox=
pg_config=${PG_CONFIG:-pg_config}

# build [MAKE ARGUMENT]...
build() {
	local stamp=${top:?}/build/built-for target
	have "$pg_config" || die "cannot run $pg_config; set PG_CONFIG to that of PostgreSQL 15 or later"
	target=$("$pg_config" --version --bindir)

	# Objects made from another server's headers look up to date to make.
	if [ -e "$stamp" ] && [ "$(cat "$stamp")" != "$target" ]; then
		quietly make -C "$top" PG_CONFIG="$pg_config" clean
	fi
	mkdir -p "$top/build"
	echo "$target" >"$stamp"
	say "Building for $("$pg_config" --version)."
	quietly make -s -C "$top" -j "$(nproc)" PG_CONFIG="$pg_config" all "$@" || die "the build failed"
}

as_server_user() {
	local groups
	if is_root; then
		# A GPU's device files are open to these groups alone.
		groups=$({ id -g nobody; stat -c %g /dev/dri/renderD* 2>/dev/null || true; } | sort -u | paste -sd,)
		set -- setpriv --reuid=nobody --regid="$(id -g nobody)" --groups="$groups" "$@"
	fi
	# The caller's own directory may be closed to that user.
	(
		[[ $PWD == "$sandbox"/* ]] || cd "$sandbox" || exit
		HOME=$sandbox/home USER=${server_user:?} LOGNAME=$server_user XDG_CACHE_HOME=$sandbox/home/.cache \
			TMPDIR=$sandbox/tmp exec "$@"
	)
}

give_to_server_user() {
	! is_root || chown -R "nobody:$(id -g nobody)" "$@"
}

# copy_tree FROM TO [TAR OPTION]...
copy_tree() {
	mkdir -p "$2"
	tar -C "$1" "${@:3}" -cf - . | tar -C "$2" --no-same-owner -xf -
	chmod -R u+w,a+rX "$2"
}

# copy_sources TO: the checkout without its build, for a build that must not take the place of that one.
copy_sources() {
	copy_tree "${top:?}" "$1" --exclude=./.git --exclude=./build --exclude='*.o' --exclude='*.so'
}

# copy_files ROOT: of PG_CONFIG's tree, what a server and its clients need.
copy_files() {
	local root=$1 bindir pkglibdir sharedir program
	bindir=$("$pg_config" --bindir)
	pkglibdir=$("$pg_config" --pkglibdir)
	sharedir=$("$pg_config" --sharedir)

	# Programs are picked by name, since the directory may be /usr/bin.
	mkdir -p "$root$bindir"
	for program in "$bindir"/{postgres,initdb,psql,createdb,dropdb,vacuumdb,pgbench,pg_*,gputrace*}; do
		[ ! -e "$program" ] || cp -L "$program" "$root$bindir"
	done
	copy_tree "$pkglibdir" "$root$pkglibdir" --exclude=bitcode --exclude='llvmjit*' --exclude='*.a'
	copy_tree "$sharedir" "$root$sharedir" --exclude=man --exclude=doc
}

# copy_conda_environment PREFIX ROOT: its programs have their folder written into them when they are installed.
copy_conda_environment() {
	have micromamba || die "$1 is a conda environment, and there is no micromamba to copy it"
	micromamba env export --explicit -p "$1" >"$sandbox/conda-packages.txt"
	quietly micromamba create -y --always-copy -p "$2$1" --override-channels -c conda-forge \
		-f "$sandbox/conda-packages.txt" || die "could not copy $1"
	(cd "$1" && find . -type f -name 'gputrace*' -exec cp --parents -t "$2$1" {} +)
}

copy_postgres() {
	local root=$1 bindir harness
	bindir=$("$pg_config" --bindir)
	[ -x "$bindir/postgres" ] || die "$bindir has no PostgreSQL server; install it, or set PG_CONFIG"
	if [ -d "${bindir%/*}/conda-meta" ]; then
		copy_conda_environment "${bindir%/*}" "$root"
	else
		copy_files "$root"
	fi
	chmod -R a+rX "$root"

	# The copy's own pg_config is about to come first on PATH, and it knows no headers.
	pg_config=$(command -v "$pg_config")
	export PATH=$root$bindir:$PATH
	sandbox_pgxs=$root$("$pg_config" --pkglibdir)/pgxs
	export PG_REGRESS=$sandbox_pgxs/src/test/regress/pg_regress

	# conda-forge's builds lack the TAP harness, and that of another version drives them as well.
	for harness in "$sandbox_pgxs/src/test/perl" /usr/lib/postgresql/*/lib/pgxs/src/test/perl; do
		[ ! -d "$harness/PostgreSQL" ] || break
	done
	export PERL5LIB=$harness${PERL5LIB:+:$PERL5LIB}
}

sandbox_create() {
	sandbox=$(mktemp -d -t gputrace.XXXXXX)
	trap sandbox_remove EXIT
	trap 'exit 130' INT
	trap 'exit 143' TERM HUP
	if is_root; then server_user=nobody; else server_user=$(id -un); fi

	# The caller's settings would lead the clients to some other server.
	unset PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGSERVICE PGOPTIONS PGDATA PGSSLMODE PGTARGETSESSIONATTRS
	mkdir "$sandbox"/{home,tmp,servers}
	copy_postgres "$sandbox/postgres"
	give_to_server_user "$sandbox"
	# Each new server starts from a copy of this, which is several times faster than initdb.
	quietly as_server_user initdb -D "$sandbox/empty-data" -U postgres -A trust -E UTF8 --no-locale --no-sync ||
		die "initdb failed"
}

sandbox_install() {
	quietly make -s -C "${top:?}" PG_CONFIG="$pg_config" DESTDIR="$sandbox/postgres" install ||
		die "could not install into $sandbox"
	chmod -R a+rX "$sandbox/postgres"
}

sandbox_remove() {
	local directory
	for directory in "$sandbox"/servers/*/; do
		[ ! -e "$directory/data/postmaster.pid" ] || server_stop "$(basename "$directory")" || true
	done
	! declare -F sandbox_before_removal >/dev/null || sandbox_before_removal || true
	cd / && rm -rf "$sandbox"
}

server_log() {
	echo "$sandbox/servers/$1/log"
}

server_use() {
	export PGHOST=$sandbox/servers/$1 PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
}

# A setting is a line of postgresql.conf. The server, and so its engine, inherits the environment.
server_start() {
	local name=$1 directory=$sandbox/servers/$1
	shift
	if [ ! -d "$directory" ]; then
		as_server_user mkdir -m 700 "$directory"
		as_server_user cp -a "$sandbox/empty-data" "$directory/data"
	fi
	printf '%s\n' "listen_addresses = ''" "port = 5432" "unix_socket_directories = '$directory'" "fsync = off" "$@" \
		>>"$directory/data/postgresql.conf"
	server_use "$name"
	quietly as_server_user pg_ctl start -D "$directory/data" -l "$(server_log "$name")" ||
		die "the server did not start: $(tail -n 5 "$(server_log "$name")")"
}

server_stop() {
	local data=$sandbox/servers/$1/data
	quietly as_server_user pg_ctl stop -D "$data" -m fast -t 30 ||
		quietly as_server_user pg_ctl stop -D "$data" -m immediate
}

# As server_start. By default malloc keeps up to 64 MB of freed memory for each thread, which a soak would take for a leak.
server_start_thrifty() {
	GLIBC_TUNABLES=glibc.malloc.trim_threshold=1048576:glibc.malloc.mmap_threshold=33554432 server_start "$@"
}
