# A baseline stays resident under the digest of its rows, and never gives a stale or a foreign answer.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;

# Of the spans 1 to 20,000, every hundredth lasts as long as its number, and is of operation number % 7.
my $node = start_server('baselines');
add_spans($node, 20_000, 10_000);
query($node, q{
	CREATE ROLE other;
	GRANT SELECT ON packed, baseline TO other;
	CREATE TABLE with_invalid AS SELECT * FROM gputrace_pack(
		'SELECT operation, duration, is_error FROM spans UNION ALL SELECT 3, -1, false');
	CREATE TABLE wide AS
	SELECT n AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate FROM generate_series(0, 19999) n;
	CREATE DATABASE elsewhere TEMPLATE template0});
query($node, 'CREATE EXTENSION gputrace', 'elsewhere');

my $settings;

# In a connection of its own: the output, how many baselines were sent, and all messages.
sub observe
{
	my ($sql, $database) = @_;
	my (undef, $output, $messages) =
	  $node->psql($database // 'postgres', "$settings; SET client_min_messages = debug1; $sql");
	return ($output =~ tr/\n/ /r, scalar(() = $messages =~ /sends a baseline/g), $messages);
}

sub check
{
	my ($sql, $output, $sent, $name, $database) = @_;
	is_deeply([ (observe($sql, $database))[ 0, 1 ] ], [ $output, $sent ], "$settings: $name");
}

sub anomalies
{
	my ($baseline, $policy) = (@_, '');
	return "SELECT anomaly_count FROM gputrace_score_summary('packed', \$b\$$baseline\$b\$ $policy);";
}

my $stored = anomalies('baseline');

for my $executor (qw(cpu vulkan))
{
	$node->restart;
	$settings = "SET gputrace.executor = $executor";

	check($stored, 200, 1, 'a first call sends the baseline');
	check($stored, 200, 0, 'another connection does not');
	check(anomalies('SELECT * FROM baseline'), 200, 0, 'nor does a query for the same rows');
	check("SET gputrace.enable_page_reading = off; $stored", 200, 0, 'nor the table read row by row');
	check(q{SELECT span_id, operation, baseline_stddev FROM gputrace_anomalies('packed', 'baseline', top => 2)},
		'20000|1|1 19900|6|1', 0, 'anomalies find their groups in it');
	check(q{SELECT count(*), sum(anomaly_count) FROM gputrace_analyze('packed', 'baseline')},
		'7|200', 1, 'an analysis reads the counts too, so it sends its own');
	check(q{SELECT count(*), sum(anomaly_count), sum(baseline_count) FROM gputrace_analyze('packed', 'baseline')},
		'7|200|7', 0, 'and compares with the resident one');

	# 28 of the 200 anomalies are of operation 0: 700, 1400, and so on to 19600.
	my $raise = 'UPDATE baseline SET duration_mean = 100000 WHERE operation = 0;';
	check("BEGIN; $raise $stored ROLLBACK; $stored", '172 200', 1, 'a changed row counts until it is rolled back');
	check("BEGIN; DELETE FROM baseline WHERE operation = 0; $stored ROLLBACK", 172, 1, 'so does a deleted one');
	check(anomalies('baseline', ', threshold => 10001'), 100, 1, 'another threshold has other normal ranges');
	check(anomalies('baseline', ', min_baseline_count => 2'), 0, 1, 'another least count leaves other groups');

	check("SET ROLE other; $stored $stored", '200 200', 1, 'another role has its own copy');
	check(q{BEGIN; ALTER TABLE baseline ENABLE ROW LEVEL SECURITY; CREATE POLICY hide ON baseline USING (operation > 0);}
		  . "SET ROLE other; $stored ROLLBACK",
		172, 1, 'row security decides which rows it has');
	like((observe("BEGIN; REVOKE SELECT ON baseline FROM other; SET ROLE other; $stored"))[2],
		qr/permission denied for table baseline/, 'being resident gives no right to read it');

	# From its third call on, a connection begins the job on the digest that the first two found.
	for my $case (
		[ '', '200 200', 2, 'an unchanged baseline' ],
		[ $raise, '172 172', 1, 'a changed row' ],
		[ 'DELETE FROM baseline;', '0 0', 1, 'no rows' ],
		[ 'ALTER TABLE baseline ENABLE ROW LEVEL SECURITY; CREATE POLICY hide ON baseline USING (operation > 0);'
			  . 'SET ROLE other;', '172 172', 1, 'row security' ],
		[ 'REVOKE SELECT ON baseline FROM other; SET ROLE other;', '', 1, 'a revoked privilege' ])
	{
		my ($change, $after, $guesses, $name) = @$case;
		my ($output, undef, $messages) = observe("$stored $stored BEGIN; $change $stored $stored ROLLBACK");
		is($output, join(' ', 200, 200, $after || ()), "a job that is begun early gives the answer for $name");
		is(scalar(() = $messages =~ /before it reads the baseline/g), $guesses, 'and after a change it waits again');
	}

	my $literal = q{SELECT anomaly_count FROM gputrace_score_summary(
		$$SELECT * FROM gputrace_pack('SELECT 0 AS operation, 9 AS duration, false AS is_error')$$,
		'SELECT 0 AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate');};
	check($literal x 2, '1 1', 1, "database $_ has its own copy", $_) for qw(postgres elsewhere);

	my $invalid_row = q{SELECT operation, duration_mean, sign(operation - 0.5) AS duration_stddev, error_rate FROM baseline};
	for my $sent (1, 0)
	{
		my @row = observe("SELECT count(*) FROM gputrace_anomalies('packed', '$invalid_row')");
		is("@row[0, 1]", "172 $sent", 'an invalid row scores nothing');
		like($row[2], qr/2857 with invalid baseline/, 'and is warned of at every call');

		my @span = observe(anomalies('with_invalid'));
		is($span[1], $sent, 'a baseline made of spans is resident too');
		like($span[2], qr/for an invalid duration: 1 span, as in operation "3"/, 'and warns of an invalid one');
		like((observe(anomalies('TABLE baseline UNION ALL TABLE baseline')))[2],
			qr/has two rows for operation "0"/, 'a repeated group is refused at every call');
	}

	# The digest is made page by page, and this baseline has some ten pages.
	check(anomalies('wide') x 2, '200 200', 1, 'a large baseline is sent once');
	check("BEGIN; UPDATE wide SET duration_mean = 100000 WHERE operation = 0;" . anomalies('SELECT * FROM wide ORDER BY 1') . 'ROLLBACK',
		172, 1, 'a change in its first page is seen');

	my $sliding = sub { anomalies("SELECT operation, $_[0] / 100.0 AS duration_mean, duration_stddev, error_rate FROM wide") };
	check(join('', map { $sliding->($_) } 1 .. 9), join(' ', (200) x 9), 9, 'baselines that differ are all sent');
	check(join('', map { $sliding->($_) } 2 .. 9), join(' ', (200) x 8), 0, 'the latest eight stay');
	check($sliding->(1), 200, 1, 'and no more');

	# Those eight take over 1 MB each.
	$settings .= q{; SET gputrace.memory_limit = '16MB'};
	check(anomalies('SELECT n AS operation, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate FROM generate_series(0, 49999) n')
		  . q{SELECT greatest(host_memory, device_memory) <= pg_size_bytes('16MB') FROM gputrace_status()},
		'200 t', 1, 'they make way within the memory limit');
}

# The same baseline serves chunks whose groups the engine has numbered differently.
$node->restart;
$settings = 'SET gputrace.executor = cpu';
query($node, q{CREATE TABLE many AS SELECT * FROM gputrace_pack(
	'SELECT 49999 - n AS operation, CASE n WHEN 49996 THEN 9 ELSE 1 END AS duration, false AS is_error FROM generate_series(0, 49999) n')});
query($node, "$settings; SELECT count(*) FROM gputrace_aggregate('many')");
my $of_many = q{SELECT operation, score FROM gputrace_anomalies('many', 'baseline');};
check("$stored $of_many" x 2, '200 3|9 200 3|9', 1, 'it moves between key spaces');

like((observe($stored))[2], qr/reads "baseline" a page at a time/, 'a stored baseline is read a page at a time');

# The first call has the baseline and one chunk of three, and the second has all.
query($node, q{CREATE TABLE mixed AS SELECT * FROM gputrace_pack('SELECT * FROM numbered(30001, 31000)')
	UNION ALL SELECT * FROM gputrace_pack('SELECT * FROM numbered(1, 10000)')
	UNION ALL SELECT * FROM gputrace_pack('SELECT * FROM numbered(40001, 41000)')});
for my $round ([ '2|1', 0 ], [ '0|3', 1 ])
{
	my ($output, undef, $messages) = observe(summary_of('mixed') . last_run('chunks_uploaded, chunks_resident'));
	is($output, "12000|120|41000 $round->[0]", 'chunks that are named with the request are uploaded only if missing');
	is(scalar(() = $messages =~ /in one exchange/g), $round->[1], 'and with none missing, the call is one exchange');
}

done_testing();
