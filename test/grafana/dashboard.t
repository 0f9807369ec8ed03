#!/usr/bin/perl
# Runs each query of the Grafana dashboard as Grafana would send it, by a role that may only read.
use strict;
use warnings;
use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $dashboard = decode_json(slurp_file('grafana/dashboard.json'));
my @variables = @{ $dashboard->{templating}{list} };
my %queries = (
	(map { $_->{label} => $_->{query} } grep { $_->{type} eq 'query' } @variables),
	(map { my $title = $_->{title}; map { $title => $_->{rawSql} } @{ $_->{targets} } } @{ $dashboard->{panels} }));

my $node = PostgreSQL::Test::Cluster->new('grafana');
$node->init;
$node->start;

# This name would break out of a string if it reached a query, as Grafana expands macros inside strings too.
my $odd = q{it's "$__time(a,};

# Every group has mean 10 and deviation 2, so a span scores (duration - 10) / 2, and 1 more for an error.
$node->safe_psql('postgres', q{
	CREATE EXTENSION gputrace;
	CREATE TABLE spans AS
	SELECT 't' || id AS trace_id, 's' || id AS span_id, service, operation,
		('2024-05-01 ' || time || '+00')::timestamptz AS start_time, duration, is_error
	FROM (VALUES
		(1, 'cart', 'add', '09:59:59', 900, false),
		(2, 'cart', 'add', '10:00:00', 10, false),
		(3, 'cart', 'add', '10:00:30', 30, true),
		(4, 'cart', 'add', '10:01:10', 20, false),
		(5, $odd$} . $odd . q{$odd$, 'pay', '10:00:40', 18, false),
		(6, NULL, 'ping', '10:01:20', 10, false),
		(7, 'late', 'add', '10:02:00', 900, false)) rows (id, service, operation, time, duration, is_error);
	CREATE TABLE baseline AS
	SELECT DISTINCT service, operation, 5 AS span_count, 10 AS duration_mean, 2 AS duration_stddev, 0 AS error_rate
	FROM spans WHERE service IS DISTINCT FROM 'late';
	CREATE TABLE "Packed spans" AS SELECT * FROM gputrace_pack('spans');
	CREATE VIEW crowded AS
	SELECT trace_id, span_id, service, operation, start_time, duration, is_error FROM spans, generate_series(1, 150)
	WHERE span_id = 's3' UNION ALL SELECT * FROM spans WHERE span_id = 's5';
	CREATE ROLE grafana;
	GRANT SELECT ON ALL TABLES IN SCHEMA public TO grafana});

# Grafana's "sqlstring" format, which also puts a backslash before each double quote.
sub sqlstring
{
	return join ',', map { "'" . (s/'/''/gr =~ s/"/\\"/gr) . "'" } @_;
}

sub variable_text
{
	my ($name, $chosen) = @_;
	my ($variable) = grep { $_->{name} eq $name } @variables or die "no variable $name";
	my $value = $chosen->{$name} // $variable->{current}{value};
	my @values = ref $value ? @$value : $value;
	return $values[0] eq '$__all' ? $variable->{allValue} : sqlstring(@values);
}

# The query's output, or its error, for 10:00 to 10:02 in buckets of a minute.
sub ask
{
	my ($title, %chosen) = @_;
	my $sql = $queries{$title} =~ s/\$\{(\w+):sqlstring\}/variable_text($1, \%chosen)/ger;
	$sql =~ s/\$__interval_ms/60000/g;
	$sql =~ s/\$__timeFrom\(\)/'2024-05-01T10:00:00Z'/g;
	$sql =~ s/\$__timeTo\(\)/'2024-05-01T10:02:00Z'/g;
	die "a variable or a macro is left in: $sql" if $sql =~ /\$/;
	my (undef, $output, $error) = $node->psql('postgres', "SET ROLE grafana; SET timezone = UTC; $sql");
	return $error || $output =~ s/2024-05-01 ([\d:]+)\+00/$1/gr;
}

sub lines { return join "\n", @_ }
sub code { return 'x' . unpack 'H*', $_[0] }

# Spans 2 to 6 are in range, and score 0, 11, 5, 4 and 0.
my %expected = (
	'Service' => lines('(no service)|none', 'cart|x63617274', "$odd|" . code($odd)),
	'All services' => '5|3|0|11',
	'Anomalies' => lines('10:00:00|cart|1', "10:00:00|$odd|1", '10:01:00|(no service)|0', '10:01:00|cart|1'),
	'Highest score' => lines('10:00:00|cart|11', "10:00:00|$odd|4", '10:01:00|(no service)|0', '10:01:00|cart|5'),
	'Error rate' => lines('10:00:00|cart|0.5', "10:00:00|$odd|0", '10:01:00|(no service)|0', '10:01:00|cart|0'),
	'Top anomalies' => lines(
		'10:00:30|cart|add|11|30|10|t|t3|s3', '10:01:10|cart|add|5|20|10|f|t4|s4', "10:00:40|$odd|pay|4|18|10|f|t5|s5"),

	# cart's mean is 20 and a third of its spans fail: 20 / 10 - 1 + 1/3. The next is 18 / 10 - 1, in single precision.
	'Comparison with the baseline' => lines(
		'cart|add|1.3333334|t|both|3|20|10|2|0.33333334|0|', "$odd|pay|0.79999995|t|both|1|18|10|1.8|0|0|",
		'|ping|0|f|both|1|10|10|1|0|0|'));

my $query_count = grep { $_->{type} eq 'query' } @variables;
$query_count += @{ $_->{targets} } for @{ $dashboard->{panels} };
is(scalar keys %expected, $query_count, 'every query has an expected answer');

for my $title (sort keys %queries)
{
	is(ask($title), $expected{$title}, "$title: with the defaults");
	is(ask($title, spans => '"Packed spans"'), $expected{$title}, "$title: from packed spans with a quoted name");
	is(ask($title, spans => q{SELECT * FROM spans WHERE operation <> 'none';}), $expected{$title}, "$title: from a query");
	is(ask($title, spans => 'SELECT * FROM spans WHERE false', service => ['none', 'x00'],
			baseline => 'SELECT * FROM baseline WHERE false'),
		$title eq 'All services' ? '0|0|0|' : '', "$title: with no spans");
	next if $queries{$title} !~ /\$\{service:/;
	is(ask($title, service => [ code($odd), 'none' ]), lines(grep { !/cart/ } split /\n/, $expected{$title}),
		"$title: for two services");
}

is(ask('All services', threshold => '4.5'), '5|2|0|11', 'the threshold reaches the summary');
is(ask('Top anomalies', threshold => '6'), '10:00:30|cart|add|11|30|10|t|t3|s3', 'and the top anomalies');
is(ask('Anomalies', threshold => '6', service => [ code('cart') ]), lines('10:00:00|cart|1', '10:01:00|cart|0'),
	'and the timeline');
like(ask('All services', threshold => q{3') --}), qr/invalid input syntax for type double precision: "3'\) --"/,
	'a threshold stays text');

is(ask('Top anomalies', spans => 'crowded'), lines(('10:00:30|cart|add|11|30|10|t|t3|s3') x 100),
	'there are 100 top anomalies at most');
is(ask('Top anomalies', spans => 'crowded', service => [ code($odd) ]), "10:00:40|$odd|pay|4|18|10|f|t5|s5",
	"a service's anomalies show even when 100 others are higher");

done_testing;
