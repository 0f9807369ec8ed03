#!/usr/bin/perl
# A store has each committed span once, however its runs fall among writers, readers, other runs and crashes.
use strict;
use warnings;
use lib 'test/stores';
use IPC::Run 'start';
use PostgreSQL::Test::Utils;
use Storing;
use Test::More;

my $node = start_server('writers', 'max_prepared_transactions = 2');
my ($writer, $runner, $other) = map { session($node) } 1 .. 3;

sub sql { return $node->safe_psql('postgres', $_[0]) }
sub holds_all { is(sql(q{SELECT differences('traces', 'truth')}), $complete, $_[0]) }

# A shorter delay makes more spans due, with no need to wait.
sub make_due { sql("SELECT gputrace_alter_store('traces', delay => '$_[0] hours')") }
my $run = q{SELECT packed_spans, held_back FROM gputrace_run_store('traces')};

# "truth" keeps every span, and the store drops their rows as soon as it may.
sql($partition_by_day . q{
	CREATE FUNCTION remember() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO truth SELECT NEW.*; RETURN NULL; END';
	CREATE TRIGGER remember AFTER INSERT ON spans FOR EACH ROW EXECUTE FUNCTION remember();
	SELECT plant('day ' || n, 10, n * interval '24 hours') FROM generate_series(1, 3) n;
	SELECT gputrace_create_store('traces', 'spans', '1 s', '100 hours', keep_rows => '0', schedule => 'none');
	SELECT gputrace_run_store('traces')});

my $partitions = q{SELECT string_agg(relid::text, ' ' ORDER BY relid::text) FROM pg_partition_tree('spans') WHERE isleaf};
$other->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
make_due(10);
is(sql("$run; $run; SELECT count(*) FROM spans"), "90|\n0|\n0", 'one run makes up for three days, and drops their rows');
is($other->query(q{SELECT differences('traces', 'truth'), count(*) FROM spans}), "$complete|90", 'an older snapshot still has them as rows');
$other->query('COMMIT; BEGIN; SELECT FROM spans');
is(sql("SELECT FROM gputrace_run_store('traces'); $partitions"), 'spans_1 spans_2 spans_3 spans_default', 'a partition that is in use stays');
$other->query('COMMIT');
is(sql("SELECT FROM gputrace_run_store('traces'); $partitions"), 'spans_default', 'and goes later');
holds_all('the store has its spans');

my $pid = $writer->query(q{BEGIN; SELECT pg_backend_pid() FROM plant('long', 1, '9.5 hours')});
make_due(9);
sql(q{SELECT plant('late', 2, '50 hours')});
is(sql($run), "6|Newer spans stay unpacked until the transaction of process $pid ends, which has written to table public.spans.",
	'a run packs only late spans while a long transaction has written');
$writer->query('COMMIT');
holds_all('whose spans are there when it commits');
is(sql($run), '3|', 'and are packed then');

$writer->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
make_due(8);
is(sql($run), '0|', 'a transaction that has not written holds nothing back');
$writer->query(q{SELECT plant('old snapshot', 1, '8.5 hours'); COMMIT});
holds_all('and what it writes later is not lost');

for ([ 'COMMIT', 7 ], [ 'ROLLBACK', 6 ])
{
	my ($end, $hours) = @$_;
	make_due($hours);
	$runner->query("BEGIN; $run");
	sql("SELECT plant('during $end', 1, '$hours.5 hours')");
	$writer->query("BEGIN; SELECT plant('across $end', 1, '$hours.5 hours')");
	holds_all("$end: a writer does not wait for a run");
	$runner->query($end);
	holds_all("$end: a span that was written during the run counts once");
	$writer->query('COMMIT');
	holds_all("$end: so does one that commits after it");
	sql($run);
	holds_all("$end: also after the next run");
}

sql(q{SELECT plant('doubled', 5, '5.5 hours')});
make_due(5);
is($runner->query("BEGIN; $run"), '15|', 'of two runs at once, the first packs');
$other->begin_query($run);
$node->poll_query_until('postgres', q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'}) or die;
$runner->query('COMMIT');
is($other->answer, '0|', 'and the second finds nothing');

sql(q{SELECT plant('crashed', 1, '4.5 hours')});
make_due(4);
is($runner->query("BEGIN; $run"), '3|', 'a run is under way');
sql(q{BEGIN; SELECT plant('prepared', 1, '4.5 hours'), plant('prepared', 1, '3.5 hours'); PREPARE TRANSACTION 'p'});
$node->stop('immediate');
$_->finish for $writer, $runner, $other;
$node->start;
holds_all('a crash undoes it');
make_due(3);
like(sql($run), qr/^0\|Newer spans stay unpacked until a prepared transaction ends/, 'a prepared transaction outlasts the crash');
sql(q{COMMIT PREPARED 'p'});
holds_all('and is not lost');
is(sql($run), '9|', 'all of it is packed');

# Spans start up to three seconds ago, so each run passes through them. A check divides by zero if it finds a difference.
my $folder = PostgreSQL::Test::Utils::tempdir();
my %scripts = (
	write => q{
		BEGIN;
		SELECT plant(gen_random_uuid()::text, 1, random() * interval '3 s'), pg_sleep(random() * 0.02);
		SAVEPOINT undone; SELECT plant('undone', 1, random() * interval '3 s'); ROLLBACK TO undone;
		SELECT pg_sleep(random() * 0.05);
		COMMIT;},
	run => q{SELECT gputrace_run_store('traces');},
	fail => q{BEGIN; SELECT gputrace_run_store('traces'); ROLLBACK;},
	check => qq{SELECT 1 / (differences('traces', 'truth') = '$complete')::integer;});
append_to_file("$folder/$_", $scripts{$_} =~ s/; /;\n/gr) for keys %scripts;
make_due(0);
command_ok([ qw(pgbench -n -c 8 -T 6), (map { ('-f', "$folder/$_") } qw(write@12 run@1 fail@1 check@3)), $node->connstr('postgres') ],
	'every reader among random writers and runs finds each span once');
holds_all('and so it ends');
is(sql(q{SELECT FROM gputrace_run_store('traces'); SELECT profiles_agree('traces', 'truth')}), 't', 'with each trace whole');

done_testing();
