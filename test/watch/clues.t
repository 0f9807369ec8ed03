#!/usr/bin/perl
# A message of gputrace watch says where its finding lies, and what is new there.
use strict;
use warnings;
use lib 'test/watch';
use Test::More;
use Watching;

# Four pods take 100 calls an hour each, of 10 ms on average. Hour 5 brings version 42, and with it a query that takes
# twice as long, and a pod that takes 70 ms.
begin_report('NULL');
sql(q{ALTER TABLE spans ADD attributes jsonb;
	INSERT INTO spans
	SELECT h || '-' || n, 'catalog', operation, hour(h) + n * interval '1 s',
		(0.8 + 0.1 * (n % 5)) * CASE WHEN h < 5 THEN 10 WHEN operation = 'query' THEN 20 WHEN n % 4 = 3 THEN 70 ELSE 10 END, false,
		jsonb_build_object('pod', 'catalog-' || n % 4, 'version', CASE WHEN h < 5 THEN 41 ELSE 42 END)
	FROM generate_series(0, 5) h, generate_series(0, 399) n, unnest('{GetProduct, query}'::text[]) operation});
go_through(5);

my $clues = 'Where: pod = catalog-3. New in its service: version = 42.';
my $printed = gputrace(qw(watch --once))->{out};
note($printed);
like($printed, qr/^Alert: catalog GetProduct: .*\n.*\n  \Q$clues\E\n  Finding/m, 'a printed message names the pod and the version');
like($printed, qr/^Alert: catalog query: .*\n.*\n  New in its service: version = 42\.\n  Finding/m, 'and no pod if all are slower');

gputrace(qw(watch --once), map { ("--$_", mock($_)) } qw(alertmanager slack webhook));
my ($alert) = grep { $_->{labels}{operation} eq 'GetProduct' } map { @$_ } bodies('alertmanager');
is_deeply([ @{ $alert->{annotations} }{qw(whereabouts new_in_service)} ], [ 'pod = catalog-3', 'version = 42' ], 'Alertmanager gets each');
like($alert->{annotations}{description}, qr/ spans\. \Q$clues\E$/, 'and both in the description');
is(scalar(grep { ($_->{text}{text} // '') eq $clues } map { @{ $_->{blocks} } } bodies('slack')), 1, 'Slack gets them in a block');
my ($message) = grep { $_->{operation} eq 'GetProduct' } bodies('webhook');
is_deeply([ map { @$_{qw(symptom attributes)} } @{ $message->{where} } ], [ slow => { pod => 'catalog-3' }, new => { version => 42 } ],
	'and a webhook as rows');

done_testing();
