# A role learns nothing of rows that it cannot select: not from the cache, the status functions or an error.
use strict;
use warnings;
use lib 'test/safety';
use Calls;
use Test::More;

my $node = start_with_calls('privacy');
my $session = open_session($node, q{
	CREATE ROLE outsider;
	CREATE ROLE monitor IN ROLE pg_read_all_stats;
	CREATE TABLE secrets AS
	SELECT 'hush' AS operation, 'hush' || n AS trace_id, n AS span_id, 0 AS parent_span_id, now() AS start_time,
		CASE WHEN n > 1 THEN n END AS duration, false AS is_error FROM generate_series(1, 777) n;
	CREATE TABLE packed_secrets AS SELECT * FROM gputrace_pack('secrets');
	CREATE TABLE twice AS SELECT a.* FROM gputrace_aggregate('secrets') a, generate_series(1, 2);
	CREATE FUNCTION is_well() RETURNS boolean SECURITY DEFINER SET client_min_messages = error
	RETURN (SELECT count(*) > 0 FROM gputrace_aggregate('packed_secrets'));
	GRANT SELECT ON small, small_packed, baseline TO outsider});

sub as
{
	my ($role, $sql) = @_;
	return ask($session, "SET ROLE $role; $sql; RESET ROLE");
}

my $last_run = 'SELECT span_count FROM gputrace_last_run()';
is(ask($session, "SELECT is_well(); $last_run"), "t\n777", 'a role sees its own last run');
is(as('outsider', $last_run), '', 'the next role on the connection does not');
is(as('outsider', "SELECT is_well(); $last_run"), 't', 'nor does the caller of a security definer');

my $status = q{SELECT string_agg(key, ' ' ORDER BY key) FROM gputrace_status() s, jsonb_each_text(to_jsonb(s)) WHERE value IS NOT NULL};
is(as('outsider', $status), 'connections device_memory_limit engine_pid host_memory_limit jobs restarts',
	'the status has no figure that follows what others have read');
is(as('monitor', 'SELECT resident_bytes >= 777 * 8, host_memory > 0 FROM gputrace_status()'), 't|t', 'but for pg_read_all_stats');

# Each of these would otherwise warn of the NULL duration, or refuse the repeated key, and name the operation.
my @calls = ((map { "$_('%s')" } qw(score anomalies score_summary timeline histogram aggregate analyze pack own_time profile)),
	map { ("$_('%s', 'small')", "$_('small', '%s')") } qw(score compare compare_summary analyze regressions explain partial_regressions));
like(ask($session, q{SELECT * FROM gputrace_score('small', 'twice')}), qr/hush/, 'an error can name a key');
for my $source ('secrets', 'packed_secrets', 'TABLE packed_secrets', 'twice')
{
	my @replies = map { as('outsider', 'SELECT * FROM gputrace_' . sprintf $_, $source) } @calls;
	is(join('', grep { /hush/ || !/ERROR: +(permission denied|.* holds groups)/ } @replies), '', "every call on $source is refused, without a word of its rows");
}

# A role that guesses another's spans can make the very same chunk.
my $work = q{SELECT count(*) FROM gputrace_aggregate('small_packed'); SELECT chunks_uploaded, passes > 0 FROM gputrace_last_run()};
ask($session, $work);
is(ask($session, $work), "3\n0|f", 'a chunk and its totals are kept');
is(as('outsider', $work), "3\n1|t", 'another role that names it finds neither');

# One role serves two tenants, whose keys then lie side by side in the engine.
ask($session, q{
	CREATE TABLE shared AS
	SELECT tenant, chunk FROM unnest('{ann, bob}'::text[]) tenant,
		gputrace_pack(format('SELECT *, %L AS operation FROM small', tenant));
	ALTER TABLE shared ENABLE ROW LEVEL SECURITY;
	CREATE POLICY own ON shared USING (tenant = current_setting('safety.tenant'));
	GRANT SELECT ON shared TO outsider});
for my $tenant (qw(ann bob ann))
{
	my $keys = join ' UNION ', map { "SELECT operation FROM gputrace_$_" } q{aggregate('shared')}, q{analyze('shared')},
	  q{timeline('shared')}, q{compare('shared', 'shared')};
	is(as('outsider', "SET safety.tenant = $tenant; $keys"), $tenant, "row security leaves $tenant no other tenant's groups");
}

$session->quit;
done_testing();
