#!/usr/bin/perl
# gputrace receive while its database is stopped, crashes, and comes back.
use strict;
use warnings;
use lib 'test/cli/lib';
use Receiving;
use Loading;
use Cwd 'getcwd';
use IPC::Run 'run';
use Test::More;

my $folder = getcwd;

sub succeeds
{
	run [@_], '>&', \my $said or die "@_ failed";
	return $said;
}

sub start_server { return succeeds(qw(pg_ctl start -D data -l log)) }
sub stop_server { return succeeds(qw(pg_ctl stop -D data -m), $_[0]) }

sub stored
{
	local @ENV{qw(PGHOST PGDATABASE)} = ($folder, 'postgres');
	return sql("SELECT string_agg(operation, ', ' ORDER BY span_id) FROM spans");
}

# A server of the test's own. Left to these settings, a commit would reach the disk ten seconds after it returned.
succeeds(qw(initdb --no-sync -A trust -E UTF8 --no-locale -U), $ENV{PGUSER}, 'data');
file('data/postgresql.auto.conf', join "\n", "listen_addresses = ''", "unix_socket_directories = '$folder'",
	'fsync = off', 'synchronous_commit = off', 'wal_writer_delay = 10s');

END
{
	local $?;
	stop_server('immediate') if -e 'data/postmaster.pid';
}

my $receiver = receiver(-h => $folder, -d => 'postgres');
is(join(' ', @{ $receiver->post(batch(1)) }{qw(status retry-after)}), '503 1', 'it starts without its database, and has clients wait');
is($receiver->grpc(batch(1))->{'grpc-status'}, 14, 'over gRPC too');
is($receiver->health . ' ' . $receiver->metric('database_up'), '503 0', 'its health and metrics say so');
is($receiver->grpc('', path => '/grpc.health.v1.Health/Check')->{body}, "\0\0\0\0\2\x08\2", 'and gRPC\'s check says NOT_SERVING');

start_server();
wait_until('it is healthy', sub { $receiver->health == 200 });
is($receiver->post(batch(1))->{status}, 200, 'it finds the database by itself');

stop_server('immediate');
is($receiver->post(batch(2))->{status}, 503, 'after a crash, clients wait again');
is($receiver->metric('buffered_bytes'), 0, 'and it keeps nothing for them');
start_server();
is(stored(), 'op 1', 'what was acknowledged has outlived the crash, although synchronous_commit is off');

wait_until('a batch is taken', sub { $receiver->post(batch(2))->{status} == 200 });
$receiver->post(batch(1));
is(stored(), 'op 1, op 2', 'it goes on, and still knows the batch from before');
like($receiver->messages, qr/warning: clients are told to try again.*note: the database is back/s, 'the log has both events');

stop_server('fast');
is($receiver->stop, 0, 'SIGTERM ends it while the database is away');

done_testing;
