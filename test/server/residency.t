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

	# Filters on one name share a resident column.
	my $without = sub { "SELECT span_count FROM gputrace_score_summary(gputrace_filter('packed', excluding => '$_[0]'), 'baseline');" };
	my $misses = 'SELECT cache_misses FROM gputrace_status()';
	query($node, $roomy . $without->('{"is_error": false}'));
	my $missed = query($node, $misses);
	is(query($node, $roomy . $without->('{"is_error": true}') . $misses),
		query($node, 'SELECT count(*) FROM spans WHERE NOT is_error') . "\n$missed", "$executor: a new filter uploads nothing");

	for my $round (1, 2)
	{
		is(query($node, $tight . summary_of('packed') . last_run('chunks_uploaded > 0')),
			"$whole\nt", "$executor: more than fits streams through, round $round");
	}
	is(query($node, $tight . q{SELECT greatest(host_memory, device_memory) <= pg_size_bytes('16MB'), cache_evictions > 0 FROM gputrace_status()}),
		't|t', "$executor: the engine evicts to stay within the limit");

	for my $call (q{anomalies('packed', 'baseline', top => 1000)}, q{aggregate('packed')}, q{analyze('packed', 'baseline')},
		q{timeline('packed', 'baseline')}, q{histogram('packed', 'baseline')}, q{score_summary('packed')},
		q{analyze(gputrace_filter('packed', excluding => jsonb_build_object('operation', (SELECT min(operation) FROM baseline))), 'baseline')})
	{
		my $digest = "SELECT count(*), md5(string_agg(r::text, ',' ORDER BY r::text)) FROM gputrace_$call r";
		$when_resident{$call} //= query($node, $roomy . $digest);
		is(query($node, $tight . $digest), $when_resident{$call}, "$executor: $call is the same streamed");
	}
	is(query($node, $tight . summary_of('spans')), $whole, "$executor: rows stream through too");
}

# A small analysis does not pay for groups that only other analyses met.
sub pack_groups
{
	my ($table, $spans, $groups) = @_;
	query($node, qq{CREATE TABLE $table AS SELECT * FROM gputrace_pack(\$\$
		SELECT '$table ' || n % $groups AS operation, n AS duration, false AS is_error FROM generate_series(1, $spans) n\$\$)});
}
pack_groups($_, 1000, 10) for qw(early late);
pack_groups('wide', 200_000, 200_000);
$node->restart;

my $on_cpu = q{SET gputrace.executor = cpu; SET gputrace.memory_limit = '1GB';};
my $analyze = sub { query($node, $on_cpu . "SELECT count(*), sum(current_count) FROM gputrace_analyze('$_[0]', '$_[0]');") };
my $host_memory = sub { query($node, $on_cpu . 'SELECT host_memory FROM gputrace_status()') };

$analyze->('early');
is($analyze->('wide'), "200000|200000", 'an analysis of many groups is right');

# The engine saves an aggregate's totals, with 8 bytes for each number up to the highest of their groups.
my $before = $host_memory->();
is($analyze->('late'), "10|1000", 'a small analysis of new groups is right');
cmp_ok($host_memory->() - $before, '<', 200_000, 'and leaves not even a byte for each group of the large one');

my $uploads = sub { query($node, $on_cpu . "SELECT FROM gputrace_$_[0];" . last_run('chunks_uploaded')) =~ s/^\s+//r };
is($uploads->(q{aggregate('early')}), 1, 'a small chunk that was resident among the many groups is uploaded apart from them');
is($uploads->($_), 0, "after which $_ uploads nothing") for (q{aggregate('wide')}, q{aggregate('early')}, q{aggregate('late')}) x 2;

# The groups may also come from a baseline.
is(query($node, $on_cpu . q{SELECT count(*) FROM gputrace_analyze('late', 'wide')}), 200_010, 'a small source has a large baseline');
is($uploads->(q{aggregate('early')}), 1, 'whose groups other small chunks leave too');
is($uploads->($_), 0, "after which $_ uploads nothing") for (q{analyze('late', 'wide')}, q{aggregate('early')}) x 2;

# Their keys take over 10 MB, which small chunks that stay in use do not hold on to.
is(query($node, q{SET gputrace.executor = cpu; SET gputrace.memory_limit = '16MB';
	SELECT count(*) FROM gputrace_aggregate('late'); SELECT host_memory < pg_size_bytes('10MB') FROM gputrace_status()}),
	"10\nt", 'the memory of the many groups is given up when it is wanted');

like(error_of($node, q{LOAD 'gputrace'; SET gputrace.memory_limit = '1MB'}), qr/gputrace\.memory_limit/, 'a limit too small to work in is refused');

done_testing();
