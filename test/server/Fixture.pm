# What the server tests share: a server of their own with gputrace in it, and spans with known scores.
package Fixture;

use strict;
use warnings;
use Exporter 'import';
use PostgreSQL::Test::Cluster;

our @EXPORT = qw(start_server add_spans query error_of summary_of last_run);

sub start_server
{
	my ($name, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);
	$node->init(%options);
	$node->append_conf('postgresql.conf', "log_statement = none\nmax_worker_processes = 8");
	$node->start;
	query($node, 'CREATE EXTENSION gputrace');
	return $node;
}

# Makes "spans", "baseline" and "packed". A span's score is its duration: its number for every
# hundredth span, else 1. A chunk holds $per_chunk spans.
sub add_spans
{
	my ($node, $count, $per_chunk) = @_;
	query($node, qq{
		CREATE TABLE baseline AS
		SELECT n AS operation, 1 AS span_count, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate
		FROM generate_series(0, 6) n;
		CREATE FUNCTION numbered(first int, last int)
		RETURNS TABLE (span_id int, operation int, start_time timestamptz, duration int, is_error boolean) AS \$\$
			SELECT n, n % 7, timestamptz '2024-05-01 00:00+00' + n * interval '1 ms', CASE n % 100 WHEN 0 THEN n ELSE 1 END, false
			FROM generate_series(first, last) n \$\$ LANGUAGE sql STABLE;
		CREATE VIEW spans AS SELECT * FROM numbered(1, $count);
		CREATE TABLE packed AS
		SELECT part, p.* FROM generate_series(0, $count / $per_chunk - 1) part,
			gputrace_pack(format('SELECT * FROM numbered(%s, %s)', part * $per_chunk + 1, (part + 1) * $per_chunk)) p;
	});
}

sub query
{
	my ($node, $sql, $database) = @_;
	return $node->safe_psql($database // 'postgres', $sql);
}

sub error_of
{
	my ($node, $sql, $database) = @_;
	my (undef, undef, $error) = $node->psql($database // 'postgres', $sql);
	return $error;
}

# SQL for "spans|anomalies|highest span", and for columns of the run before.
sub summary_of
{
	my ($source) = @_;
	return "SELECT span_count, anomaly_count, max_span_id FROM gputrace_score_summary(\$s\$$source\$s\$, 'baseline');";
}

sub last_run
{
	my ($columns) = @_;
	return "SELECT $columns FROM gputrace_last_run();";
}

1;
