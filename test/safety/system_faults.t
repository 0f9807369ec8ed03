# Whichever allocation or socket call fails, a call is right or ends in a clear error, and nothing leaks.
use strict;
use warnings;
use lib 'test/safety';
use Calls;
use Faults;
use Test::More;

my $node = start_faulty('system_faults');
my $session = open_session($node, 'SET gputrace.executor = cpu; SET max_parallel_workers_per_gather = 0');
my $empty = sub { ask($session, 'SELECT memory_when_emptied()') };
my $at_first = holdings($session);

for my $kind (qw(score summary anomalies top timeline histogram aggregate compare analyze profile explain))
{
	sweep($session, $kind, $_, target => 'allocation') for qw(small small_cold);
}
sweep($session, 'aggregate', 'small_packed', target => 'allocation');
sweep($session, 'analyze', 'small_packed', target => 'allocation', lasts => 1, before => $empty);
for my $call ([qw(score small)], [qw(histogram small)], [qw(analyze small_cold)], [qw(anomalies large)])
{
	sweep($session, @$call, target => $_) for qw(socket backend);
	sweep($session, @$call, target => 'socket', action => 'cut', only => 'send');
}

# A page of shared memory that the kernel refuses at its first use would end the backend, and so the cluster.
arm(target => 'backend', only => 'fallocate');
like(outcome($session), qr/^53200 .*shared memory/, 'shared memory is reserved before it is used');
disarm();

ask($session, 'SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0');
like(ask($session, 'EXPLAIN SELECT count(*) FROM large'), qr/Gather/, 'what follows is read in parallel');
sweep($session, 'analyze', 'large', target => $_) for qw(allocation socket backend);
ask($session, 'SET max_parallel_workers_per_gather = 0; SET gputrace.executor = vulkan');
sweep($session, 'analyze', 'small_cold', target => 'allocation');
is(holdings($session), $at_first, 'nothing has leaked');

# The engine's start and end.
ask($session, 'SET gputrace.executor = cpu');
my $new_engine = sub { kill_engine($session) };
sweep($session, 'summary', 'small', target => $_, before => $new_engine) for qw(allocation backend);
sweep($session, @$_, target => 'socket', action => 'kill') for [qw(score large)], [qw(analyze small_cold)];

$session->quit;
done_testing();
