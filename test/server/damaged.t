# A damaged chunk or sketch is refused at input, and a forged one is refused or harmless.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;
use PostgreSQL::Test::Utils;

my $node = start_server('damaged');
query($node, slurp_file('test/server/forge.sql'));

is(query($node, q{SELECT is_accepted(bytes, 'gputrace_chunk'), with_digest(bytes) = bytes FROM original}),
	't|t', 'the original is accepted, and starts with its digest');
is(query($node, q{SELECT count(*) > 500, bool_or(is_accepted(v, 'gputrace_chunk')) FROM original, variants(bytes) v}),
	't|f', 'every damaged chunk is refused');

query($node, q{
	CREATE TABLE forged AS
	SELECT with_digest(v) AS bytes, is_accepted(with_digest(v), 'gputrace_chunk') AS accepted
	FROM original, variants(bytes) v WHERE substr(v, 33) <> substr(bytes, 33)});
is(query($node, q{SELECT bool_or(accepted), bool_or(NOT accepted) FROM forged}), 't|t', 'a right digest is not enough');
is(query($node, q{SELECT bool_or(accepted) FROM forged f, original o WHERE length(f.bytes) <> length(o.bytes)}),
	'f', 'a forged chunk of the wrong length is refused');

# A section's type, a place in it, the byte to put there, and the fault that this makes.
for my $case (
	[ 1, 0, 2, 'parents form a cycle' ], [ 1, 1, 4, 'parent outside its trace' ], [ 1, 2, 200, 'ids are malformed' ],
	[ 2, 0, 32, 'unknown flags' ], [ 2, 1, 17, 'marked as a repeat' ], [ 2, 1, 8, 'marked as an orphan' ],
	[ 3, 3, 128, 'weights is out of range' ], [ 4, 0, 0, 'number of another trace' ], [ 5, 13, 255, 'not in order' ],
	[ 6, 8, 255, 'not valid text' ], [ 8, 13, ord '1', 'key or value twice' ], [ 9, 0, 3, 'value that it does not list' ])
{
	my ($type, $place, $byte, $fault) = @$case;
	like(error_of($node, "SELECT with_digest(set_byte(bytes, section(bytes, $type) + $place, $byte))::text::gputrace_chunk FROM original"),
		qr/$fault/, "byte $place of section $type: $fault");
}

# The weights are the directory's third entry.
is( query($node, q{
		SELECT count(*), count(sample_weight) FROM original, gputrace_spans(format('SELECT %L::gputrace_chunk AS chunk',
			with_digest(set_byte(bytes, length(bytes) - get_byte(bytes, 60) - 256 * get_byte(bytes, 61) + 36, 99))))}),
	'4|0', 'a section of an unknown type is passed over');

my $engine = 'SELECT engine_pid FROM gputrace_status()';
my $engine_before = query($node, $engine);
for my $executor (qw(cpu vulkan))
{
	is( query($node, qq{
			SET gputrace.executor = $executor;
			SELECT bytes FROM (SELECT bytes FROM forged WHERE accepted OFFSET 0) f WHERE NOT acts_as_its_rows(bytes) LIMIT 1}),
		'', "$executor: a forged chunk that is accepted acts as the rows it holds");
}
is(query($node, $engine), $engine_before, 'the engine survived them');

is( query($node, q{
		SELECT bool_or(NOT accepted), bool_and(CASE WHEN accepted THEN has_percentiles(v::text::gputrace_sketch) END)
		FROM original_sketch, variants(bytes) v, is_accepted(v, 'gputrace_sketch') accepted}),
	't|t', 'a damaged sketch is refused, or is some other sketch');

# A bytea's binary form is its bytes, as theirs is.
my $file = PostgreSQL::Test::Utils::tempdir() . '/value';
for my $case ([ 'gputrace_chunk', 'original' ], [ 'gputrace_sketch', 'original_sketch' ])
{
	my ($type, $table) = @$case;
	my $receive = sub {
		return error_of($node, qq{
			COPY (SELECT $_[0] FROM $table) TO '$file' (FORMAT binary);
			CREATE TEMP TABLE received (value $type);
			COPY received FROM '$file' (FORMAT binary)});
	};
	is($receive->('bytes'), '', "binary input takes a whole $type");
	like($receive->($_), qr/ERROR: .*$type/, "binary input refuses $_ as a $type")
	  for q{substr(bytes, 1, length(bytes) - 1)}, q{set_byte(bytes, 0, get_byte(bytes, 0) # 255)}, q{''::bytea};
}

done_testing();
