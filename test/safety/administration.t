# The engine is no obstacle to running a cluster: to crashes, worker slots, rewinding, upgrading or a container.
use strict;
use warnings;
use lib 'test/safety';
use Calls;
use Fixture;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_with_calls('first', allows_streaming => 1, extra => ['--data-checksums']);
my $call = q{SELECT outcome('analyze', 'small_packed');};

sub parent
{
	my ($pid) = @_;
	return (split ' ', (eval { slurp_file("/proc/$pid/stat") } // ') Z 0') =~ s/.*\)//sr)[1] // 0;
}

sub children
{
	my ($pid) = @_;
	return grep { parent($_) == $pid } map { m{(\d+)} } glob '/proc/[0-9]*';
}

# The engine, its launcher and the postmaster, once a call has been right.
sub processes
{
	my ($server, $when) = @_;
	my ($outcome, @processes) = split /\n/, query($server, $call . 'SELECT engine_pid FROM gputrace_status()');
	is($outcome, 'right', "a call is right $when");
	push @processes, parent($processes[-1]) for 1, 2;
	return @processes;
}

# An orphan may stay a zombie where nothing reaps it.
sub have_ended
{
	my @processes = @_;
	return eventually(sub { !grep { (eval { slurp_file("/proc/$_/stat") } // ') Z') !~ /\) Z/ } @processes });
}

my ($first_engine) = processes($node, 'to begin with');
is(query($node, q{SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'gputrace launcher'}) . is_gone($first_engine),
	't1', 'an administrator can end the engine from SQL');

for my $mode (qw(fast immediate))
{
	my ($engine, $launcher) = processes($node, "before a $mode stop");
	stop_process($engine);
	$node->stop($mode);
	ok(!-e "/proc/$engine" && !-e "/proc/$launcher", "a $mode stop does not end before an engine that is stopped has gone");
	$node->start;
}

$node->append_conf('postgresql.conf', 'restart_after_crash = on');
$node->reload;
for my $victim (qw(backend launcher))
{
	my ($engine, $launcher) = processes($node, "before a $victim is killed");
	my $session = open_session($node);
	kill 'KILL', $victim eq 'launcher' ? $launcher : ask($session, 'SELECT pg_backend_pid()');
	ok(have_ended($engine, $launcher), "crash recovery after that leaves no process behind");
	$session->{run}->kill_kill;
	eventually(sub { slurp_file($node->logfile) =~ /reinitializing.*ready to accept/s }) or die 'no recovery';

	# scripts/test takes a crash in any log for a failure.
	truncate $node->logfile, 0;
}

my @all = processes($node, 'after crash recovery');
$node->kill9;
ok(have_ended(@all), 'a killed postmaster leaves no process behind');
is_gone($all[2]) or die 'nothing reaps the postmaster';
$node->start;

# One slot, which a parallel query has.
$node->append_conf('postgresql.conf', "max_worker_processes = 1\nmax_logical_replication_workers = 0");
$node->restart;
my $holder = open_session($node, 'SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off');
begin($holder, 'SELECT count(*) FROM large WHERE span_id = 1 AND pg_sleep(600)::text = operation::text');
$node->poll_query_until('postgres', q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND leader_pid > 0}) or die 'no worker';
like(query($node, $call), qr/^53400 .*no background worker is free/, 'with every worker slot taken, the error says so');
query($node, q{SELECT pg_cancel_backend(leader_pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'});
$holder->quit;
processes($node, 'once a slot is free');
$node->append_conf('postgresql.conf', "max_worker_processes = 8\nwal_keep_size = 256MB");
$node->restart;

processes($node, 'before a backup');
$node->backup('copy');
command_ok([ 'pg_verifybackup', $node->backup_dir . '/copy' ], 'a backup beside a running engine is whole');
my $second = PostgreSQL::Test::Cluster->new('second');
$second->init_from_backup($node, 'copy', has_streaming => 1);
$second->start;
my ($on_standby) = processes($second, 'on a standby');
$second->promote;
is((processes($second, 'after its promotion'))[0], $on_standby, 'from the same engine');
query($second, 'CHECKPOINT');

# An immediate stop leaves the engine's socket in the target, and the source has a live one.
query($node, 'TRUNCATE small_packed');
$node->stop('immediate');
command_ok([ 'pg_rewind', '--no-sync', '--target-pgdata', $node->data_dir, '--source-server', $second->connstr('postgres') ], 'pg_rewind runs');
$node->append_conf('postgresql.conf', 'port = ' . $node->port);
$node->start;
processes($node, 'after pg_rewind');
query($node, q{SELECT gputrace_create_report('kept', 'small', schedule => 'none')});
$_->stop for $node, $second;

my $upgraded = PostgreSQL::Test::Cluster->new('upgraded');
$upgraded->init(extra => ['--data-checksums']);
my ($bindir) = run_command([qw(pg_config --bindir)]);
chdir PostgreSQL::Test::Utils::tempdir_short() or die $!;
command_ok([ 'pg_upgrade', '--no-sync', '-b', $bindir, '-B', $bindir, '-d', $node->data_dir, '-D', $upgraded->data_dir ], 'pg_upgrade runs');
chdir '/';
$upgraded->start;
processes($upgraded, 'after pg_upgrade');
is(query($upgraded, q{SELECT span_count FROM gputrace_run_report('kept', '2024-05-01 00:00+00')}), 600, 'and so is a report');
$upgraded->stop;

SKIP:
{
	my @contained = qw(unshare --user --map-current-user --pid --fork --kill-child);
	skip 'this host gives no PID namespace to test a postmaster as PID 1', 4 if !run_log([ @contained, 'true' ]);

	my $container = IPC::Run::start([ @contained, 'postgres', '-D', $upgraded->data_dir ], '>>', $upgraded->logfile, '2>&1');
	eventually(sub { run_log([ 'pg_isready', '-d', $upgraded->connstr('postgres') ]) }) or die 'no server';
	my $session = open_session($upgraded, $call);
	is((split /\n/, slurp_file($upgraded->data_dir . '/postmaster.pid'))[0], 1, 'the postmaster is PID 1');

	# Its process ids mean nothing out here, but /proc is ours: a backend's parent is the postmaster.
	my $postmaster = ask($session, q{SELECT split_part(pg_read_file('/proc/self/stat'), ' ', 4)});
	for my $victim (qw(engine launcher))
	{
		my ($launcher) = grep { children($_) } children($postmaster);
		my ($engine) = children($launcher);
		$victim eq 'engine' ? kill('KILL', $engine) : kill('TERM', $launcher);
		is_gone($engine) or die 'the engine stays';
		is(ask($session, $call), 'right', "its sessions outlast the end of the $victim");
	}
	$session->quit;
	kill 'INT', $postmaster;
	ok($container->finish, 'and it shuts down cleanly');
}

done_testing();
