#!/usr/bin/perl
# gputrace watch runs what is due, and each opening and resolution arrives, whatever is down meanwhile.
use strict;
use warnings;
use lib 'test/watch';
use Test::More;
use Watching;

my $url = mock('hook');
sub once { return gputrace(qw(watch --once --webhook), $url, @_) }
sub heard { return join '; ', map { "$_->{status} $_->{summary}" } bodies(shift // 'hook') }
sub heard_after { go_through($_[0]); once(); return heard() }
sub mute { sql("SELECT gputrace_mute_finding(max(id), $_[0]) FROM gputrace_report_findings") }

my $slow_pay = q{plant(5, 6, 'shop', 'pay', 40)};
my ($firing, $resolved) = map { "$_ shop pay: slower" } qw(firing resolved);
my $both = "$firing; $resolved";

begin_report($slow_pay);
go_through(4);
is_deeply(once(), { status => 0, out => '', err => '' }, 'a healthy window is quiet');
is(sql(q{SELECT status FROM gputrace_report_runs WHERE window_start >= hour(4)}), 'healthy', 'though it was run');

go_through(5);
is(once('--trace-url', 'http://127.0.0.1/t/{trace_id}')->{err}, "gputrace: sent to webhook: Alert: shop pay: slower\n", 'a message is logged');
my ($message) = bodies('hook');
is_deeply(
	[ @$message{qw(status kind report finding_id service operation verdict cost explanation trace_url database resolved_at)} ],
	[ qw(firing regression r 1 shop pay slower 30), 'Mean duration rose from 10 ms to 40 ms over 100 spans.',
		'http://127.0.0.1/t/t5-004', $ENV{PGDATABASE}, undef ], 'and says what happened');
is(sql("SELECT '$message->{since}' = hour(5)"), 't', 'and since when');
is(heard_after(6), '', 'a finding that goes on is not sent again');
go_through(7);
once();
is_deeply([ map { @$_{qw(status resolution finding_id)} } bodies('hook') ], [qw(resolved recovered 1)], 'its end is');
is(heard_after(8), '', 'once');

begin_report($slow_pay);
is(heard_after(8), $both, 'a finding that comes and goes in one call gets both messages');
begin_report($slow_pay);
go_through(8);
sql(q{SELECT gputrace_run_report('r')});
is(heard_after(8), $both, 'and so does one that another scheduler ran while no watcher was up');

for my $trouble (500, 404, 302, 'hang up')
{
	begin_report($slow_pay);
	answer_with('hook', $trouble, header => "Location: $url", answer => 'Cannot POST /hooks/s3cret');
	go_through(8);
	my $result = once();
	like("$result->{status} $result->{err}", qr/^2 .*could not send to webhook: .*not every message was sent/s, "$trouble is trouble");
	unlike($result->{err}, qr/s3cret|127\.0/, 'which does not give the URL away');
	sql(q{SELECT gputrace_drop_report('r')});
	answer_with('hook', 200);
	is(once()->{status} . heard(), "0$both", 'the messages arrive later, in order, though the report is gone');
}

begin_report(qq{$slow_pay, plant(5, 6, 'shop', 'browse', 10)});
answer_with('hook', 400, if => 'pay');
is(heard_after(8), $both =~ s/pay/browse/gr, 'a message that is refused holds up no other alert');
answer_with('hook', 200);
is(heard_after(8), $both, 'and is not lost');

my $other = mock('other');
begin_report(qq{$slow_pay, plant(8, 9, 'shop', 'browse', 20)});
heard_after(8);
once('--webhook', $other);
is(heard() . heard('other'), 'firing shop browse: slower', 'a new destination hears what is open, and no history');
answer_with($_, 410) for qw(hook other);
heard_after(10);
gputrace(qw(watch --once --webhook), mock('successor'));
is(heard('successor'), $both =~ s/pay/browse/gr, 'and what a URL that stopped working is still owed');
answer_with('hook', 200);
heard_after(10);

begin_report($slow_pay);
go_through(5);
sql(q{SELECT gputrace_run_report('r')});
mute(q{'infinity'});
is(heard_after(6), '', 'a muted finding is not sent');
mute('NULL');
is(heard_after(6), $firing, 'until the mute ends');
mute(q{'infinity'});
is(heard_after(7), '', 'it resolves in silence');
mute('NULL');
is(heard_after(7), '', 'for good');

begin_report($slow_pay);
answer_with('hook', 503);
heard_after(5);
mute(q{'infinity'});
answer_with('hook', 200);
is(heard_after(5), '', 'a mute takes back a message that is waiting');
mute('NULL');
heard_after(5);
sql('SELECT gputrace_accept_finding(id) FROM gputrace_report_findings');
once();
is(join(' ', map { $_->{resolution} } bodies('hook')), 'accepted', 'accepting is a resolution');

begin_report($slow_pay);
heard_after(5);
sql(q{SELECT plant(5, 5, 'shop', 'pay', 10), gputrace_run_report('r', hour(5))});
is(heard_after(5), $resolved, 'corrected spans resolve a finding');
sql(qq{SELECT $slow_pay, gputrace_run_report('r', hour(5))});
is(heard_after(5), $firing, 'and one that opens again under its id is sent again');
sql(q{SELECT gputrace_drop_report('r')});
is(once()->{status} . heard(), "0$resolved", 'dropping a report ends its alerts');

begin_report(q{plant(5, 6, 'shop', 'pay', 0, 0), plant(5, 6, 'shop', 'browse', 0, 0)});
is(heard_after(5), 'firing report "r" has no data', 'a window with no spans alerts');
is(heard_after(6), '', 'once');
is(heard_after(7), 'resolved report "r" has no data', 'until there are spans again');
go_through(8);
sql('ALTER TABLE spans RENAME TO moved');
is(once()->{status}, 2, 'a run that fails is trouble');
like(join('|', map { @$_{qw(status summary explanation)} } bodies('hook')), qr/^firing\|report "r" failed\|.*"spans" does not exist/,
	'and alerts, with the error');
sql('ALTER TABLE moved RENAME TO spans');
is(heard_after(8), 'resolved report "r" failed', 'until it succeeds');

# This fails the call itself, so no run records it.
go_through(9);
sql(q{ALTER TABLE gputrace_internal.runs ADD CONSTRAINT full_disk CHECK (false) NOT VALID});
like(once()->{err}, qr/could not run report "r": .*full_disk/, 'a call that ends in an error is logged');
is(heard(), 'firing report "r" failed', 'and alerts');
sql('ALTER TABLE gputrace_internal.runs DROP CONSTRAINT full_disk');
is(heard_after(9), 'resolved report "r" failed', 'until it succeeds');

begin_report($slow_pay);
go_through(5);
my $role = "watcher_$$";
sql("CREATE ROLE $role LOGIN; GRANT SELECT ON spans TO $role");
is(once('-U', $role)->{status} . heard() . findings(), '0', 'a role runs no one else\'s report');
sql(qq{SET ROLE $role; SELECT gputrace_create_report('own', 'spans', baseline_length => '4 hours', since => hour(5),
	delay => delay_for(5), schedule => 'none')});
once('-U', $role);
is(join(' ', map { @$_{qw(role report)} } bodies('hook')), "$role own", 'but its own');
once();
is(join(' ', map { $_->{report} } bodies('hook')), 'r', 'and so does a superuser');
is(sql("SET ROLE $role; SELECT (SELECT count(*) FROM gputrace_internal.destinations), count(*) FROM gputrace_internal.messages"),
	'1|1', 'a role sees only its own messages');
sql("SET ROLE $role; SELECT gputrace_drop_report('own'); RESET ROLE; DROP OWNED BY $role; DROP ROLE $role");

answer_with('hook', 503);
heard_after(7);
my $dump = through('pg_dump', '');
unlike($dump, qr/s3cret/, 'the database holds no URL');
sql("SET client_min_messages = warning; DROP SCHEMA public CASCADE; CREATE SCHEMA public; $dump");
answer_with('hook', 200);
is(heard_after(7), $resolved, 'a restored dump owes what it owed, and no more');

done_testing();
