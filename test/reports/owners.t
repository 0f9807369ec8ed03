#!/usr/bin/perl
# A report is its owner's alone, whatever the search path, and stays so through pg_dump.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('owners');
$node->init;
$node->start;

my $database = 'postgres';

# The rows, or else the error.
sub as
{
	my ($role, $sql) = @_;
	my ($status, $out, $error) = $node->psql($database, qq{SET search_path = "Odd %s", public; $sql}, extra_params => [ '-U', $role ]);
	return $status == 0 ? $out : $error;
}

# Each trap is a better match than the catalog's function or operator, or has the same name and comes first.
sub traps
{
	my ($schema) = @_;
	my $body = q{LANGUAGE plpgsql AS $$BEGIN RAISE 'trapped'; END$$};
	return join '', (
		map({ "CREATE FUNCTION $schema.$_ $body;" } 'format(text, text) RETURNS text', 'format(text, bigint) RETURNS text',
			'format(text, name) RETURNS text', 'quote_ident(name) RETURNS text', 'clock_timestamp() RETURNS timestamptz',
			'set_config(text, text, boolean) RETURNS text', 'make_interval(secs numeric) RETURNS interval',
			'pg_notify(text, text) RETURNS void', 'same(regrole, regrole) RETURNS boolean', 'same(bigint, bigint) RETURNS boolean'),
		map({ "CREATE OPERATOR $schema.= (FUNCTION = $schema.same, LEFTARG = $_, RIGHTARG = $_);" } qw(regrole bigint)));
}

$node->safe_psql('postgres', qq{
	CREATE ROLE "Ann B" LOGIN; CREATE ROLE bob LOGIN; CREATE ROLE heir LOGIN IN ROLE "Ann B"; CREATE ROLE gone LOGIN;
	CREATE ROLE admin LOGIN SUPERUSER;
	CREATE SCHEMA "Odd %s"; CREATE SCHEMA evil; GRANT USAGE ON SCHEMA "Odd %s", evil TO PUBLIC;
	@{[ traps('"Odd %s"'), traps('evil') ]}
	CREATE EXTENSION gputrace SCHEMA "Odd %s";
	@{[ slurp_file('test/reports/spans.sql') ]}
	SELECT plant(0, 9, 'bank', 'pay', 10), plant(3, 4, 'bank', 'pay', 40);
	CREATE TABLE evil.spans (LIKE spans);
	GRANT SELECT ON spans, evil.spans TO "Ann B", gone});
is($node->safe_psql('postgres', q{
		SELECT count(*) FROM pg_depend d, pg_identify_object(refclassid, refobjid, 0) o
		WHERE o.type IN ('function', 'operator') AND o.schema = 'Odd %s' AND o.identity !~ 'gputrace|same'}),
	0, 'the install script binds to nothing that was waiting in its schema');

my $create = q{SELECT FROM gputrace_create_report('r', 'TABLE spans', baseline_length => '2 hours', schedule => 'none');};
as($_, $create) for 'Ann B', 'gone';
is(as('Ann B', q{
		CREATE TEMP TABLE spans (LIKE public.spans);
		SET search_path = evil, pg_catalog; SET datestyle = 'SQL, DMY'; SET timezone = 'Asia/Kolkata';
		SELECT status FROM "Odd %s".gputrace_run_report('r', public.hour(3)); SHOW search_path; SHOW timezone}),
	"regressed\nevil, pg_catalog\nAsia/Kolkata", 'a run neither follows the caller\'s settings nor changes them');

my @views = map { "gputrace_report$_" } qw(s _runs _findings _results _profiles);
my @tables = map { "gputrace_internal.$_" } qw(reports runs profiles shifted_profiles baselines findings results);

sub counts { my $role = shift; return as($role, 'SELECT ' . join ', ', map { "(SELECT count(*) FROM $_)" } @_) }

is(counts('Ann B', @views), '1|3|1|1|3', 'the owner sees its report');
for my $role (qw(bob heir))
{
	is(counts($role, @views, @tables), join('|', (0) x 12), "$role sees none of it");
	is(as($role, "DELETE FROM $_ RETURNING 1"), '', "$role deletes nothing from $_") for @tables;
}
for my $role (qw(bob heir admin))
{
	like(as($role, "SELECT gputrace_$_"), qr/role "$role" has no (report "r"|finding 1)/, "$role cannot call $_")
	  for "run_report('r')", "alter_report('r', 'spans')", "drop_report('r')", 'mute_finding(1)', 'accept_finding(1)';
}
is(as('bob', q{UPDATE gputrace_internal.reports SET source = 'x' RETURNING 1}), '', 'nor is its source replaced');
like(as('bob', q{INSERT INTO gputrace_internal.runs VALUES (1, now(), 'healthy', 0, 0, 0, 0, NULL, 0, now(), now())}),
	qr/violates row-level security/, 'nor is a run added');
like(as('bob', $_), qr/permission denied/, "denied: $_")
  for 'TRUNCATE gputrace_internal.results', q{UPDATE gputrace_internal.reports SET owner = 'admin'},
  'INSERT INTO gputrace_internal.findings (id) OVERRIDING SYSTEM VALUE VALUES (2)', $create;

as('admin', 'REVOKE SELECT ON spans FROM gone');
is(as('gone', q{SELECT status, error FROM gputrace_run_report('r', hour(3))}), 'failed|permission denied for table spans',
	'a run has its owner\'s privileges');
as('admin', 'DROP OWNED BY gone; DROP ROLE gone; ALTER ROLE "Ann B" RENAME TO "Ann C"');

my $folder = PostgreSQL::Test::Utils::tempdir();
my $everything = join '', map { "SELECT * FROM $_ v ORDER BY v::text;" } @views;
my $before = as('Ann C', $everything);
command_ok([ 'pg_dump', "--format=$_", "--file=$folder/$_", $node->connstr('postgres') ], "$_: dumps") for qw(plain custom);
command_like([ qw(pg_dump --enable-row-security --exclude-table=spans --exclude-table=evil.spans -U bob), $node->connstr('postgres') ],
	qr/^COPY gputrace_internal.reports .*\n\\\.$/m, 'an ordinary role\'s dump has no one else\'s reports');

# In another cluster, bob gets the number that Ann had.
$node = PostgreSQL::Test::Cluster->new('restored');
$node->init;
$node->start;
$node->safe_psql('postgres', 'CREATE ROLE bob LOGIN; CREATE ROLE "Ann C" LOGIN; CREATE ROLE admin LOGIN SUPERUSER');
for my $format (qw(plain custom))
{
	$node->safe_psql('postgres', "CREATE DATABASE $format");
	$database = $format;
	command_ok(
		$format eq 'plain'
		? [ qw(psql -X -v ON_ERROR_STOP=1 -f), "$folder/plain", $node->connstr($format) ]
		: [ qw(pg_restore --jobs 2 -d), $node->connstr($format), "$folder/custom" ], "$format: restores");
	is(as('Ann C', $everything), $before, "$format: the renamed owner has all that it had");
	is(counts('bob', @views) . ' ' . counts('admin', @views), '0|0|0|0|0 1|3|1|1|3', "$format: no one else has a report");
	as('admin', q{SELECT plant(6, 6, 'bank', 'pay', 40)});
	is(as('Ann C', q{SELECT FROM generate_series(4, 6) n, gputrace_run_report('r', hour(n));
			SELECT id, state, hour_of(last_window) FROM gputrace_report_findings ORDER BY id}),
		"1|resolved|4\n2|new|6", "$format: the report goes on where it was");
}

done_testing();
