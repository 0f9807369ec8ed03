#!/usr/bin/perl
# The command line: help, version, manual page, options, connecting, and the progress bar.
use strict;
use warnings;
use lib 'test/cli/lib';
use IPC::Run qw(run start);
use Loading;
use Test::More;
use Time::HiRes 'sleep';

my ($version) = read_file("$checkout/gputrace.control") =~ /^default_version = '(.*)'/m;
is_deeply(gputrace(@$_), { status => 0, out => "gputrace $version\n", err => '' }, "@$_")
  for ['--version'], [qw(load --version)];
like(gputrace('--help')->{out}, qr/^Usage: .*^  load .*^Example/ms, '--help lists the commands');

my $help = gputrace(qw(load --help))->{out};
like($help, qr/^Usage: gputrace load .*^Examples:\n  gputrace load/ms, 'load --help has examples');

my @options = $help =~ /^  (?:-\w,|   ) (--[\w-]+)/mg;
my $manual = read_file("$checkout/src/cli/gputrace.1") =~ s/\\-/-/gr;
my $page = read_file("$checkout/docs/loading.md");
is(scalar @options, 17, 'and the options');
is_deeply([ grep { $manual !~ /\Q$_\E\b/ } @options ], [], 'which the manual page has too');
is_deeply([ grep { $page !~ /\Q$_\E\b/ } @options[ 0 .. 10 ] ], [], 'and so has docs/loading.md, but for those of psql');

run [qw(groff -man -ww -z)], \read_file("$checkout/src/cli/gputrace.1"), '>&', \my $complaints;
is($complaints, '', 'the manual page is well formed');

file('trace', zipkin(1));
for (
	[ [], qr/no command given/ ],
	[ ['traces.json'], qr/"traces.json" is not a command/ ],
	[ ['load'], qr/no file given/ ],
	[ [qw(load --tabel x trace)], qr/unknown option --tabel/ ],
	[ [qw(load trace --label)], qr/--label needs a value/ ],
	[ [qw(load --force=no trace)], qr/takes no value/ ],
	[ [qw(load --duration-unit h trace)], qr/takes ns\|us\|ms\|s, not "h"/ ],
	[ [qw(load --column length=x trace)], qr/NAME is one of operation/ ],
	[ [qw(load --encoding runes trace)], qr/unknown encoding "runes"/ ],
	[ [ 'load', "--label=\xFF", 'trace' ], qr/--label is not UTF-8/ ],
	[ [qw(load -d no_such_database trace)], qr/database "no_such_database" does not exist/ ])
{
	my ($arguments, $message) = @$_;
	my $result = gputrace(@$arguments);
	like("$result->{status} $result->{out}$result->{err}", qr/^2 gputrace: error: .*$message/s, "refused: $message");
}

my ($host, $port, $user, $database) = @ENV{qw(PGHOST PGPORT PGUSER PGDATABASE)};
my %ways = (
	flags => [ '-h', $host, '-p', $port, '-U', $user, '-d', $database ],
	string => [ '-d', "host=$host port=$port user=$user dbname=$database" ],
	uri => [ '-d', "postgresql:///$database?host=$host&port=$port&user=$user" ]);
for my $way (sort keys %ways)
{
	local @ENV{qw(PGUSER PGDATABASE)} = qw(no_such_role no_such_database);
	gputrace('load', @{ $ways{$way} }, '--label', $way, 'trace');
}
is(sql('SELECT label FROM spans ORDER BY 1'), "flags\nstring\nuri", 'it connects as psql does');

# Progress shows only once a load has lasted a while, so a lock holds this one up.
my $statements = "BEGIN; LOCK spans; SELECT 'locked';\n";
my $holder = start [qw(psql -XAtq)], \$statements, \my $answer;
$holder->pump until ($answer // '') =~ /locked/;
local $ENV{TERM} = 'xterm';
my $load = start [ qw(gputrace load), file('long', zipkin(2 .. 9000)) ], '>pty>', \my $screen;
sleep 0.05 until sql('SELECT count(*) FROM pg_locks WHERE NOT granted') > 0;
sleep 0.3;
$_->finish for $holder, $load;
like($screen, qr/\[#+ *\] +\d+%  [\d.]+ MB  \d+ spans.*\r\e\[KLoaded 8999 spans/s, 'a terminal gets a bar, which is erased');

done_testing;
