#!/usr/bin/perl
# A watcher that stays up: beside a destination that hangs, a lost connection, signals, and a real Alertmanager.
use strict;
use warnings;
use lib 'test/watch';
use HTTP::Tiny;
use JSON::PP;
use Test::More;
use Watching;

my ($hook, $pager) = map { mock($_) } qw(hook pager);
my ($alertmanager, $address) = start_alertmanager($pager);

sub active { return @{ decode_json(HTTP::Tiny->new->get("http://$address/api/v2/alerts")->{content}) } }
sub logged { my ($pattern) = @_; return wait_for($pattern, sub { read_file('watcher.log') =~ $pattern }) }

sub next_page
{
	my @alerts;
	wait_for('a page', sub { push @alerts, map { @{ $_->{alerts} } } bodies('pager') });
	return $alerts[0];
}

my @to_alertmanager = ('--alertmanager', "http://$address/", '--trace-url', 'http://127.0.0.1/t/{trace_id}');
begin_report(q{plant(5, 7, 'shop', 'pay', 40)});
answer_with('hook', 'silence');
my $watcher = start_watcher('--webhook', $hook, @to_alertmanager);
go_through(5);

my $page = next_page();
is_deeply($page->{labels},
	{ alertname => 'GputraceRegression', database => $ENV{PGDATABASE}, role => sql('SELECT current_user'), report => 'r',
		finding_id => 1, service => 'shop', operation => 'pay' }, 'Alertmanager pages, while another destination hangs');
is_deeply([ @$page{qw(status generatorURL)}, @{ $page->{annotations} }{qw(summary description)} ],
	[ 'firing', 'http://127.0.0.1/t/t5-004', 'shop pay: slower', 'Mean duration rose from 10 ms to 40 ms over 100 spans.' ],
	'with the sentence and the link');
like(read_file("/proc/$watcher->{KIDS}[0]{PID}/cmdline"), qr/--webhook\0x+\0/, 'ps does not show a URL');

wait_for('the hanging request', sub { requests('hook') });
stop($watcher, 'KILL');
answer_with('hook', 200);
stop($alertmanager, 'KILL');
($alertmanager) = start_alertmanager($pager, $address);
$watcher = start_watcher('--webhook', $hook, @to_alertmanager);
my @messages;
wait_for('the webhook', sub { @messages = bodies('hook') });
is($messages[0]{id}, decode_json((requests('hook'))[0]{body})->{id}, 'a message in flight at a crash is sent again, under its id');
is(next_page()->{status}, 'firing', 'an Alertmanager that has restarted is told again');

sql('SELECT gputrace_mute_finding(1)');
$page = next_page();
is("$page->{status} $page->{annotations}{resolution}", 'resolved muted', 'a mute ends the alert');
sql('SELECT gputrace_mute_finding(1, NULL)');
is(next_page()->{status}, 'firing', 'and its end brings it back');

# The watcher's sessions end, and for a while it gets no others.
sub in_template { local $ENV{PGDATABASE} = 'template1'; return sql(@_) }
my $database = $ENV{PGDATABASE};
go_through(6);
in_template("ALTER DATABASE $database ALLOW_CONNECTIONS false;
	SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '$database'");
logged(qr/could not read the messages for alertmanager: .*not currently accepting connections/);
my ($before) = active();
ok(wait_for('a repeat', sub { (active())[0]{endsAt} gt $before->{endsAt} }), 'an alert is repeated, even while the database is away');
in_template("ALTER DATABASE $database ALLOW_CONNECTIONS true");
go_through(8);
$page = next_page();
is("$page->{status} $page->{annotations}{resolution}", 'resolved recovered', 'the watcher connects again, and the alert resolves');
is(scalar active(), 0, 'so that none is left');
is(scalar(() = read_file('watcher.log') =~ /could not look for due.*not currently accepting/g), 1, 'lasting trouble is logged once');

# This source waits for as long as the table "gate" has a row.
sql(q{CREATE TABLE gate AS SELECT WHERE false;
	CREATE FUNCTION passes() RETURNS boolean LANGUAGE plpgsql
		AS 'BEGIN IF EXISTS (TABLE public.gate) THEN PERFORM pg_sleep(600); END IF; RETURN true; END';
	SELECT gputrace_alter_report('r', source => 'SELECT * FROM spans WHERE (SELECT passes())');
	BEGIN; SELECT gputrace_alter_report('r', delay => delay_for(9)); INSERT INTO gate DEFAULT VALUES; COMMIT});
wait_for('the run', sub { sql(q{SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()}) });
is(stop($watcher), 0, 'SIGTERM ends the watcher in the middle of a run');
is(sql(q{SELECT count(*) FROM gputrace_report_runs WHERE window_start = hour(9)}), 0, 'which does not count as failed');
unlike(read_file('watcher.log'), qr/s3cret|127\.0/, 'the log has no URL');

sql('TRUNCATE gate');
my $copy = mock('copy');
sql(q{SELECT plant(9, 9, 'shop', 'pay', 40)});
sub repeats { gputrace(qw(watch --once --alertmanager), $copy); return join ' ', map { $_->{endsAt} ? 'end' : 'open' } map { @$_ } bodies('copy') }
repeats();
like((requests('copy'))[0]{head}, qr{^POST /hooks/s3cret/api/v2/alerts }, 'the API lies under the URL\'s own path');
is(repeats(), 'open', 'each single pass repeats an open alert');
go_through(10);
repeats();
is(repeats(), 'end', 'and a resolved one');
sql(q{UPDATE gputrace_internal.messages SET sent_at = sent_at - interval '5 minutes'});
is(repeats(), '', 'for five minutes');

stop($alertmanager);
done_testing();
