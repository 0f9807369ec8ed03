# The library may lie outside PostgreSQL's folders, and may be replaced by another build under a connection.
use strict;
use warnings;
use lib 'test/server', 'test/safety';
use Calls qw(open_session ask);
use Cwd 'realpath';
use Digest::SHA 'sha256_hex';
use File::Copy 'cp';
use Fixture;
use Test::More;
use PostgreSQL::Test::Utils;

my ($installed, $shared) = split /\n/, (run_command([ 'pg_config', '--pkglibdir', '--sharedir' ]))[0];
my $folder = realpath(PostgreSQL::Test::Utils::tempdir_short());

# Copies the installed build to the folder as a package manager would, by way of a new file.
sub install
{
	my ($edit, @files) = @_;
	for my $file (@files)
	{
		local $_ = slurp_file("$installed/$file");
		$edit->() or die "$file lacks what was to be changed";
		append_to_file("$folder/new", $_);
		chmod(0755, "$folder/new") && rename("$folder/new", "$folder/$file") or die "$file: $!";
	}
}

install(sub { 1 }, 'gputrace.so', 'gputrace-engine');
my $node = PostgreSQL::Test::Cluster->new('library');
$node->init;
$node->start;

# Set for the database, so that a background worker does not have it.
query($node, "ALTER DATABASE postgres SET dynamic_library_path = '$folder:\$libdir'");
if (query($node, 'SHOW server_version_num') >= 180000)
{
	mkdir "$folder/extension";
	cp($_, "$folder/extension") for glob "$shared/extension/gputrace*";
	query($node, "SET extension_control_path = '$folder'; CREATE EXTENSION gputrace");
}
else
{
	# Version 18 drops this prefix by itself.
	query($node, q{CREATE EXTENSION gputrace; UPDATE pg_proc SET probin = 'gputrace' WHERE probin = '$libdir/gputrace'});
}
query($node, q{CREATE TABLE spans AS SELECT 1 AS operation, n AS duration, false AS is_error FROM generate_series(1, 1000) n});

my $in_workers = 'SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off';
my $aggregate = q{SELECT span_count FROM gputrace_aggregate('spans')};
my $old = open_session($node, $in_workers);

is(ask($old, $aggregate), 1000, 'a library in another folder works');
my $engine = ask($old, 'SELECT engine_pid FROM gputrace_status()');
my $launcher = query($node, q{SELECT pid FROM pg_stat_activity WHERE backend_type = 'gputrace launcher'});
is(readlink("/proc/$engine/exe"), "$folder/gputrace-engine", 'the engine is the one beside it');
like(slurp_file("/proc/$launcher/maps"), qr{\Q$folder\E/gputrace\.so}, 'the launcher has loaded the same library');

install(sub { 1 }, 'gputrace.so');
is(ask($old, $aggregate), 1000, 'installing the same build again disturbs nothing');

# The ELF note of type 3 that is named GNU holds the build id.
my $note = pack 'LZ4', 3, 'GNU';
my $other_id = sub { s/\Q$note\E\K.{8}/\xab\xab\xab\xab\xab\xab\xab\xab/s };
my $workers_differ = qr/ERROR:  this connection and its parallel workers have different builds of gputrace
DETAIL: .* a worker [\d.]+, build abababab.*
HINT: .* Connect again/;

install($other_id, 'gputrace.so');
like(ask($old, "SELECT FROM $_('spans')"), $workers_differ, "workers of another build refuse $_")
  for qw(gputrace_aggregate gputrace_pack);
is(ask($old, "SET max_parallel_workers_per_gather = 0; $aggregate"), 1000, 'the old connection can still read alone');
is(query($node, "$in_workers; $aggregate"), 1000, 'a new connection works, with its workers');

# A build in which a structure that the backend and the engine share has changed.
my $digest = substr sha256_hex(map { slurp_file($_) } sort glob 'src/core/*/*.h'), 0, 16;
install(sub { s/$digest/0123456789abcdef/ }, 'gputrace-engine', 'gputrace.so');
is(query($node, $aggregate), 1000, 'a new connection waits for the new engine');
isnt(query($node, 'SELECT engine_pid FROM gputrace_status()'), $engine, 'which has replaced the old one');
like(ask($old, $aggregate), qr/ERROR:  the engine and the backend are different builds of gputrace\nHINT: .* Connect again/,
	'the new engine refuses the old connection');

$old->quit;
done_testing();
