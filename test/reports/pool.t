#!/usr/bin/perl
# The client through PgBouncer in transaction mode, where clients take turns on one session of the server.
use strict;
use warnings;
use lib 'test/reports';
use Cwd 'getcwd';
use IPC::Run qw(run start);
use Reports;
use Test::More;

my ($pgbouncer) = grep { -x } map { "$_/pgbouncer" } split(/:/, $ENV{PATH}), '/usr/sbin';
plan skip_all => 'skipped: PgBouncer is not installed' unless $pgbouncer;

my $folder = getcwd;
file('users', sprintf qq{"%s" "%s"\n}, sql('SELECT current_user'), $ENV{PGPASSWORD} // '');
file('pgbouncer.ini', <<"END");
[databases]
$ENV{PGDATABASE} = @{[ sql('\echo host=:HOST port=:PORT') ]}
[pgbouncer]
unix_socket_dir = $folder
listen_port = 6432
auth_type = trust
auth_file = $folder/users
pool_mode = transaction
default_pool_size = 1
END
my $pool = start [ $pgbouncer, 'pgbouncer.ini' ], \undef, '>&', 'pgbouncer.log';
END { local $?; $pool->kill_kill if $pool }
for (1 .. 600) { -S '.s.PGSQL.6432' or select undef, undef, undef, 0.1 }

delete $ENV{PGOPTIONS};    # PgBouncer refuses it
my @pooled = (-h => $folder, -p => 6432);

sub pooled_sql
{
	local @ENV{qw(PGHOST PGPORT)} = ($folder, 6432);
	return sql(@_);
}

sub status { return gputrace(@_, @pooled)->{status} }

# Starts all the commands, and then returns their exit statuses.
sub at_once
{
	my @commands = map { start [ 'gputrace', @$_, @pooled ], \undef, '>&', \my $ignored } @_;
	return join ' ', map { $_->finish; $_->full_result >> 8 } @commands;
}

my $session = q{
	SELECT pg_backend_pid(), (SELECT count(*) FROM pg_class WHERE relpersistence = 't'),
		(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
		(SELECT count(*) FROM pg_prepared_statements),
		(SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings WHERE source = 'session')};
my $at_first = pooled_sql($session);

for my $ms (10, 100)
{
	file("$ms.csv", join '', "service,operation,duration_ms,is_error\n", map { "bank,pay,$ms.$_,false\n" } 100 .. 299);
}
file('empty.csv', '');
define(q{plant(0, 0, 'bank', 'pay', 10), plant(1, 1, 'bank', 'pay', 40)}, q{baseline_length => '1 hour'});
run_hours(1);

is(status(qw(check 100.csv empty.csv)), 2, 'a check fails after it has loaded one file');
is(status(qw(check 10.csv 10.csv)), 0, 'and the next does not see those spans');
is(status(qw(check 100.csv), 'SELECT 1 / 0'), 2, 'a check fails in its query');
is(status(qw(check --format html 100.csv spans)), 1, 'a file is compared with a table, and read again for the plots');
is(at_once([qw(check 100.csv 10.csv)], [qw(check 10.csv 10.csv)], [qw(check 10.csv 100.csv)]),
	'1 0 0', 'checks at once each see their own files');

is(at_once(map { [ qw(load --table loaded), $_ ] } qw(10.csv 100.csv empty.csv)), '0 0 2', 'loads at once share a new table');
is(sql('SELECT count(*) FROM loaded'), 400, 'which has the spans of both good files');

is(gputrace(qw(report r --format html), @pooled)->{out}, gputrace(qw(report r --format html))->{out},
	'a report reads as on a direct connection');
is(status(qw(report r)) . status(qw(report unknown)), '12', 'and has its exit statuses');

is(pooled_sql($session), $at_first, 'the pool still has its first session, with nothing left in it');

pooled_sql(q{CREATE TEMPORARY TABLE current_file AS SELECT *, NULL::text AS label FROM spans});
is(status(qw(check 10.csv 10.csv)), 0, 'a table that the client of 0.1.0 left in the session does no harm');

done_testing();
