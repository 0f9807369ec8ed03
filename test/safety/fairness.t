# A role that takes all that it can get leaves the others memory and time.
use strict;
use warnings;
use lib 'test/safety';
use Calls;
use Fixture;
use Test::More;

my $node = start_with_calls('fairness');
query($node, q{
	CREATE ROLE greedy; CREATE ROLE modest; GRANT SELECT ON ALL TABLES IN SCHEMA public TO greedy, modest;

	-- Begins jobs within jobs, each with 1 MB of shared memory, until the engine refuses one. Then it waits.
	CREATE FUNCTION hoard() RETURNS boolean LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM FROM gputrace_aggregate('SELECT 1 AS operation, 1 AS duration, hoard() AS is_error');
		RETURN true;
	EXCEPTION WHEN configuration_limit_exceeded THEN
		RETURN pg_advisory_xact_lock_shared(1) IS NOT NULL;
	END $$});
my $watcher = open_session($node);

sub session_of
{
	my ($role, $executor, $limit) = @_;
	return open_session($node, "SET gputrace.executor = $executor; SET gputrace.memory_limit = '$limit'; SET ROLE $role");
}

sub comes_to
{
	my ($sql, $value) = @_;
	return eventually(sub { ask($watcher, $sql) eq $value }) || die "$sql never gave $value";
}

for my $executor (qw(cpu vulkan))
{
	for my $limit (qw(16MB 64MB))
	{
		my ($greedy, $also_greedy, $modest) = map { session_of($_, $executor, $limit) } qw(greedy greedy modest);
		is(outcome($modest), 'right', "$executor, $limit: a call is right to begin with");
		ask($watcher, 'SELECT pg_advisory_lock(1)');
		begin($greedy, 'SELECT hoard()');
		comes_to('SELECT count(*) FROM pg_locks WHERE NOT granted', 1);
		like(outcome($also_greedy), qr/^53400 .*memory limit/, "$executor, $limit: a role has all that it can get");
		is(outcome($modest, 'analyze', $_), 'right', "$executor, $limit: another's call on $_ is right") for qw(small small_packed);
		like(outcome($also_greedy), qr/^53400 /, "$executor, $limit: the first cannot take what that one used");
		ask($watcher, 'SELECT pg_advisory_unlock(1)');
		ask($greedy, '');
		is(outcome($also_greedy), 'right', "$executor, $limit: once it lets go, it is served again");
		$_->quit for $greedy, $also_greedy, $modest;
	}

	my @greedy = map { session_of('greedy', $executor, '256MB') } 1 .. 4;
	my $modest = session_of('modest', $executor, '256MB');
	my $computing = q{SELECT count(*) FROM gputrace_jobs() WHERE phase = 'computing'};
	begin($_, q{SET gputrace.max_rows_per_pass = 1;
		SELECT FROM gputrace_score_summary('SELECT chunk FROM large_packed, generate_series(1, 20000)', 'baseline')}) for @greedy;
	comes_to($computing, 4);
	is(outcome($modest, 'analyze', 'large'), 'right', "$executor: a call is answered beside another role's four endless ones");
	is(ask($watcher, $computing), 4, "$executor: which are still running");
	ask($watcher, 'SELECT pg_cancel_backend(pid) FROM gputrace_jobs()');
	$_->quit for @greedy, $modest;
}

$watcher->quit;
done_testing();
