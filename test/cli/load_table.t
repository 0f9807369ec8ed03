#!/usr/bin/perl
# gputrace load: its table, its transaction, and files that are loaded twice.
use strict;
use warnings;
use lib 'test/cli/lib';
use IPC::Run 'start';
use Loading;
use Symbol 'gensym';
use Test::More;
use Time::HiRes 'sleep';

sub count { return sql("SELECT count(*) FROM $_[0]") }

sub wait_for
{
	my ($condition) = @_;
	for (1 .. 1200)
	{
		return if sql("SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND $condition)") eq 't';
		sleep 0.05;
	}
	die "no session came to have $condition";
}

# A load that has sent rows, and waits for the rest of its standard input.
sub start_piped_load
{
	my $load = { input => gensym };
	$load->{process} = start [ qw(gputrace load), @_, '-' ], '<pipe', $load->{input}, '>&', \$load->{said};
	$load->{input}->blocking(1);
	syswrite $load->{input}, zipkin(1001 .. 6000) or die $!;
	wait_for("query LIKE 'COPY%'");
	return $load;
}

file('first', zipkin(1 .. 40));
file('second', zipkin(41, 42) =~ s/"name"/"tags":{"error":"x"},"name"/r);
is(gputrace(qw(load first))->{out}, "Loaded 40 spans (0 errors) from 1 file into the new table spans.\n", 'a first load');
is( sql(q{SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum) FROM pg_attribute
		WHERE attrelid = 'spans'::regclass AND attnum > 0}),
	'trace_id text, span_id text, parent_span_id text, service text, operation text, kind text, '
	  . 'start_time timestamp with time zone, duration double precision, is_error boolean, attributes jsonb, label text',
	'creates the table');

my $result = gputrace(qw(load second), file('damaged', zipkin(1 .. 5000) . "\noops"));
like($result->{err}, qr/^gputrace: error: damaged: line 5001, byte \d+: invalid JSON/, 'a late failure names its place');
is(count('spans'), 40, 'and leaves the table as it was');
is(gputrace(qw(load second))->{out}, "Loaded 2 spans (1 error) from 1 file into spans.\n", 'a second load adds to it');

like(gputrace(qw(load first))->{err}, qr/error: first: is already loaded in spans, with no label.*--force/s, 'a file again');
is(gputrace(qw(load --label v1 first))->{status}, 0, 'is fine under another label');
like(gputrace(qw(load --label v1 --no-attributes), file('copy', through('gzip', zipkin(1 .. 40))))->{err},
	qr/already loaded in spans under the label "v1"/, 'but not under the same, in any form');
like(gputrace(qw(load --label v2 first copy))->{err}, qr/error: copy: has the same spans as first/, 'nor in one load');
is(count('spans'), 82, 'and what is refused adds nothing');
is(gputrace(qw(load --label v1 --force first))->{status}, 0, '--force loads it');
sql("DELETE FROM spans WHERE label = 'v1'");
is(gputrace(qw(load --label v1 first))->{status}, 0, 'and so does deleting its rows');
like(gputrace(qw(load --label v1), file('grown', zipkin(1 .. 60)))->{err},
	qr/warning: 1 file with spans that the table already had/, 'a file that has grown gets a warning');

for my $signal (qw(INT TERM))
{
	my $load = start_piped_load();
	$load->{process}->signal($signal);
	$load->{process}->finish;
	is($load->{process}->full_result(0) & 127, $signal eq 'INT' ? 2 : 15, "SIG$signal ends a load");
	like($load->{said}, qr/interrupted.*the table is as it was/s, 'with a message');
	is(count('spans WHERE duration > 1000'), 0, 'and no rows');
}

my $load = start_piped_load();
sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'COPY%'");
close $load->{input};
$load->{process}->finish;
like($load->{process}->result(0) . " $load->{said}", qr/^2 gputrace: error: .*connection/, 'a lost connection is trouble');

$load = start_piped_load(qw(-t raced));
my $rival = start [ qw(gputrace load -t raced), file('same', zipkin(1001 .. 6000)) ], \'', '>&', \my $said;
wait_for("wait_event = 'advisory'");
close $load->{input};
$_->finish for $load->{process}, $rival;
like($load->{said} . $said, qr/^Loaded 5000 .*already loaded/s, 'of two loads of one file at once, the second is refused');
is(count('raced'), 5000, 'and the first is whole');

sql('CREATE SCHEMA perf');
my $label = "it's'); DROP TABLE spans; --";
is(gputrace('load', '-t', 'Perf."My; spans"', '--label', $label, 'second')->{status}, 0, 'a name as in SQL');
is(sql('SELECT DISTINCT label FROM perf."My; spans"'), $label, 'and a label that stays text');
like(gputrace('load', '-t', 'x; DROP TABLE spans', 'second')->{err}, qr/not a valid identifier/, 'a name that is none');

sql(q{CREATE TABLE own (id serial, LIKE spans, CHECK (duration <> 7)) PARTITION BY LIST (label);
	CREATE TABLE own_rest PARTITION OF own DEFAULT;
	CREATE TABLE narrow AS SELECT trace_id FROM spans;
	CREATE TABLE whole (LIKE spans);
	ALTER TABLE whole ALTER duration TYPE bigint});
gputrace(qw(load -t own second));
is(sql('SELECT id, operation FROM own ORDER BY id'), "1|op 41\n2|op 42", "a table of the user's own");
like(gputrace(qw(load -t own first))->{err}, qr/error: first: span 7: .* violates check constraint/, 'a row that it refuses');
like(gputrace(qw(load -t narrow first))->{err}, qr/no column "span_id".*ALTER TABLE narrow ADD span_id text/s,
	'a missing column');
like(gputrace(qw(load -t whole first))->{err}, qr/"duration" of table whole is bigint, not double precision/, 'a wrong type');

my $role = "gputrace_loader_$$";
sql("CREATE ROLE $role LOGIN; CREATE TABLE inbox (LIKE spans); GRANT INSERT ON inbox TO $role");
like(gputrace(qw(load -t inbox second -U), $role)->{err}, qr/warning: 1 file not checked against earlier loads/,
	'a role that can only insert');
is(count('inbox'), 2, 'can load');
like(gputrace(qw(load second -U), $role)->{err}, qr/error: .*permission denied for table spans/, 'but only there');
sql("DROP OWNED BY $role; DROP ROLE $role");

done_testing;
