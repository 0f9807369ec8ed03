# A connection remembers where it found each chunk's header, and is not misled when rows move.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;

my $node = start_server('toast_hints');
$node->append_conf('postgresql.conf', 'autovacuum = off');
$node->restart;
add_spans($node, 40_000, 10_000);

my $summary = 'SET gputrace.executor = cpu;' . summary_of('packed');
my $searches = q{SELECT pg_stat_get_xact_numscans(indexrelid) FROM pg_index JOIN pg_class c ON indrelid = c.reltoastrelid
	WHERE c.oid = 'packed'::regclass;};

my (undef, $after_first, $answer, $after_second) = split /\n/, query($node, "BEGIN; $summary $searches $summary $searches");
is($answer, '40000|400|40000', 'a second call is right');
cmp_ok($after_first, '>=', 4, 'the first searched the index for each header');

# Two of the five rows that are read may share a hint, and the ids of the highest span may lie across two rows.
cmp_ok($after_second - $after_first, '<', 4, 'and the second does not');

# A rewrite keeps the ids of TOAST values. The later chunks now lie where the first did, or beyond the end.
is(query($node, "$summary DELETE FROM packed WHERE part IN (0, 2); VACUUM FULL packed; $summary"),
	"40000|400|40000\n20000|200|40000", 'chunks are found after they have moved');

done_testing();
