#!/usr/bin/perl
# What gputrace watch sends to Slack and prints, its options, and that it keeps URLs to itself.
use strict;
use warnings;
use lib 'test/watch';
use Test::More;
use Watching;

my $url = mock('slack');
my @links = ('--trace-url', 'http://127.0.0.1/t?a=1&id={trace_id}');
sub texts { my ($message) = @_; return map { $_->{text} // @{ $_->{elements} } } @{ $message->{blocks} } }

begin_report(q{plant(0, 6, 'shop', '<!channel> *a* & b', 10), plant(5, 6, 'shop', '<!channel> *a* & b', 40)});
go_through(5);
sql(q{SELECT gputrace_run_report('r'); UPDATE gputrace_internal.findings SET whereabouts = 'pod = <7>'});
{
	local $ENV{GPUTRACE_SLACK_URL} = " $url\r\n";
	is(gputrace(qw(watch --once), @links)->{status}, 0, 'a URL may come from the environment, with stray spaces');
}
like((requests('slack'))[0]{head}, qr{^POST /hooks/s3cret HTTP.*^Content-Type: application/json}ms, 'Slack gets JSON');
my ($message) = bodies('slack');
is_deeply(
	[ map { "$_->{type} $_->{text}" } texts($message) ],
	[
		'plain_text Alert: shop &lt;!channel&gt; *a* &amp; b: slower',
		'plain_text Mean duration rose from 10 ms to 40 ms over 100 spans.',
		'plain_text Where: pod = &lt;7&gt;.',
		qq{plain_text Finding 1 of report "r", in database "$ENV{PGDATABASE}". Example trace: t5-004},
		'mrkdwn <http://127.0.0.1/t?a=1&amp;id=t5-004|Open the trace>'
	],
	'with the sentence, where it lies and a link, and only the link is markup');
like($message->{text}, qr/^Alert: shop &lt;!channel&gt;[^<>]*pod = &lt;7&gt;\.$/, 'a notification is escaped too');
ok(!$message->{mrkdwn} && defined $message->{mrkdwn}, 'and is not formatted');

is(gputrace(qw(watch --once), @links)->{out}, <<"TEXT", 'without a URL, messages are printed');
Alert: shop <!channel> *a* & b: slower
  Mean duration rose from 10 ms to 40 ms over 100 spans.
  Where: pod = <7>.
  Finding 1 of report "r", in database "$ENV{PGDATABASE}". Example trace: t5-004
  http://127.0.0.1/t?a=1&id=t5-004
TEXT

sql(qq{SELECT plant(0, 6, NULL, \$n\$$hostile_name\$n\$, 10), plant(6, 6, NULL, \$n\$$hostile_name\$n\$, 40),
	gputrace_run_report('r', hour(5))});
go_through(6);
sql(q{SELECT gputrace_run_report('r'); UPDATE gputrace_internal.findings SET explanation = repeat('é&', 2000)});
my $result = gputrace(qw(watch --once));
like($result->{out}, qr/\\x1b\[31m\\xc2\\x9b2J\\x0a# end: slower$/m, 'a name cannot command the terminal');

# One opening is owed, and two resolutions.
gputrace(qw(watch --once --slack), $url, '--webhook', mock('hook'));
utf8::decode(my $name = $hostile_name);
is((bodies('hook'))[1]{operation}, $name, 'a webhook gets a name as it is');
($message) = bodies('slack');
like((texts($message))[1]{text}, qr/^(\x{e9}&amp;){428}\x{e9}?\x{2026}$/, 'a long text is cut to Slack\'s 3,000, between characters');

go_through(7);
sql(q{SELECT plant(7, 7, service, operation, 10) FROM gputrace_report_findings});
answer_with('slack', 429, header => 'Retry-After: 2', once => 1);
is(gputrace(qw(watch --once --slack), $url)->{status} . ' ' . bodies('slack'), '0 2', 'a request that came too fast is repeated');
my @times = map { $_->{time} } (requests('slack'))[ -3 .. -1 ];
cmp_ok($times[1] - $times[0], '>=', 2, 'no sooner than Slack asks');
cmp_ok($times[2] - $times[1], '>=', 1, 'and messages are a second apart');

go_through(8);
sql('ALTER TABLE spans RENAME TO moved');
answer_with('slack', 410, answer => 'channel_is_archived');
like(gputrace(qw(watch --once --slack), $url)->{err}, qr/could not send to slack: HTTP status 410, channel_is_archived$/m,
	'Slack\'s reason is logged');

for (
	[ [ '--slack', $url =~ s/^http/ftp/r ], qr/--slack takes a URL that starts with http/ ],
	[ [ '--webhook', $url =~ s{http://}{}r ], qr/--webhook takes a URL that starts with http/ ],
	[ [ '--alertmanager', $url =~ s/:\d+/:port/r ], qr/--alertmanager has a URL that is not valid: .*[Pp]ort/ ],
	[ ["--slak=$url"], qr/unknown option --slak$/m ],
	[ ["--once=$url"], qr/--once takes no value/ ],
	[ [$url], qr/takes only options/ ],
	[ [qw(--interval 0)], qr/from 1 to 3600/ ],
	[ [ qw(-d template1 --slack), $url ], qr/does not have the extension/ ])
{
	my ($arguments, $complaint) = @$_;
	$result = gputrace(qw(watch --once), @$arguments);
	like("$result->{status} $result->{err}" =~ s/.*s3cret.*/a leak/sr, qr/^2 .*$complaint/s, "refused, with no URL shown: $complaint");
}

my @options = gputrace(qw(watch --help))->{out} =~ /^      (--[\w-]+)/mg;
is(scalar @options, 6, '--help has the options');
for my $page (qw(src/cli/gputrace.1 docs/alerts.md))
{
	my $text = read_file("$checkout/$page") =~ s/\\-/-/gr;
	is_deeply([ grep { $text !~ /\Q$_\E\b/ } @options ], [], "and so has $page");
}

done_testing();
