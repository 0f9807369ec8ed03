# The engine starts on demand, also on a standby, and leaves with its server.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;
use Time::HiRes 'usleep';

my $node = start_server('primary', allows_streaming => 1);
add_spans($node, 1000, 1000);

sub start_engine
{
	my ($server, $when) = @_;
	my ($summary, $pid) = split /\n/, query($server, summary_of('packed') . 'SELECT engine_pid FROM gputrace_status()');
	is($summary, '1000|10|1000', "a call is right $when");
	return $pid;
}

# An orphan may stay a zombie where nothing reaps it.
sub has_left
{
	my ($pid) = @_;
	for (1 .. 600)
	{
		open(my $stat, '<', "/proc/$pid/stat") or return 1;
		return 1 if (<$stat> // ') Z') =~ /\) Z/;
		usleep(100_000);
	}
	return 0;
}

for my $mode (qw(smart fast immediate))
{
	my $engine = start_engine($node, "before a $mode stop");
	$node->stop($mode);
	ok(has_left($engine), "the engine leaves with a $mode stop");
	$node->start;
}

my $engine = start_engine($node, 'after recovery');
$node->backup('while_running');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'while_running', has_streaming => 1);
$standby->start;
isnt(start_engine($standby, 'on a hot standby'), $engine, 'each server has its own engine');

# The engine serves every database, and must keep none from being dropped.
query($node, 'CREATE DATABASE passing');
$node->restart;
query($node, q{CREATE EXTENSION gputrace; SELECT * FROM gputrace_score('SELECT 1 AS operation, 1 AS duration, 0 AS is_error')}, 'passing');
is(error_of($node, 'DROP DATABASE passing'), '', 'the database that started the engine can be dropped');
start_engine($node, 'in another database');

$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
like(error_of($node, summary_of('spans')), qr/max_worker_processes/, 'with no free worker, the error names the setting');

$node->append_conf('postgresql.conf', "max_worker_processes = 8\nshared_preload_libraries = gputrace");
$node->restart;
start_engine($node, 'with the library preloaded');

done_testing();
