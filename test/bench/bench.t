#!/usr/bin/perl
# The benchmark's own workings: it notices wrong answers, survives failures, and reports what it measured.
# No time is held to anything here.
use strict;
use warnings;
use IPC::Run;
use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('bench');
$node->init;
$node->append_conf('postgresql.conf', 'log_statement = none');
$node->start;
@ENV{qw(PGHOST PGPORT PGDATABASE PYTHONDONTWRITEBYTECODE)} = ($node->host, $node->port, 'postgres', 1);
my $folder = PostgreSQL::Test::Utils::tempdir;

sub run
{
	IPC::Run::run([@_], '>&', \my $output);
	return ($? >> 8, $output);
}

sub bench { return run(qw(scripts/bench --server --spans 100k --threads 2 -e cpu --duckdb none), @_) }
sub databases { return $node->safe_psql('postgres', "SELECT count(*) FROM pg_database WHERE datname = 'gputrace_bench'") }

my ($status, $output) = bench('--keep', '--json', "$folder/run.json", 'table');
is($status, 0, 'a run succeeds') or diag $output;
like($output, qr/Answers that agreed: 3\. Failures: 0\./, 'the summary, the aggregate and the top agree with SQL');
is($node->safe_psql('gputrace_bench', q{
		SELECT count(*), count(DISTINCT (service, operation)), count(DISTINCT trace_id), count(DISTINCT span_id),
			bool_and(trace_id || span_id ~ '^[0-9a-f]{48}$') FROM s100000_g2000_rows}),
	'100000|2000|12500|100000|t', 'the kept spans have 2,000 groups, traces of eight, and hex ids');

my $results = decode_json(slurp_file("$folder/run.json"));
my %ms = map { ("$_->{work}, $_->{by}" => $_->{value}) } @{ $results->{figures} };
my ($target) = grep { $_->{name} eq 'summary from the table, cpu' } @{ $results->{targets} };
my $ratio = $ms{'summary, parallel SQL'} / $ms{'summary, cpu, table'} / 3.5;
cmp_ok(abs($target->{ratio} - $ratio), '<', 1e-9, "a target's ratio is the gain over the gain that is asked for");
my $verdict = $ratio >= 1 ? 'met' : 'MISSED';
like($output, qr/^$verdict +summary from the table, cpu/m, 'and decides its verdict');

($status, $output) = run('scripts/bench-report', "$folder/run.json", '--svg', "$folder/plot.svg");
like($output, qr/^\|  \| summary \| aggregate \| top 100 \|\n.*\n\| cpu, table( \| [\d.]+ m?s){3} \|\n\| parallel SQL/m,
	'the report has a row for each contender');
is(scalar(() = slurp_file("$folder/plot.svg") =~ /<circle/g), 6, 'and the plot a dot for each figure');
($status, $output) = run('scripts/bench-report', "$folder/plot.svg");
like("$status $output", qr/^2 .*cannot read ".*plot.svg"/s, 'the report refuses what is no result');

$node->safe_psql('gputrace_bench', q{
	UPDATE s100000_g2000_peers SET mean = mean / 2;
	ALTER FUNCTION gputrace_aggregate RENAME TO gone});
($status, $output) = bench('table');
is($status, 1, 'a run with failures exits with 1');
like($output, qr/^FAILED +summary .*cpu, table and parallel SQL disagree/m, 'a wrong answer is a failure');
like($output, qr/^FAILED +aggregate.*does not exist.*top 100, parallel SQL/ms, 'the run goes on after an error');
like($output, qr/^skipped aggregate from the table, cpu/m, 'and the target of what failed is not met');
is(databases(), 0, 'without --keep, the database goes');

($status, $output) = bench('receive');
like("$status $output", qr/^0 .*^(met|MISSED) +receiving \[9728 spans.*under overload.*agreed: 3\. Failures: 0/ms,
	'the receiver stores 19 batches of 512 spans, and COPY the same rows');
is($node->safe_psql('postgres', 'SHOW fsync'), 'off', 'fsync is as it was');

$node->safe_psql('postgres', 'CREATE DATABASE gputrace_bench');
($status, $output) = bench('table');
like("$status $output", qr/^2 .*that the benchmark did not make/, "someone else's database is refused");
is(databases(), 1, 'and stays');

($status, $output) = bench('tabel');
like("$status $output", qr/^2 .*no section "tabel"; there are traces_resident, /s, 'an unknown section is refused');

done_testing;
