# As much as each limit allows gives the right answer, and one more a refusal.
# sql/source_errors.sql does this for the size of a key or an id.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;

my $node = start_server('limits');
query($node, q{
	CREATE TABLE baseline AS SELECT 'x' AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate;
	CREATE VIEW one AS SELECT 'x' AS operation, 1 AS duration, false AS is_error;
	CREATE TABLE packed AS SELECT * FROM gputrace_pack('SELECT *, generate_series(1, 1048576) AS duration FROM one')});
my $settings = q{SET gputrace.executor = cpu; SET gputrace.memory_limit = '4GB'; SET statement_timeout = '10min';};

# The query is made from a number, and gives that number back.
sub limit
{
	my ($name, $limit, $query, $refusal) = @_;
	is(query($node, $settings . $query->($limit)), $limit, "$limit $name are taken");
	like(error_of($node, $settings . $query->($limit + 1)), qr/ERROR: .*$refusal/, 'one more is refused');
}

limit('bounds of a histogram', 65536,
	sub { "SELECT count(*) - 1 FROM gputrace_histogram('one', 'baseline', ARRAY(SELECT generate_series(1, $_[0])))" },
	qr/at most 65536 bounds/);

limit('buckets from first to last', 4_000_000_000,
	sub { qq{
		SELECT extract(epoch FROM max(bucket_start) - min(bucket_start))::bigint + 1 FROM gputrace_timeline(
			'SELECT *, to_timestamp(unnest(ARRAY[0, $_[0] - 1])) AS start_time FROM one', 'baseline', '1 second')} },
	qr/at most 4000000000 buckets/);

is(query($node, q{SET gputrace.memory_limit = '16MB'; SELECT span_count FROM gputrace_score_summary('packed')}), 1048576, 'a memory limit of 16 MB works');
like(error_of($node, q{LOAD 'gputrace'; SET gputrace.memory_limit = '15MB'}), qr/at least 16MB/, 'one less is refused');

if (!$ENV{GPUTRACE_TEST_LONG})
{
	Test::More->builder->skip('the large limits take minutes and 4 GB; set GPUTRACE_TEST_LONG=1');
	done_testing();
	exit;
}

limit('groups', 4_194_304,
	sub { "SELECT span_count FROM gputrace_score_summary('SELECT *, generate_series(1, $_[0]) AS operation FROM one', 'TABLE baseline LIMIT 0')" },
	qr/at most 4194304 groups/);

# No backend counts the keys of chunks.
query($node, q{
	CREATE TABLE keyed AS
	SELECT part, chunk FROM generate_series(0, 4) part, gputrace_pack(format(
		'SELECT *, generate_series(%s, %s) AS operation FROM one', part * 1048576 + 1, least((part + 1) * 1048576, 4194305)))});
limit('groups in chunks', 4_194_304,
	sub { "SELECT span_count FROM gputrace_score_summary('SELECT chunk FROM keyed WHERE part * 1048576 < $_[0]', 'TABLE baseline LIMIT 0')" },
	qr/at most 4194304 groups/);

limit('spans in a trace', 4_194_304,
	sub { qq{
		SELECT span_count FROM gputrace_profile(\$\$
			SELECT *, 1 AS trace_id, generate_series(1, $_[0]) AS span_id, 1 AS parent_span_id, to_timestamp(0) AS start_time
			FROM one\$\$, 'own time'), gputrace_profile_summary(profile)} },
	qr/at most 4194304 spans/);

limit('rows of a timeline', 10_000_000,
	sub { qq{
		SELECT count(*) FROM (SELECT gputrace_timeline(
			'SELECT *, to_timestamp(generate_series(1, $_[0])) AS start_time FROM one', 'baseline', '1 second')) t} },
	qr/at most 10000000 rows/);

# The last span is the slowest, so its index comes back whole.
limit('spans', 2**33 - 1,
	sub { qq{
		SELECT max_span_index FROM gputrace_score_summary(\$s\$
			SELECT chunk FROM packed, generate_series(1, $_[0] / 1048576 - ($_[0] % 1048576 = 0)::int) UNION ALL
			SELECT chunk FROM gputrace_pack('SELECT *, generate_series(2e6::int, 2e6::int + ($_[0] - 1) % 1048576) AS duration FROM one')
			\$s\$, 'baseline') WHERE span_count = max_span_index} },
	qr/at most 8589934591 spans/);

done_testing();
