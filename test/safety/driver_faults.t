# Whichever Vulkan call fails, and if the device is lost, a call is right or ends in a clear error.
use strict;
use warnings;
use lib 'test/safety';
use Calls;
use Faults;
use Test::More;

my $node = start_faulty('driver_faults');
my $session = open_session($node, 'SET gputrace.executor = vulkan');
my $empty = sub { ask($session, 'SELECT memory_when_emptied()') };
my $new_engine = sub { kill_engine($session) };
my $executor = sub { outcome($session) . ' on ' . ask($session, 'SELECT executor FROM gputrace_last_run()') };

is($executor->(), 'right on vulkan', 'a call is right to begin with');
my $at_first = holdings($session);

# A failed wait ends the engine, so it comes later.
for my $call (qw(vkCreateBuffer vkAllocateMemory vkBindBufferMemory vkMapMemory))
{
	sweep($session, 'analyze', 'small_packed', target => 'vulkan', only => $call, lasts => $_, before => $empty) for 0, 1;
}
for my $kind (qw(score summary anomalies top timeline histogram aggregate compare analyze profile explain))
{
	sweep($session, $kind, $_, target => 'vulkan', only => 'vkQueueSubmit') for qw(small small_cold);
}
is(holdings($session), $at_first, 'nothing has leaked');

sweep($session, 'summary', 'small', target => 'vulkan', before => $new_engine);
sweep($session, 'analyze', 'small_cold', target => 'vulkan', action => 'lose', only => $_) for qw(vkQueueSubmit vkWaitForFences);

my $engine = engine_pid($session);
arm(target => 'vulkan', action => 'lose', only => 'vkWaitForFences');
like(outcome($session), qr/^58000 .*device lost/, 'a lost device is named');
ok(is_gone($engine), 'and its engine leaves');

# A device that will not open.
ask($session, 'SET gputrace.executor = auto');
arm(target => 'vulkan', only => 'vkCreateDevice', lasts => 1);
is($executor->(), 'right on cpu', 'auto does without a device that fails to open');
like(ask($session, q{SELECT problem FROM gputrace_devices() WHERE executor = 'vulkan'}), qr/vkCreateDevice.*out of memory/,
	'gputrace_devices() says why');
ask($session, q{SELECT outcome('summary', 'small') FROM generate_series(1, 100)});
cmp_ok(disarm(), '<', 20, 'not every call tries it again');
skip_seconds(70);
is($executor->(), 'right on vulkan', 'once it can be opened, it is used');

$session->quit;
done_testing();
