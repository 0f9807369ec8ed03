# What the safety tests share: a server with the calls of calls.sql in it, and connections that stay open.
package Calls;

use strict;
use warnings;
use Exporter 'import';
use lib 'test/server';
use Fixture;
use PostgreSQL::Test::Utils;
use Time::HiRes 'usleep';

our @EXPORT = qw(start_with_calls open_session ask begin outcome engine_pid eventually is_gone stop_process kill_engine descriptors);

sub start_with_calls
{
	my $node = start_server(@_);
	query($node, slurp_file('test/safety/calls.sql'));
	return $node;
}

sub open_session
{
	my ($node, $setup) = @_;
	my $session = $node->background_psql('postgres', on_error_stop => 0);
	$session->set_query_timer_restart;
	ask($session, $setup) if $setup;
	return $session;
}

# The output of what has been sent, errors last.
sub ask
{
	my ($session, $sql) = @_;

	# It would note all that is said, for thousands of calls.
	no warnings qw(once redefine);
	local *PostgreSQL::Test::BackgroundPsql::note = sub { };
	my $output = $session->query($sql) . $session->{stderr};
	$session->{stderr} = '';
	return $output;
}

# Starts a statement, whose output ask($session, '') gives.
sub begin
{
	my ($session, $sql) = @_;
	$session->query_until(qr/begun\n/, "\\echo begun\n$sql;\n");
}

sub outcome
{
	my ($session, $kind, $source) = @_;
	return ask($session, sprintf q{SELECT outcome('%s', '%s')}, $kind // 'analyze', $source // 'small');
}

sub engine_pid
{
	my ($session) = @_;
	my $pid = ask($session, 'SELECT engine_pid FROM gputrace_status()');
	return $pid =~ /^\d+$/ && $pid > 1 ? $pid : die "no engine: $pid";
}

# Whether a condition comes to hold. Only a hang takes a minute.
sub eventually
{
	my ($condition) = @_;
	for (my $end = time + 60; time < $end; usleep(5000))
	{
		return 1 if $condition->();
	}
	return 0;
}

# Not even a zombie is left.
sub is_gone
{
	my ($pid) = @_;
	return eventually(sub { !-e "/proc/$pid" });
}

# The other threads run on until the one that takes the signal has had its turn.
sub stop_process
{
	my ($pid) = @_;
	kill 'STOP', $pid;
	eventually(sub { !grep { slurp_file($_) !~ /^State:\tT/m } glob "/proc/$pid/task/*/status" }) or die "$pid runs on";
}

sub kill_engine
{
	my $pid = engine_pid(@_);
	kill 'KILL', $pid;
	is_gone($pid) or die 'the engine was not reaped';
}

# A process's sockets and shared memory, open or mapped.
sub descriptors
{
	my ($pid) = @_;
	return scalar grep { /socket:|memfd:gputrace/ } split(/\n/, slurp_file("/proc/$pid/maps")),
	  map { readlink($_) // '' } glob "/proc/$pid/fd/*";
}

1;
