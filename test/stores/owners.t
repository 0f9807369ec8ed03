#!/usr/bin/perl
# A store is its owner's to run and change, and shows its spans only to those who can read all of its table.
use strict;
use warnings;
use lib 'test/stores';
use Storing;
use Test::More;

chomp(my $libraries = `pg_config --pkglibdir`);
my $has_cron = -e "$libraries/pg_cron.so";
my $node = start_server('owners', $has_cron ? "shared_preload_libraries = pg_cron\ncron.use_background_workers = on\nmax_worker_processes = 16" : '');

# The rows, or else the error.
sub as
{
	my ($role, $sql) = @_;
	my ($status, $out, $error) = $node->psql('postgres', $sql, extra_params => [ '-U', $role ]);
	return $status == 0 ? $out : $error;
}

$node->safe_psql('postgres', $partition_by_day . q{
	CREATE ROLE admin LOGIN SUPERUSER; CREATE ROLE ann LOGIN; CREATE ROLE reader LOGIN; CREATE ROLE writer LOGIN; CREATE ROLE bob LOGIN;
	GRANT SELECT ON spans TO ann, reader; GRANT INSERT ON spans TO writer; GRANT INSERT ON spans_2 TO bob;
	SELECT plant('old', 10, '48 hours')});

my $create = q{SELECT FROM gputrace_create_store('traces', 'spans', schedule => 'none')};
my $count = q{SELECT count(*) FROM gputrace_spans('traces')};
like(as('bob', $create), qr/permission denied for store "traces"/, 'a store needs SELECT');
like(as('ann', $create), qr/permission denied for table spans/, 'and TRIGGER');
as('admin', 'GRANT TRIGGER ON spans, spans_1, spans_2, spans_3, spans_default TO ann');
is(as('ann', "$create; SELECT packed_spans FROM run('traces')"), 30, 'with both, a role that does not own the table has one');
like(as('ann', q{SELECT gputrace_alter_store('traces', keep_rows => '1 day')}), qr/keep_rows needs the privilege DELETE/, 'keep_rows needs DELETE');

is(as('writer', q{SELECT FROM plant('late', 1, '48 hours')}), '', 'a writer needs only INSERT');
is(as('bob', q{INSERT INTO spans_2 (operation, start_time, duration, is_error) VALUES ('direct', now() - interval '48 hours', 1, false)}),
	'', 'even only on a partition');
is(as($_, $count), 34, "$_ reads the store by its name") for qw(ann reader admin);

my $stored = 'SELECT (SELECT count(*) FROM gputrace_stores), (SELECT count(*) FROM gputrace_internal.chunks), (SELECT count(*) FROM gputrace_internal.loose_spans)';
is(as($_, $stored), '1|1|4', "$_ sees it in the view") for qw(ann admin);
is(as('reader', $stored), '0|1|4', 'a reader does not');
for my $role (qw(writer bob))
{
	like(as($role, $count), qr/relation "traces" does not exist/, "$role cannot read it");
	is(as($role, $stored), '0|0|0', 'nor its tables');
}
for my $role (qw(reader admin))
{
	like(as($role, "SELECT gputrace_${_}_store('traces')"), qr/role "$role" has no store "traces"/, "$role cannot $_ it") for qw(run alter drop);
}
is(as('reader', "DELETE FROM gputrace_internal.$_ RETURNING 1"), '', "a reader deletes nothing from $_") for qw(stores chunks loose_spans);
is(as('reader', q{UPDATE gputrace_internal.stores SET keep_chunks = '0' RETURNING 1}), '', 'changes no setting');
like(as('reader', 'INSERT INTO gputrace_internal.loose_spans TABLE gputrace_internal.loose_spans'), qr/row-level security/, 'and adds no span');

is(as('ann', "CREATE TEMP TABLE traces (LIKE spans); $count"), 34, 'a temporary table does not stand in for a store');
is(as('admin', q{
		SELECT FROM gputrace_create_store('traces', 'spans', keep_chunks => '1 hour', schedule => 'none');
		SELECT FROM run('traces');} . "$count; SELECT FROM gputrace_drop_store('traces')"), 0, 'a role\'s own store comes before another\'s');

as('admin', 'ALTER TABLE spans ENABLE ROW LEVEL SECURITY; CREATE POLICY roots ON spans USING (parent_span_id IS NULL)');
like(as('ann', $_), qr/permission denied for store "traces"/, 'row security on the table shuts the store')
  for $count, q{SELECT gputrace_run_store('traces')};
is(as('reader', $stored), '0|0|0', 'for readers too');
as('admin', 'ALTER TABLE spans DISABLE ROW LEVEL SECURITY');

SKIP:
{
	skip 'this PostgreSQL has no pg_cron', 4 unless $has_cron;
	my $jobs = 'SELECT schedule, username FROM cron.job';
	as('admin', 'CREATE EXTENSION pg_cron; GRANT USAGE ON SCHEMA cron TO ann');
	is(as('ann', "SELECT FROM gputrace_alter_store('traces', schedule => 'auto'); $jobs"), '* * * * *|ann', 'a store is scheduled');
	is(as('ann', "SELECT FROM gputrace_alter_store('traces', every => '1 s', delay => '0', schedule => '\@reboot'); $jobs"),
		'@reboot|ann', 'and rescheduled');
	$node->restart;
	$node->poll_query_until('postgres', q{SELECT count(*) = 1 FROM cron.job_run_details WHERE status IN ('succeeded', 'failed')}) or die;
	is(as('ann', 'SELECT status, packed_spans FROM cron.job_run_details, gputrace_stores'), 'succeeded|34', 'its job runs it');
	is(as('ann', "BEGIN; SELECT FROM gputrace_drop_store('traces'); $jobs; TABLE cron.job_run_details; ROLLBACK"), '',
		'the job and its log are dropped with it');
}

as('admin', 'REVOKE SELECT ON spans FROM ann');
is(as('ann', q{SELECT FROM gputrace_drop_store('traces')}) . as('admin', $stored), '0|0|0', 'an owner who may no longer read can drop it');
is(as('writer', q{SELECT FROM plant('after', 1, '48 hours')}) . as('admin', $stored), '0|0|0', 'and the trigger that is left does nothing');

done_testing();
