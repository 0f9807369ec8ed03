# Chunks stay resident within gputrace.memory_limit, and what does not fit streams through.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;

# 25 chunks of 100,000 spans: some 20 MB at 8 bytes a span.
my $node = start_server('residency');
add_spans($node, 2_500_000, 100_000);
query($node, q{CREATE ROLE other; GRANT SELECT ON packed, baseline TO other});
my $chunks = last_run('chunks_uploaded, chunks_resident');
my $whole = '2500000|25000|2500000';
my %when_resident;

for my $executor (qw(cpu vulkan))
{
	$node->restart;
	my $roomy = "SET gputrace.executor = $executor; SET gputrace.memory_limit = '1GB';";
	my $tight = "SET gputrace.executor = $executor; SET gputrace.memory_limit = '16MB';";
	my $first_two = summary_of('SELECT * FROM packed WHERE part < 2');

	# Each query is a connection of its own.
	is(query($node, $roomy . $first_two . $chunks), "200000|2000|200000\n2|0", "$executor: a first call uploads");
	is(query($node, $roomy . $first_two . $chunks), "200000|2000|200000\n0|2", "$executor: another connection does not");
	is(query($node, $roomy . summary_of('packed') . $chunks), "$whole\n23|2", "$executor: only new chunks are uploaded");
	is(query($node, $roomy . 'SET ROLE other;' . $first_two . $chunks), "200000|2000|200000\n2|0",
		"$executor: another role has its own copies");
	is(query($node, 'SELECT cache_hits, cache_evictions FROM gputrace_status()'), '4|0', "$executor: hits are counted");

	# A sliding baseline: the aggregate of a chunk is made once. Small passes make their number follow the spans.
	my $window = sub {
		return 'SET gputrace.max_rows_per_pass = 20000;'
		  . "SELECT sum(span_count) FROM gputrace_aggregate('SELECT * FROM packed WHERE part BETWEEN $_[0] AND $_[1]');"
		  . last_run('passes');
	};
	my (undef, $ten_chunks) = split /\n/, query($node, $roomy . $window->(0, 9));
	cmp_ok($ten_chunks, '>', 0, "$executor: a first aggregate takes passes");
	is(query($node, $roomy . $window->(0, 9)), "1000000\n0", "$executor: repeating it takes none");
	my ($spans, $slid) = split /\n/, query($node, $roomy . $window->(1, 10));
	ok($spans == 1_000_000 && $slid > 0 && $slid < $ten_chunks, "$executor: sliding it takes fewer");

	for my $round (1, 2)
	{
		is(query($node, $tight . summary_of('packed') . last_run('chunks_uploaded > 0')),
			"$whole\nt", "$executor: more than fits streams through, round $round");
	}
	is(query($node, $tight . q{SELECT greatest(host_memory, device_memory) <= pg_size_bytes('16MB'), cache_evictions > 0 FROM gputrace_status()}),
		't|t', "$executor: the engine evicts to stay within the limit");

	for my $call (q{anomalies('packed', 'baseline', top => 1000)}, q{aggregate('packed')}, q{analyze('packed', 'baseline')},
		q{timeline('packed', 'baseline')}, q{histogram('packed', 'baseline')}, q{score_summary('packed')})
	{
		my $digest = "SELECT count(*), md5(string_agg(r::text, ',' ORDER BY r::text)) FROM gputrace_$call r";
		$when_resident{$call} //= query($node, $roomy . $digest);
		is(query($node, $tight . $digest), $when_resident{$call}, "$executor: $call is the same streamed");
	}
	is(query($node, $tight . summary_of('spans')), $whole, "$executor: rows stream through too");
}

like(error_of($node, q{LOAD 'gputrace'; SET gputrace.memory_limit = '1MB'}), qr/gputrace\.memory_limit/, 'a limit too small to work in is refused');

done_testing();
