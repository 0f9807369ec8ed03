# A chunk holds its text in UTF-8, so it means the same in a database of any encoding.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;

my $node = start_server('encoding');
for my $encoding (qw(LATIN1 UTF8))
{
	query($node, "CREATE DATABASE \"$encoding\" ENCODING $encoding LOCALE 'C' TEMPLATE template0");
	query($node, q{
		CREATE EXTENSION gputrace;
		CREATE TABLE spans AS
		SELECT U&'trac\00E9 ' || n AS trace_id, U&'\00A7' || n AS span_id, U&'\00A7' AS parent_span_id, U&'caf\00E9' AS service,
			operation, timestamptz '2024-05-01 00:00+00' AS start_time, (n * 10)::real AS duration, false AS is_error
		FROM unnest(ARRAY[U&'\00FF', 'z', U&'\00C0 la carte']) WITH ORDINALITY u (operation, n);
		CREATE TABLE baseline AS
		SELECT service, operation, 1 AS span_count, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate FROM spans;
		CREATE TABLE packed AS SELECT chunk FROM gputrace_pack('spans')}, $encoding);
}

my $chunk = 'TABLE packed';
is(query($node, $chunk, 'LATIN1'), query($node, $chunk, 'UTF8'), 'the same spans make the same chunk in both encodings');

sub rows_of
{
	my ($call, $source, $executor) = @_;
	return query($node, "SET gputrace.executor = $executor; SELECT * FROM gputrace_" . sprintf($call, $source), 'LATIN1');
}

is(rows_of(q{unpack('%s')}, 'packed', 'cpu'), query($node, 'TABLE spans', 'LATIN1'), 'LATIN1: the spans come back');
for my $executor (qw(cpu vulkan))
{
	# The engine first sees the chunk from the other database, with other bytes for its keys.
	query($node, "SET gputrace.executor = $executor;" . summary_of('packed'), 'UTF8');
	is( query($node, qq{
			SET gputrace.executor = $executor;
			SELECT anomaly_count, encode(convert_to(max_span_id, 'LATIN1'), 'hex') FROM gputrace_score_summary('packed', 'baseline')},
			'LATIN1'),
		'3|a733', "$executor: packed keys meet the baseline's, and ids are converted");
	is(rows_of($_, 'packed', $executor), rows_of($_, 'spans', $executor), "$executor: $_ takes chunks as rows")
	  for map { "$_('%s', 'baseline')" } qw(score anomalies timeline analyze);
}

# A profile's labels are UTF-8 too. The message is cut, which must happen between characters.
for my $encoding (qw(LATIN1 UTF8))
{
	query($node, q{
		CREATE TABLE failures AS
		SELECT n AS trace_id, U&'caf\00E9' AS service, U&'th\00E9' AS operation, 10 AS duration, n > 50 AS is_error,
			jsonb_build_object('db.statement', U&'\00FF', 'exception.message', repeat(U&'\00E9', 1000)) AS attributes
		FROM generate_series(1, 100) n}, $encoding);
	is( query($node, q{
			SELECT operation = U&'th\00E9', explanation ~ U&'"\00E9+[.]{3}\00E9+"', gputrace_fold_name(U&'/\00E9/7') = U&'/\00E9/{id}'
			FROM gputrace_regressions('SELECT * FROM failures WHERE is_error', 'SELECT * FROM failures WHERE NOT is_error')}, $encoding),
		't|t|t', "$encoding: a finding quotes names and attributes in the database's encoding");
}
my $profile = q{SELECT profile FROM gputrace_profile('failures')};
is(query($node, $profile, 'LATIN1'), query($node, $profile, 'UTF8'), 'the same spans make the same profile in both encodings');

query($node, q{
	CREATE TABLE places AS
	SELECT n AS trace_id, U&'caf\00E9' AS service, 'o' AS operation, 1 AS duration, false AS is_error,
		jsonb_build_object(U&'r\00E9gion', (ARRAY[U&'Z\00FCrich', 'Bern', 'Bern'])[n % 3 + 1]) AS attributes
	FROM generate_series(1, 90) n;
	CREATE TABLE packed_places AS SELECT chunk FROM gputrace_pack('places')}, 'LATIN1');
is( query($node, qq{
		SELECT span_count
		FROM gputrace_aggregate(gputrace_filter('$_', U&'caf\\00E9', attributes => U&'{"r\\00E9gion": "Z\\00FCrich"}'))}, 'LATIN1'),
	30, "LATIN1: a filter on $_ meets its keys and values")
  for qw(places packed_places);
is( query($node, q{SELECT count(*) FROM gputrace_spans('packed_places') WHERE attributes ->> U&'r\00E9gion' = U&'Z\00FCrich'}, 'LATIN1'),
	30, 'LATIN1: attributes come back');

my $snowman = query($node, q{SELECT chunk FROM gputrace_pack($$SELECT U&'\2603' AS operation, 1 AS duration, 0 AS is_error$$)}, 'UTF8');
for my $function (qw(unpack aggregate))
{
	like(error_of($node, "SELECT * FROM gputrace_$function(\$\$SELECT '$snowman'::gputrace_chunk AS chunk\$\$)", 'LATIN1'),
		qr/no equivalent in encoding "LATIN1"/, "$function refuses text that LATIN1 cannot hold");
}

done_testing();
