#!/usr/bin/perl
# A job keeps pg_cron's log short, and warns if it holds up other jobs. It is scheduled by the SQL of 0.1.0, and for
# "@reboot", so that a restart runs it at once.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

chomp(my $libraries = `pg_config --pkglibdir`);
plan skip_all => 'skipped: this PostgreSQL has no pg_cron' unless -e "$libraries/pg_cron.so";

my $node = PostgreSQL::Test::Cluster->new('cron_log');
$node->init;
$node->append_conf('postgresql.conf', join "\n", 'shared_preload_libraries = pg_cron', 'cron.use_background_workers = on',
	"cron.host = '${\ $node->host}'", 'max_worker_processes = 16');
$node->start;

sub as_admin { return $node->safe_psql('postgres', $_[0]) }
sub as_ann { return $node->safe_psql('postgres', $_[0], extra_params => [qw(-U ann)]) }
sub warnings_of { return scalar(() = ($node->psql('postgres', $_[0]))[2] =~ /WARNING:  pg_cron 1.4 starts no other job/g) }

# Runs the job, and returns the number of warnings in the server's log.
sub run_job
{
	my $last = as_admin('SELECT max(runid) FROM cron.job_run_details');
	my $offset = -s $node->logfile;
	$node->restart;
	$node->poll_query_until('postgres', qq{
		SELECT count(*) = 1 FROM cron.job_run_details WHERE runid > $last AND return_message ~ '^(SELECT )?\\d'})
	  or die 'the job did not succeed: ' . as_admin('TABLE cron.job_run_details');
	return scalar(() = slurp_file($node->logfile, $offset) =~ /WARNING:  pg_cron 1.4 starts no other job/g);
}

as_admin(q{
	CREATE EXTENSION pg_cron; CREATE EXTENSION gputrace VERSION '0.1.0';
	CREATE ROLE ann LOGIN; GRANT USAGE ON SCHEMA cron TO ann;
	CREATE TABLE spans (operation text, start_time timestamptz, duration float8, is_error boolean);
	GRANT SELECT ON spans TO ann});
my $blocks = as_admin(q{SELECT (extversion LIKE '1.4%')::int FROM pg_extension WHERE extname = 'pg_cron'});
as_ann(q{SELECT gputrace_create_report('it''s', 'spans', '1 s', delay => '0', baseline_length => '1 s', schedule => '@reboot')});
as_admin(q{
	INSERT INTO cron.job_run_details (jobid, database, username, command, status, return_message, end_time)
	SELECT jobid, database, role, coalesce(other_command, command), status, label, now() - age::interval
	FROM cron.job, (VALUES
		('old', 'ann', NULL, 'succeeded', '25 hours'), ('recent', 'ann', NULL, 'succeeded', '23 hours'),
		('old failure', 'ann', NULL, 'failed', '31 days'), ('recent failure', 'ann', NULL, 'failed', '29 days'),
		('other job', 'ann', 'VACUUM', 'succeeded', '1 year'), ('other role', 'bob', NULL, 'succeeded', '1 year')
	) AS planted (label, role, other_command, status, age)});
my $planted = q{SELECT string_agg(return_message, ', ' ORDER BY return_message) FROM cron.job_run_details WHERE runid <= 6};

is(warnings_of('ALTER EXTENSION gputrace UPDATE'), $blocks, 'the update warns of a pg_cron whose workers block it');
is(run_job() > 0 ? 1 : 0, $blocks, 'so does the job, though its owner cannot read the setting');
is(as_admin($planted), 'other job, other role, recent, recent failure', 'the job has deleted its own old rows, and no others');

my $schedule = q{SELECT gputrace_create_report('mine', 'spans'); SELECT gputrace_drop_report('mine')};
is(warnings_of($schedule), $blocks, 'scheduling a report warns too');

$node->append_conf('postgresql.conf', 'cron.use_background_workers = off');
is(run_job() + warnings_of($schedule), 0, 'a job that connects as a client runs, and nothing warns');

as_admin('REVOKE DELETE ON cron.job_run_details FROM PUBLIC');
is(as_ann(q{SELECT DISTINCT status FROM gputrace_run_report('it''s', now())}), 'no data', 'a role that may not delete still runs its report');
as_admin('GRANT DELETE ON cron.job_run_details TO PUBLIC');
as_ann(q{SELECT gputrace_alter_report('it''s', schedule => '0 0 1 1 *'); SELECT gputrace_drop_report('it''s')});
is(as_admin($planted), 'other job, other role', 'dropping a report deletes the rest, even of an earlier job');

done_testing();
