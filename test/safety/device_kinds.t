# Kinds of hardware that the test machine need not have: inject/disguise.c makes its device pass for each.
use strict;
use warnings;
use lib 'test/safety';
use Calls;
use Faults;
use File::Basename;
use Test::More;

my $node = start_faulty('device_kinds');
my $session = open_session($node);
my $executor = sub { outcome($session) . ' on ' . ask($session, 'SELECT executor FROM gputrace_last_run()') };
my $device = sub { ask($session, "SELECT $_[0] FROM gputrace_devices() WHERE executor = 'vulkan' LIMIT 1") };

# An engine looks at its devices only once.
sub start_engine_as
{
	disguise(shift);
	kill_engine($session);
}

start_engine_as('integrated');
is($device->('kind, usable'), 'integrated gpu|t', 'an integrated GPU is usable');
is($executor->(), 'right on cpu', 'but auto does not take it');
ask($session, q{SET gputrace.device = '0'});
is($executor->(), 'right on vulkan', 'unless gputrace.device names it');
ask($session, 'RESET gputrace.device; SET gputrace.executor = vulkan');
is($executor->(), 'right on vulkan', 'or Vulkan is asked for');

# The disguise ends an engine that uses any other family.
start_engine_as('queue_families');
is($executor->(), 'right on vulkan', 'of four queue families, the compute-only one is used');

start_engine_as('not_coherent');
for my $kind (qw(score summary anomalies top timeline histogram aggregate compare analyze profile explain))
{
	is(outcome($session, $kind, $_), 'right', "$kind of $_ is right with memory that is not coherent") for qw(small large_packed);
}

# These also show that the cached memory is in use, since a sweep fails if it meets no such call.
sweep($session, 'analyze', 'small', target => 'vulkan', only => $_) for qw(vkFlushMappedMemoryRanges vkInvalidateMappedMemoryRanges);

# An engine's first dispatches are those of its self-test, one for each kernel.
ask($session, 'SET gputrace.executor = auto');
my @kernels = sort map { basename($_, '.comp') } glob 'shaders/*.comp';
my @blamed;
for my $nth (1 .. @kernels)
{
	start_engine_as('miscomputing');
	arm(target => 'vulkan', only => 'vkCmdDispatch', nth => $nth);
	is($executor->(), 'right on cpu', "auto does without a device that gets kernel $nth wrong");
	push @blamed, $device->('usable, problem') =~ s/^f\|its (\w+) kernel gave a wrong result in the self-test$/$1/r;
	disarm();
}
is_deeply([ sort @blamed ], \@kernels, 'whichever kernel is wrong, the device is unusable, and its problem names that kernel');

$session->quit;
done_testing();
