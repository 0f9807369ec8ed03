# An engine that hangs, stops, crashes or is out of date is replaced, and one that cannot start is not hammered.
use strict;
use warnings;
use lib 'test/safety';
use Calls;
use Faults;
use File::Copy 'cp';
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_faulty('replacement');
my $session = open_session($node, 'SET gputrace.executor = vulkan');
my $bystander = open_session($node, 'SET gputrace.executor = cpu; BEGIN; CREATE TABLE unfinished ()');
my $lost = qr/^08006 lost the connection to the gputrace engine/;

sub is_replaced
{
	my ($engine, $why, $log_line) = @_;
	ok(is_gone($engine), "$why: the engine is gone");
	is(outcome($session), 'right', "$why: the next call is right");
	like(slurp_file($node->logfile), $log_line, "$why: the log says so");
	truncate $node->logfile, 0;
}

# Starts a call that hangs in the driver, and returns its outcome a minute and more later by the engine's clock.
sub hang_in
{
	my ($function) = @_;
	arm(target => 'vulkan', action => 'hang', only => $function);
	begin($session, q{SELECT outcome('analyze', 'small')});
	eventually(\&strikes) or die "$function was not called";
	is(outcome($bystander), 'right', "a hang in $function: the cpu executor still answers");
	skip_seconds(61);
	return ask($session, '');
}

my $hang = qr/a call to the Vulkan driver has not returned/;
my $engine = engine_pid($session);
is(hang_in('vkCreateDevice'), 'right', 'a call that had not begun goes on with the next engine');
is_replaced($engine, 'a hang in vkCreateDevice', $hang);
for my $function (qw(vkAllocateMemory vkWaitForFences))
{
	ask($session, 'SELECT memory_when_emptied()');
	$engine = engine_pid($session);
	like(hang_in($function), $lost, "a hang in $function: the call is told");
	is_replaced($engine, "a hang in $function", $hang);
}

ask($session, 'SET gputrace.executor = cpu');
$engine = engine_pid($session);
stop_process($engine);
is(outcome($session), 'right', 'a call to a stopped engine is answered by the next');
is_replaced($engine, 'stopped while idle', qr/stopped responding/);

$engine = engine_pid($session);
arm(target => 'socket', action => 'stop', only => 'send', nth => 4);
like(outcome($session, 'score', 'large'), $lost, 'a call whose engine stops midway is told');
is_replaced($engine, 'stopped in a job', qr/stopped responding/);

my %failed_starts = (
	'cannot be run' => [ qr/could not be run/, target => 'backend', only => 'posix_spawn' ],
	'crashes at once' => [ qr/signal 6/, target => 'allocation', action => 'crash' ],
	'meets a driver that crashes' => [ qr/signal 6/, target => 'vulkan', action => 'crash' ]);
ask($session, 'SET gputrace.executor = auto');
for my $how (sort keys %failed_starts)
{
	my ($detail, @fault) = @{ $failed_starts{$how} };
	kill_engine($session);
	arm(@fault, lasts => 1);
	like(ask($session, q{SELECT * FROM gputrace_aggregate('small')}), qr/engine could not start.*$detail/s,
		"an engine that $how: the error says so");
	ask($session, q{SELECT outcome('summary', 'small') FROM generate_series(1, 100)});
	cmp_ok(disarm(), '<', 20, "an engine that $how: not every call starts one");
	ok(eventually(sub { outcome($session) eq 'right' }), "an engine that $how: calls are right once that has passed");
}

# A new build, installed as a package manager does it, while a job is waiting for a lock.
my $program = (run_command([ 'pg_config', '--pkglibdir' ]))[0] . '/gputrace-engine';
$engine = engine_pid($session);
ask($bystander, 'SELECT pg_advisory_lock(1)');
begin($session, q{SELECT span_count FROM gputrace_score_summary(
	'SELECT * FROM small WHERE pg_advisory_xact_lock_shared(1) IS NOT NULL', 'baseline')});
$node->poll_query_until('postgres', 'SELECT count(*) = 1 FROM pg_locks WHERE NOT granted') or die 'no job waits';
cp($program, "$program.new") && rename("$program.new", $program) or die "$program: $!";
sleep 2;
is(engine_pid($bystander), $engine, 'a new build: the old engine stays for a running job');
ask($bystander, 'SELECT pg_advisory_unlock(1)');
is(ask($session, ''), '600', 'a new build: that job ends well');
is_replaced($engine, 'a new build', qr/a new build is installed/);

is(ask($bystander, 'COMMIT; SELECT count(*) FROM unfinished'), '0', 'a transaction lasted through it all');

$_->quit for $session, $bystander;
done_testing();
