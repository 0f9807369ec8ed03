# Sources where the server's set-up matters: behind postgres_fdw, in a restored view, and read by the page or not.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;
use PostgreSQL::Test::Utils;

my $node = start_server('sources');
query($node, q{
	CREATE TABLE spans AS
	SELECT n / 10 AS trace_id, n AS span_id, NULL::int AS parent_span_id, 'checkout' AS operation,
		timestamptz '2024-05-01 00:00+00' AS start_time, n::float8 AS duration, false AS is_error
	FROM generate_series(1, 1000) n});

my $counted = q{SELECT span_count, duration_mean FROM gputrace_aggregate('spans')};
my %readers = (
	'the leader' => 'SET max_parallel_workers_per_gather = 0',
	'a worker' => 'SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET parallel_tuple_cost = 1;
		SET parallel_leader_participation = off');
for my $reader (sort keys %readers)
{
	for my $setting (qw(DEFAULT off))
	{
		my (undef, $result, $messages) = $node->psql('postgres',
			"$readers{$reader}; SET gputrace.enable_page_reading = $setting; SET client_min_messages = debug1; $counted");
		is($result, '1000|500.5', "$reader, page reading $setting: every span is read");
		is( $messages =~ /reads "spans" a page at a time/ ? 'by page' : 'by row',
			$setting eq 'off' ? 'by row' : 'by page',
			"$reader, page reading $setting: the setting is honoured");
	}
}
like(error_of($node, "$readers{'a worker'}; SET client_min_messages = debug1; \\set SHOW_CONTEXT always\n$counted"),
	qr/a page at a time\nCONTEXT:  parallel worker/, 'it was indeed a worker that read');

# A NULL meets no condition, and a condition's column need not be one that is read.
query($node, q{
	CREATE TABLE labelled AS
	SELECT operation, duration, is_error, start_time + span_id * interval '1 s' AS start_time,
		(ARRAY['v41', 'v42', NULL])[span_id % 3 + 1]::varchar AS label
	FROM spans;
	CREATE TABLE guarded AS TABLE labelled;
	ANALYZE labelled, guarded;
	CREATE ROLE analyst;
	GRANT SELECT ON guarded TO analyst;
	ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
	CREATE POLICY newer ON guarded USING (label = 'v42')});
for my $case (
	[ q{labelled WHERE start_time >= '2024-05-01 00:01+00' AND start_time < '2024-05-01 00:10+00'}, '540|329.5', 'by page' ],
	[ q{labelled WHERE label <> 'v42'}, '333|501', 'by page' ],
	[ q{labelled WHERE label = 'v41' OR duration = 501.5}, '333|501', 'by row' ],
	[ q{labelled WHERE label LIKE '%1'}, '333|501', 'by row' ],
	[ q{guarded WHERE duration <= 100}, '34|50.5', 'by page', 'SET ROLE analyst;' ])
{
	my ($rows, $expected, $way, $role) = @$case;
	for my $reader (sort keys %readers)
	{
		my (undef, $result, $messages) = $node->psql('postgres', ($role // '') . "$readers{$reader}; SET client_min_messages = debug1;
			SELECT span_count, duration_mean FROM gputrace_aggregate(\$\$SELECT * FROM $rows\$\$)");
		is("$result " . ($messages =~ /a page at a time/ ? 'by page' : 'by row'), "$expected $way", "$reader: $rows");
	}
}

SKIP:
{
	skip 'postgres_fdw is not installed', 6
	  unless query($node, q{SELECT 1 FROM pg_available_extensions WHERE name = 'postgres_fdw'});

	# The foreign server is this one, and is said to have gputrace.
	my ($host, $port) = ($node->host, $node->port);
	query($node, qq{
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '$host', port '$port', dbname 'postgres', extensions 'gputrace');
		CREATE USER MAPPING FOR CURRENT_USER SERVER remote;
		CREATE SCHEMA far;
		IMPORT FOREIGN SCHEMA public LIMIT TO (spans) FROM SERVER remote INTO far});
	my %expected = (
		q{span_count FROM gputrace_aggregate('far.spans')} => 1000,
		q{span_count FROM gputrace_aggregate('SELECT * FROM far.spans WHERE duration > 900')} => 100,
		q{span_count FROM gputrace_aggregate('SELECT a.* FROM far.spans a JOIN far.spans b USING (span_id)')} => 1000,
		q{max_span_id FROM gputrace_score_summary('far.spans')} => 1000,
		q{span_count FROM gputrace_pack('far.spans')} => 1000,
		q{count(*) FROM gputrace_own_time('far.spans')} => 1000);
	is(query($node, "SELECT $_"), $expected{$_}, "a foreign table: $_") for sort keys %expected;
}

# "a_pooled" would be refreshed first, by its name, if the dump did not know that it needs "by_regclass".
query($node, q{
	CREATE MATERIALIZED VIEW by_schema AS SELECT * FROM gputrace_aggregate('public.spans');
	CREATE MATERIALIZED VIEW by_regclass AS SELECT * FROM gputrace_aggregate('spans'::regclass::text);
	CREATE MATERIALIZED VIEW in_query AS
	SELECT * FROM gputrace_aggregate(format('SELECT * FROM %s WHERE duration > 900', 'spans'::regclass));
	CREATE MATERIALIZED VIEW a_pooled AS SELECT * FROM gputrace_aggregate('by_regclass'::regclass::text);
	CREATE DATABASE restored});
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'materialized views are dumped');
$node->command_ok([ 'pg_restore', '-d', 'restored', $dump ], 'and restored, if written as the hint says');
is( query($node, 'SELECT a.span_count, b.span_count, c.span_count, d.span_count
		FROM by_schema a, by_regclass b, in_query c, a_pooled d', 'restored'),
	'1000|1000|100|1000', 'they are filled');

my $hint = qr/HINT:  Only pg_catalog is on the search path.*'public\.spans'/;
for my $source ('spans', 'TABLE spans', q{SELECT * FROM gputrace_unpack(''packed'')}, 'SELECT NULL::gputrace_chunk')
{
	like(error_of($node, "SET search_path = ''; SELECT FROM public.gputrace_aggregate('$source')"),
		$hint, "with the search path of a restore, the error says what to write: $source");
}
like(error_of($node, q{SELECT FROM gputrace_aggregate('missing')}),
	qr/does not exist\z/, 'with the usual path, it does not');

done_testing();
