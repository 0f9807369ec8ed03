#!/usr/bin/perl
# gputrace receive: its transports, and the answers that the OTLP specification asks for.
use strict;
use warnings;
use lib 'test/cli/lib';
use Receiving;
use Loading;
use Protobuf;
use Test::More;

my $receiver = receiver(qw(--label live));
my $empty_grpc_message = "\0\0\0\0\0";

sub shown { return join ' ', map { $_[0]{$_} // 'none' } @_[ 1 .. $#_ ] }
sub stored { return sql('WITH taken AS (DELETE FROM spans RETURNING *) SELECT string_agg(substr(operation, 4), \' \' ORDER BY span_id) FROM taken') }

# Transports and compression

is(shown($receiver->post(batch(1, 2)), qw(status content-type body)), '200 application/x-protobuf ', 'protobuf');
is(shown($receiver->post(json_batch(json_span(3)), "$json; charset=utf-8"), qw(status content-type body)),
	'200 application/json {}', 'JSON');
is(shown($receiver->grpc(batch(4)), qw(status content-type grpc-status body)),
	"200 application/grpc 0 $empty_grpc_message", 'gRPC');
is($receiver->curl("$receiver->{http}/v1/traces", batch(5), '--http2-prior-knowledge', '-H', $protobuf)->{status},
	200, 'protobuf over HTTP/2');
is($receiver->curl("$receiver->{http}/v1/traces", batch(6), '--http2', '-H', $protobuf)->{status},
	200, 'an offer to upgrade is passed over');
is($receiver->curl("$receiver->{http}/v1/traces", batch(7), map { ('-H', $_) } $protobuf, 'Transfer-Encoding: chunked',
		'Expect: 100-continue')->{status}, 200, 'a chunked body, after 100 Continue');
is($receiver->request('POST //v1/traces/?a=b', batch(8), $protobuf)->{status}, 200, 'a path with spare slashes');
is(stored(), '1 2 3 4 5 6 7 8', 'each is stored once it is acknowledged');

my $number = 10;
for my $encoding (qw(gzip zstd))
{
	is($receiver->post(through($encoding, batch($number++)), $protobuf, "Content-Encoding: $encoding")->{status},
		200, "protobuf in $encoding");
	is($receiver->post(through($encoding, json_batch(json_span($number++))), $json, "Content-Encoding: $encoding")->{status},
		200, "JSON in $encoding");
	is($receiver->grpc(through($encoding, batch($number++)), encoding => $encoding)->{'grpc-status'}, 0, "gRPC in $encoding");
}
is(stored(), '10 11 12 13 14 15', 'and so are these');

my $socket = $receiver->open_with(join '', map { $receiver->head('POST /v1/traces', length, $protobuf) . $_ } batch(20), "\xFF", batch(21));
is(join(' ', map { read_answer($socket)->{status} } 1 .. 3), '200 400 200', 'requests sent at once are answered in order');
is(stored(), '20 21', 'and stored');

is(shown($receiver->post(''), qw(status body)), '200 ', 'an empty request is a success');
is(shown($receiver->post('{}', $json), qw(status body)), '200 {}', 'in JSON too');
is($receiver->grpc('')->{'grpc-status'}, 0, 'and in gRPC');

my $rich = pb_request('café', [ pb_span(30, "a\0b\xFF", 1500, pb_bytes(4, pack 'Q>', 9), pb_varint(6, 2),
	pb_pair(9, 'rows', pb_varint(3, -4)), pb_bytes(15, pb_bytes(2, 'no stock'), pb_varint(3, 2))) ]);
$receiver->post($rich);
gputrace(qw(load --table loaded --label live), file('rich', $rich));
is(sql('SELECT count(*) FROM (TABLE spans INTERSECT SELECT *, NULL FROM loaded) same'), 1, 'a row is as gputrace load stores it');
stored();

# Refusals. A google.rpc.Status has its code in field 1 and its message in field 2.

my $answer = $receiver->post(substr batch(40), 0, -3);
is($answer->{status}, 400, 'protobuf that is cut short');
is($answer->{body}, pb_varint(1, 3) . pb_bytes(2, 'invalid OTLP protobuf: a field runs past the end of its message'),
	'gets a Status in protobuf');
like(shown($receiver->post(substr(json_batch(json_span(41)), 0, -1), $json), qw(status content-type body)),
	qr/^400 application\/json \{"code":3,"message":".+"\}$/, 'and JSON gets one in JSON');
is($receiver->post(batch(42), $json)->{status}, 400, 'protobuf that is said to be JSON');
is($receiver->post('[1]', $json)->{status}, 400, 'JSON that is no request');
is($receiver->post(batch(43), $protobuf, 'Content-Encoding: gzip')->{status}, 400, 'what is not gzip');
is($receiver->post(substr(through('zstd', batch(44)), 0, -5), $protobuf, 'Content-Encoding: zstd')->{status}, 400, 'zstd that is cut short');
is($receiver->post(batch(45), $protobuf, 'Content-Encoding: br')->{status}, 415, 'an unknown compression');
is($receiver->post(batch(46), 'Content-Type: text/plain')->{status}, 415, 'an unknown type');
is(shown($receiver->request('GET /v1/traces'), qw(status allow)), '405 POST', 'GET');
like(shown($receiver->request('POST /', batch(47), $protobuf), qw(status body)), qr{^404 .*spans go to /v1/traces}s, 'an unknown path');
is(read_answer($receiver->open_with("hello\r\n\r\n"))->{status}, 400, 'what is not HTTP');

like(shown($receiver->grpc("\xFF"), qw(status grpc-status grpc-message)), qr/^200 3 invalid OTLP protobuf/, 'gRPC: INVALID_ARGUMENT');
is($receiver->grpc('', frame => "\0\0\0\0\11abc")->{'grpc-status'}, 3, 'also for a message that is cut short');
is($receiver->grpc('', frame => pack 'CN/a*', 1, batch(48))->{'grpc-status'}, 3, 'or compressed in no known way');
is(shown($receiver->grpc(batch(49), encoding => 'snappy'), qw(grpc-status grpc-accept-encoding)),
	'12 identity,gzip,deflate,zstd', 'UNIMPLEMENTED for an unknown compression');
is(count(), 0, 'nothing of a refused request is stored');

# SDKs retry after 408, 429 and 5xx, and not after UNIMPLEMENTED (12).
for my $signal (qw(Logs Metrics))
{
	like(shown($receiver->request("POST /v1/\L$signal", 'x' x 100_000, $protobuf), qw(status retry-after body)),
		qr/^404 none .*OTEL_\U$signal\E_EXPORTER=none/s, "$signal are refused for good");
	is(shown($receiver->grpc('', path => "/opentelemetry.proto.collector.\L$signal\E.v1.${signal}Service/Export"),
			qw(grpc-status grpc-status-details-bin)), '12 none', 'over gRPC too');
}

# Partial success: field 1 of the response, with the count in its field 1 and the cause in its field 2.

my $faulty = pb_request('shop', [ pb_span(50, 'op 50', 1), pb_span(51, 'op 51', 1, "\x4A\x7F"), pb_span(52, 'op 52', 1) ]);
my $partial = pb_bytes(1, pb_varint(1, 1), pb_bytes(2, 'invalid OTLP protobuf: a field runs past the end of its message'));
is(shown($receiver->post($faulty), qw(status body)), "200 $partial", 'a span that cannot be read is rejected alone');
is(shown($receiver->grpc($faulty), qw(grpc-status body)), '0 ' . pack('CN/a*', 0, $partial), 'over gRPC too');
like($receiver->post(json_batch(json_span(53), json_span(54, 'noon'), json_span(55)), $json)->{body},
	qr/^\{"partialSuccess":\{"rejectedSpans":"1","errorMessage":".*startTimeUnixNano.*"\}\}$/, 'and in JSON');
is(stored(), '50 52 53 55', 'the others are stored');

sql('ALTER TABLE spans ADD CONSTRAINT no_sevens CHECK (duration::int % 7 <> 0)');
like($receiver->post(batch(60 .. 71))->{body}, qr/^\x0A.\x08\x02\x12.*no_sevens/s, 'so are the two that the table refuses');
is(stored(), '60 61 62 64 65 66 67 68 69 71', 'and the other ten are stored');
like($receiver->messages, qr/warning: rejected 1 of a batch's spans: invalid OTLP protobuf/, 'the log tells of rejected spans');

# Health and metrics

is(shown($receiver->request('GET /health'), qw(status body)), "200 ok\n", 'health');
is(shown($receiver->grpc('', path => '/grpc.health.v1.Health/Check'), qw(grpc-status body)),
	'0 ' . pack('CN/a*', 0, pb_varint(1, 1)), 'gRPC\'s health check says SERVING');

# Stored: 8 + 6 + 2 + 1 + 4 + 10. The faulty batch came twice. Rejected: 1 + 1 + 1 + 2.
is(join(' ', map { $receiver->metric(qq(spans_total{result="$_"})) } qw(stored repeated rejected)), '31 2 5', 'spans are counted');
is(join(' ', map { $receiver->metric(qq(requests_total{result="$_"})) } qw(unsupported not_found wrong_method)), '3 5 1', 'and requests');
is($receiver->metric('buffered_bytes'), 0, 'no memory is held at rest');
is($receiver->metric('store_duration_seconds_bucket{le="+Inf"}'), $receiver->metric('store_duration_seconds_count'),
	'the last bucket holds every batch');
$answer = $receiver->request('GET /metrics');
like($answer->{'content-type'}, qr{^text/plain; version=0\.0\.4}, 'the metrics are in Prometheus\'s format');
is_deeply([ grep { !/^# (HELP|TYPE) \w+ \S|^\w+(\{\w+="[^"]+"\})? [\d.]+$/ } split /\n/, $answer->{body} ], [], 'line by line');

is($receiver->stop, 0, 'SIGTERM ends it');

done_testing;
