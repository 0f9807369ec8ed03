#!/usr/bin/perl
# A store comes through pg_dump with each span once, in each way of restoring, and goes on where it was.
# A store on a subscriber gets the spans that logical replication brings.
use strict;
use warnings;
use lib 'test/stores';
use PostgreSQL::Test::Utils;
use Storing;
use Test::More;

my $node = start_server('dumped', "wal_level = logical\nmax_wal_senders = 8");
my $folder = PostgreSQL::Test::Utils::tempdir();

# At the dump, day 3 is only packed, day 2 packed and in rows, and day 1 fresh. Two traces are late.
# A partition of day 5 has been attached with one trace, which the store has yet to find.
$node->safe_psql('postgres', $partition_by_day . q{
	CREATE ROLE "Ann B" LOGIN; CREATE ROLE gone; GRANT ALL ON ALL TABLES IN SCHEMA public TO "Ann B", gone;
	SELECT plant('day ' || n, 10, n * interval '24 hours') FROM generate_series(1, 3) n;
	INSERT INTO truth TABLE spans;
	SET ROLE "Ann B";
	SELECT gputrace_create_store('traces', 'spans', delay => '36 hours', keep_rows => '60 hours', schedule => 'none');
	SELECT gputrace_run_store('traces');
	SELECT plant('late', 2, '70 hours');
	RESET ROLE;
	INSERT INTO truth SELECT * FROM spans WHERE trace_id LIKE 'late%';
	CREATE TABLE spans_5 (LIKE spans);
	INSERT INTO spans_5 (trace_id, operation, start_time, duration, is_error) VALUES ('stray', 'root', now() - interval '5 days', 1, false);
	INSERT INTO truth TABLE spans_5;
	GRANT SELECT ON spans_5 TO "Ann B";
	ALTER TABLE spans ATTACH PARTITION spans_5 FOR VALUES FROM (now() - interval '6 days') TO (now() - interval '4 days');

	CREATE TABLE dropped (LIKE truth); SELECT gputrace_create_store('of_dropped', 'dropped'); DROP TABLE dropped;
	SET ROLE gone; SELECT gputrace_create_store('of_gone', 'truth'); RESET ROLE; DROP OWNED BY gone; DROP ROLE gone});

my $view = q{SET datestyle = 'ISO'; SELECT owner, name, spans, every, delay, keep_rows, packed_until, packed_spans, loose_spans FROM gputrace_stores};
my $before = $node->safe_psql('postgres', "$view WHERE name = 'traces'");
like($before, qr/\|60\|6$/, 'the store has packed spans and loose ones');
command_ok([ 'pg_dump', "--format=$_", "--file=$folder/$_", $node->connstr('postgres') ], "dumps as $_") for qw(plain custom);

command_like([ qw(pg_dump --enable-row-security -U), 'Ann B', '--exclude-table-data=spans*', $node->connstr('postgres') ],
	qr/^COPY gputrace_internal.chunks .*\n.+\n\\\.$/m, 'its owner can dump its chunk');

my $dumped = $node;
$node = start_server('restored');
$node->safe_psql('postgres', 'CREATE ROLE bob; CREATE ROLE "Ann B" LOGIN');

my @restore = ('pg_restore', '--exit-on-error', "$folder/custom");
my %ways = (
	plain => [ [ qw(psql -X -v ON_ERROR_STOP=1 -f), "$folder/plain" ] ],
	parallel => [ [ @restore, '--jobs=4' ] ],
	schema_first => [ [ @restore, '--schema-only' ], [ @restore, '--data-only' ] ]);
for my $way (sort keys %ways)
{
	my $as_ann = sub { $node->safe_psql($way, $_[0], extra_params => [ '-U', 'Ann B' ]) };
	$node->safe_psql('postgres', "CREATE DATABASE $way");
	command_ok([ @$_, '-d', $node->connstr($way) ], "$way: restores") for @{ $ways{$way} };
	is($node->safe_psql($way, $view), $before, "$way: the store is as it was, and those with no table or owner are gone");

	# As a dump of other spans would write them.
	my $add = q{
		SET check_function_bodies = off; SELECT FROM set_config('search_path', '', false);
		WITH added AS (INSERT INTO public.spans (operation, start_time, duration, is_error) VALUES ('more', '2020-01-01', 1, false) RETURNING *)
		INSERT INTO public.truth TABLE added; RESET ALL;};
	my $differences = q{SELECT differences('traces', 'truth')};
	is($as_ann->(($add =~ s/SET check.*\n//r) . $differences), '1 missing, 0 extra', "$way: a new late span is there, and the stray not yet");
	is($as_ann->("SELECT packed_spans, dropped_rows FROM run('traces'); $differences"), "8|8\n$complete", "$way: a run packs them all");
	is($as_ann->($add . $differences), $complete, "$way: a dump of other spans can be added");
}

# New servers that restore one schema give its trigger one OID, and the second must still know that it is a restore.
my $from = $node->connstr('plain');
for my $name (qw(second third))
{
	my $next = start_server($name);
	$next->safe_psql('postgres', 'CREATE ROLE "Ann B" LOGIN; CREATE DATABASE again');
	system_or_bail('pg_dump', '--format=custom', "--file=$folder/$name", $from);
	$from = $next->connstr('again');
	system_or_bail('pg_restore', $_, '-d', $from, "$folder/$name") for '--schema-only', '--data-only';
	is($next->safe_psql('again', q{SET ROLE "Ann B"; SELECT FROM run('traces'); SELECT differences('traces', 'truth')}), $complete,
		"a $name restore in a row");
}

$dumped->safe_psql('postgres', 'CREATE PUBLICATION p FOR TABLE spans WITH (publish_via_partition_root)');
$node->safe_psql('postgres', $partition_by_day . qq{
	SELECT gputrace_create_store('traces', 'spans'); SELECT gputrace_run_store('traces');
	CREATE SUBSCRIPTION s CONNECTION \$c\$${\ $dumped->connstr('postgres')}\$c\$ PUBLICATION p});
$node->poll_query_until('postgres', q{SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel}) or die;
$dumped->safe_psql('postgres', q{SELECT plant('streamed', 1, '48 hours')});
$node->poll_query_until('postgres', q{SELECT count(*) = 3 FROM spans WHERE trace_id = 'streamed 1'}) or die;
is($node->safe_psql('postgres', q{SELECT count(*), differences('traces') FROM spans}), "70|$complete",
	'a subscriber\'s store has the 67 rows that were copied, and the 3 that were streamed');
like(($node->psql('postgres', 'DROP EXTENSION gputrace'))[2], qr/trigger gputrace_store_1 on table spans depends/, 'a store keeps its extension');

done_testing();
