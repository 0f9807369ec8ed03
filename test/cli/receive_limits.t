#!/usr/bin/perl
# gputrace receive: its options, the token, TLS, large bodies and slow clients.
use strict;
use warnings;
use lib 'test/cli/lib';
use Receiving;
use Loading;
use Protobuf;
use Test::More;
use IO::Select;
use IPC::Run 'run';

my $mib = 2**20;

sub certificate
{
	my ($name) = @_;
	run [ qw(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test),
		qw(-addext subjectAltName=IP:127.0.0.1), -keyout => "$name.key", -out => "$name.crt" ], '>&', \my $said;
	die $said if $?;
}

my $help = gputrace(qw(receive --help))->{out};
my @options = ($help =~ s/^Connection.*//msr) =~ /^  (?:-\w,|   ) (--[\w-]+)/mg;
is(scalar @options, 12, '--help lists the options');
for my $page (qw(src/cli/gputrace.1 docs/receiving.md))
{
	my $text = read_file("$checkout/$page") =~ s/\\-/-/gr;
	is_deeply([ grep { $text !~ /\Q$_\E\b/ } @options ], [], "$page has them too");
}

my $receiver = receiver(qw(--http 0 --grpc :0));
like("$receiver->{http} $receiver->{grpc}", qr{^http://127\.0\.0\.1:\d+ http://127\.0\.0\.1:\d+$}, 'with no host, it listens on loopback');

certificate($_) for qw(own other);
for (
	[ [qw(--http off)], qr/both off/ ],
	[ [qw(--http 127.0.0.1:65536)], qr/--http takes HOST:PORT/ ],
	[ [ '--http', $receiver->{http} =~ s{.*//}{}r ], qr/could not listen on 127.0.0.1:\d+: Address already in use/ ],
	[ [qw(--connections 0)], qr/--connections takes a whole number from 1 to 256/ ],
	[ [qw(--tls-key own.key)], qr/go together/ ],
	[ [qw(--tls-cert missing --tls-key own.key)], qr/certificate in missing: No such file/ ],
	[ [qw(--tls-cert own.crt --tls-key other.key)], qr/could not use the key in other.key/ ],
	[ [qw(--token-file missing)], qr/token in missing: No such file/ ],
	[ [ '--token-file', file('blank', "\n") ], qr/token in blank is empty/ ],
	[ [ '--token-file', file('words', 'Bearer abc') ], qr/must be one word/ ],
	[ [ '--token-file', file('utf-16', "\xFF\xFEa\0") ], qr/save it as UTF-8/ ],
	[ [qw(-d no_such_database)], qr/database "no_such_database" does not exist/ ],
	[ ['spans'], qr/unexpected argument "spans"/ ])
{
	my ($arguments, $message) = @$_;
	my $result = gputrace(qw(receive --http 127.0.0.1:0 --grpc off), @$arguments);
	like("$result->{status} $result->{out}$result->{err}", qr/^2 gputrace: error: .*$message/s, "refused: $message");
}

# 64 MiB. Field 2 is none of a request's, and takes 5 bytes beside its content.

sub padded_to { return batch($_[0]) . pb_bytes(2, "\0" x ($_[1] - length(batch($_[0])) - 5)) }

my $too_large = through('zstd -1', padded_to(2, 64 * $mib + 1));
is($receiver->post(through('zstd -1', padded_to(1, 64 * $mib)), $protobuf, 'Content-Encoding: zstd')->{status}, 200, '64 MiB are taken');
my $answer = $receiver->post($too_large, $protobuf, 'Content-Encoding: zstd');
like("$answer->{status} $answer->{body}", qr/^413 .*limit of 64 MiB/s, 'a byte more is refused');
$answer = $receiver->grpc($too_large, encoding => 'zstd');
is("$answer->{'grpc-status'} " . ($answer->{'grpc-status-details-bin'} // 'final'), '8 final', 'gRPC: RESOURCE_EXHAUSTED, with no RetryInfo');
is($receiver->post(through('gzip', "\0" x $mib) x 10_000, $protobuf, 'Content-Encoding: gzip')->{status}, 413, 'so is 10 GB in gzip');

my $socket = $receiver->open_with($receiver->head('POST /v1/traces', 64 * $mib + 1, $protobuf));
is(read_answer($socket)->{status}, 413, 'a declared length is refused before the body comes');
ok(is_closed($socket), 'and its connection is closed');
is($receiver->grpc('', frame => pack 'CN', 0, 64 * $mib + 1)->{'grpc-status'}, 8, 'and so is a gRPC message\'s');
$socket = $receiver->open_with("POST /v1/traces HTTP/1.1\r\n$protobuf\r\nTransfer-Encoding: chunked\r\n\r\n");
print {$socket} "100000\r\n", "\0" x $mib, "\r\n" for 1 .. 65;
is(read_answer($socket)->{status}, 413, 'chunks are refused without waiting for the last');
is($receiver->request('GET /health', '', 'Cookie: ' . 'x' x 100_000)->{status}, 400, 'headers have a limit too');

my $wide = pb_request('x' x (4 * $mib), [ map { pb_span($_, 'op', 1) } 1 .. 200 ]);
like($receiver->post($wide)->{body}, qr/1024 MiB as rows/, 'and so has a large resource that many rows would repeat');
is(count() . ' ' . $receiver->metric('buffered_bytes'), '1 0', 'none of these left a row, or holds memory');
close $socket;
$receiver->stop;

# Slow clients

$receiver = receiver(qw(--connections 1 --buffer 1));
my $begun = $receiver->head('POST /v1/traces', 900_000, $protobuf);
my @slow = map { $receiver->open_with($_) } ('', 'POST /v1/tr', $begun, "PRI * HTTP/2.0\r\n") x 50;
is($receiver->post(batch(3))->{status}, 200, 'two hundred stalled clients do not hold up another');
@slow = ();
wait_until('they are gone', sub { $receiver->metric('client_connections') == 1 });

$socket = $receiver->open_with($begun . 'x' x 899_999);
wait_until('it holds the memory', sub { $receiver->metric('buffered_bytes') > 899_999 });
my $needy = batch(4) . pb_bytes(2, 'x' x 500_000);
wait_until('the quick client is served', sub { $receiver->post($needy)->{status} == 200 });
like(read_answer($socket)->{body}, qr/came too slowly/, 'an upload that stalls gives its memory to one that does not');
close $socket;
$receiver->stop;

$receiver = receiver(qw(--idle-timeout 1));
@slow = map { $receiver->open_with($_) } '', 'POST /v1/tr', $begun, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
$socket = $receiver->open_with($begun);
ok(wait_until('it is cut off', sub { !print {$socket} 'x' or IO::Select->new($socket)->can_read(0) }) && is_closed($socket),
	'past --idle-timeout, a client that trickles is cut off');
() = readline $_ for @slow;
@slow = ();
close $socket;
wait_until('they are gone', sub { $receiver->metric('client_connections') == 1 });
is($receiver->metric('buffered_bytes'), 0, 'and so are the silent ones, which leave nothing behind');
$receiver->stop;

# The token, as an editor on Windows saves it

$receiver = receiver('--token-file', file('token', "\xEF\xBB\xBFs3cret\r\n"));
is(join(' ', @{ $receiver->post(batch(5)) }{qw(status www-authenticate)}), '401 Bearer', 'a request needs the token');
is($receiver->post(batch(5), $protobuf, "Authorization: $_")->{status}, 401, "\"$_\" is not it")
  for 'Bearer s3cre', 'Bearer s3crets', 'Bearer S3CRET', 'Basic s3cret', 'Bearer';
is($receiver->grpc(batch(5))->{'grpc-status'}, 16, 'gRPC: UNAUTHENTICATED');
is($receiver->request('GET /metrics')->{status} . ' ' . $receiver->health, '401 200', 'the metrics need it too, and health does not');
is(count("spans WHERE operation = 'op 5'"), 0, 'nothing was stored');
is($receiver->post(batch(5), $protobuf, 'authorization: bearer s3cret')->{status}, 200, 'with it, a request is taken');
is($receiver->grpc(batch(6), curl => [ -H => 'authorization: Bearer s3cret' ])->{'grpc-status'}, 0, 'over gRPC too');
unlike($receiver->messages, qr/s3cre/i, 'no token is logged');
$receiver->stop;

# TLS, and a token from the environment

local $ENV{GPUTRACE_RECEIVE_TOKEN} = 'other';
$receiver = receiver(qw(--tls-cert own.crt --tls-key own.key));
my @trusting = (qw(--cacert own.crt -H), 'Authorization: Bearer other');
my $url = "$receiver->{http}/v1/traces";
is($receiver->curl($url, batch(7) . pb_bytes(2, 'x' x $mib), $_, -H => $protobuf, @trusting)->{status}, 200, "TLS with $_")
  for qw(--http1.1 --http2);
is($receiver->grpc(batch(8), curl => \@trusting)->{'grpc-status'}, 0, 'and with gRPC');
is($receiver->curl($url, batch(9), qw(--cacert own.crt -H), $protobuf)->{status}, 401, 'the variable\'s token is asked for');
is($receiver->post(batch(9), $protobuf, 'Authorization: Bearer other')->{status}, 'closed', 'plain HTTP is not served');
like($receiver->messages, qr/TLS failed: http request/, 'and the log says why');
is(sql("SELECT string_agg(operation, ', ' ORDER BY span_id) FROM spans WHERE duration > 6"), 'op 7, op 8', 'only those over TLS are stored');
is($receiver->stop, 0, 'it ends well');

done_testing;
