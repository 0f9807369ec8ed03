#!/usr/bin/perl
# gputrace watch runs the role's due stores, and alerts while one fails.
use strict;
use warnings;
use lib 'test/watch';
use IPC::Run 'start';
use Test::More;
use Watching;

my $url = mock('hook');
sub once { return gputrace(qw(watch --once --webhook), $url, @_)->{status} }
sub heard { return join '; ', map { "$_->{status} $_->{summary}" } bodies('hook') }
sub store { return sql("SELECT $_[0] FROM gputrace_stores") }

# Makes the spans up to this hour due. Each hour has 200.
sub pack_through { sql("SELECT gputrace_alter_store('s', delay => delay_for($_[0]))") }

begin_report(q{plant(5, 6, 'shop', 'pay', 40)});
sql(q{SELECT gputrace_create_store('s', 'spans', every => '1 hour', delay => delay_for(5), schedule => 'none');
	SELECT gputrace_alter_report('r', source => 's')});

my $role = "watcher_$$";
sql("CREATE ROLE $role LOGIN; GRANT SELECT ON spans TO $role");
is(once('-U', $role) . store('last_run'), '0NULL', 'a role that can read a store does not run it');
sql("SET ROLE $role; DELETE FROM gputrace_internal.destinations; RESET ROLE; DROP OWNED BY $role; DROP ROLE $role");

go_through(5);
is(once() . ' ' . store('packed_spans'), '0 1200', 'its owner\'s watcher packs what is due');
is(heard(), 'firing shop pay: slower', 'and runs the report that reads it');
is(sql(q{SELECT bool_and(started_at > last_run) FROM gputrace_report_runs, gputrace_stores}), 't', 'in that order');
my $last_run = store('last_run');
once();
is(store('last_run'), $last_run, 'a store that is not due is not run');

my $statements = "BEGIN; SELECT plant(6, 6, 'shop', 'pay', 40); SELECT 'written';\n";
my $writer = start [qw(psql -XAtq -v ON_ERROR_STOP=1)], \$statements, \my $answer;
$writer->pump until ($answer // '') =~ /written/;
pack_through(6);
is(once() . heard() . ' ' . store('packed_spans'), '0 1200', 'a store that a writer holds back is no trouble');
$statements .= "ROLLBACK;\n";
$writer->finish;
is(once() . ' ' . store('packed_spans'), '0 1400', 'and is packed afterwards');

pack_through(7);
go_through(7);
sql('ALTER TABLE gputrace_internal.chunks ADD CONSTRAINT full_disk CHECK (false) NOT VALID');
is(once(), 2, 'a store that fails is trouble');
my %messages = map { $_->{kind} => $_ } bodies('hook');
like(join('|', @{ $messages{'store failed'} }{qw(status store summary explanation)}), qr/^firing\|s\|store "s" failed\|.*full_disk/,
	'and alerts, with the error');
is($messages{regression}{status}, 'resolved', 'while its report goes on');
gputrace(qw(watch --once --alertmanager), mock('alertmanager'));
is(join(' ', @{ (bodies('alertmanager'))[0][0]{labels} }{qw(alertname store)}), 'GputraceStoreFailed s', 'Alertmanager is told which');

sql(q{ALTER TABLE gputrace_internal.chunks DROP CONSTRAINT full_disk; UPDATE gputrace_internal.failed_calls SET tried_at = since});
is(once() . heard() . ' ' . store('packed_spans'), '0resolved store "s" failed 1600', 'until it succeeds');

pack_through(8);
sql('DROP TABLE spans CASCADE');
is(once() . heard(), '2firing store "s" failed', 'a store whose table was dropped fails');
sql(q{SELECT gputrace_drop_store('s')});
is(once() . heard(), '0resolved store "s" failed', 'until it is dropped too');

done_testing();
