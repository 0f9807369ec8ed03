#!/usr/bin/perl
# pg_cron runs a report on its schedule. It ticks on the minute, so this waits for up to two.
use strict;
use warnings;
use IPC::Run 'start';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

chomp(my $libraries = `pg_config --pkglibdir`);
plan skip_all => 'skipped: this PostgreSQL has no pg_cron' unless -e "$libraries/pg_cron.so";

my $node = PostgreSQL::Test::Cluster->new('cron');
$node->init;
$node->append_conf('postgresql.conf', "shared_preload_libraries = pg_cron\ncron.use_background_workers = on\nmax_worker_processes = 16");
$node->start;

sub as_ann { return $node->safe_psql('postgres', $_[0], extra_params => [qw(-U ann)]) }

$node->safe_psql('postgres', q{
	CREATE EXTENSION pg_cron; CREATE SCHEMA tracing; CREATE EXTENSION gputrace SCHEMA tracing;
	CREATE ROLE ann LOGIN; GRANT USAGE ON SCHEMA tracing TO ann; CREATE SCHEMA ann AUTHORIZATION ann});
$ENV{PGOPTIONS} = '-c search_path=ann,tracing';

# The first tick that matters is at "tick". "pay" is slow from a minute before it until half a minute after.
# Only Ann sees any spans.
as_ann(q{
	CREATE TABLE clock AS SELECT date_trunc('minute', now() + interval '70 s') AS tick;
	CREATE VIEW spans AS
	SELECT 'bank' AS service, operation, tick + n * interval '1 s' AS start_time, false AS is_error,
		CASE WHEN operation = 'pay' AND n BETWEEN -60 AND 29 THEN 40 ELSE 10 END AS duration
	FROM clock, generate_series(-300, 300) n, unnest('{pay, browse}'::text[]) operation WHERE current_user = 'ann'});

my ($status, undef, $notice) = $node->psql('postgres', q{SELECT gputrace_create_report('daily', 'spans', '1 day')}, extra_params => [qw(-U ann)]);
like($notice, qr/not scheduled, because role "ann" has no USAGE/, 'a role that may not use pg_cron is told so');
$node->safe_psql('postgres', 'GRANT USAGE ON SCHEMA cron TO ann');

my $jobs = 'SELECT schedule, username FROM cron.job';
is(as_ann("SELECT FROM gputrace_alter_report('daily', schedule => 'auto'); $jobs"), '*/5 * * * *|ann', 'a report is scheduled later');
is(as_ann("SELECT FROM gputrace_alter_report('daily', schedule => '5 0 * * *'); $jobs"), '5 0 * * *|ann', 'and rescheduled');
is(as_ann("SELECT FROM gputrace_drop_report('daily'); $jobs"), '', 'its job is dropped with it');

my $listener = start [ qw(psql -XAtq), $node->connstr('postgres') ], \(my $input = "LISTEN gputrace_finding; SELECT 'ready';\n"), \(my $heard = '');
$listener->pump until $heard =~ /ready/;

is(as_ann(qq{
		SELECT FROM clock, gputrace_create_report('it''s \\ live', 'spans', '30 s', delay => '0', baseline_length => '2 min',
			since => tick - interval '90 s'); $jobs}),
	'* * * * *|ann', 'one call defines and schedules a report');

my $second = q{extract(epoch FROM %s - tick)::int};
my $findings = sprintf "SELECT id, state, $second, $second, $second FROM gputrace_report_findings, clock",
  qw(first_window last_window resolved_window);

sub await_window
{
	$node->poll_query_until('postgres', "SELECT count(*) = 1 FROM gputrace_report_runs, clock WHERE window_start = tick + '$_[0] s'")
	  or die 'pg_cron did not run the report: ' . as_ann('TABLE cron.job_run_details');
}

await_window(-30);
is(as_ann($findings), '1|ongoing|-60|-30|', 'at one tick, two slow windows have opened one finding');
await_window(30);
is(as_ann($findings), '1|resolved|-60|0|30', 'at the next, it has lasted a third and is resolved');
is(as_ann(q{SELECT string_agg(status, ' ' ORDER BY window_start) FROM gputrace_report_runs WHERE status <> 'baseline'}),
	'healthy regressed regressed regressed healthy', 'each window ran once, as the owner');

$input .= "SELECT;\n";
$listener->finish;
is(join(' ', $heard =~ /with payload "(.*?)"/g), '1 1', 'a listener heard it open and resolve');

done_testing();
