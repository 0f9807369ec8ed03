# Chunks and sketches survive pg_dump and binary COPY.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;
use PostgreSQL::Test::Utils;

my $node = start_server('dump');
add_spans($node, 30_000, 10_000);
query($node, q{CREATE TABLE rollups AS SELECT * FROM gputrace_aggregate('spans')});
my $folder = PostgreSQL::Test::Utils::tempdir();

sub is_intact
{
	my ($database, $how) = @_;
	is(query($node, summary_of('packed'), $database), '30000|300|30000', "$how: the chunks score");
	is( query($node, q{
			SELECT count(*) FROM gputrace_unpack('packed') p JOIN spans s ON p.span_id = s.span_id::text
			WHERE (p.operation, p.start_time, p.duration) = (s.operation::text, s.start_time, s.duration)}, $database),
		30_000, "$how: they hold every span");
	is( query($node, q{
			SELECT count(*) FROM rollups r JOIN gputrace_aggregate('spans') a USING (operation) WHERE r::text = a::text},
			$database),
		7, "$how: the sketches are those of the spans");
}

for my $format (qw(plain custom))
{
	my $file = "$folder/dump.$format";
	my $copy = $node->connstr("from_$format");
	query($node, "CREATE DATABASE from_$format");
	command_ok([ 'pg_dump', "--format=$format", "--file=$file", $node->connstr('postgres') ], "$format: dumps");
	command_ok(
		$format eq 'plain' ? [ 'psql', '-X', '-v', 'ON_ERROR_STOP=1', '-f', $file, $copy ] : [ 'pg_restore', '-d', $copy, $file ],
		"$format: restores");
	is_intact("from_$format", $format);
}

for my $table (qw(packed rollups))
{
	query($node, qq{
		COPY $table TO '$folder/$table' (FORMAT binary);
		TRUNCATE $table;
		COPY $table FROM '$folder/$table' (FORMAT binary)});
}
is_intact('postgres', 'binary COPY');

done_testing();
