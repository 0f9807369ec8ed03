#!/usr/bin/perl
# gputrace load: Jaeger's and Zipkin's JSON.
use strict;
use warnings;
use lib 'test/cli/lib';
use Loading;
use Test::More;

my $all = 'trace_id, span_id, parent_span_id, service, operation, kind, start_time, duration, is_error, attributes';

sub trace
{
	my ($service, @spans) = @_;
	return '{"traceID":"abc","spans":[' . join(',', map { qq({"traceID":"abc","spanID":"2","processID":"p1",$_}) } @spans)
	  . qq(],"processes":{"p1":{"serviceName":"$service","tags":[{"key":"pod","type":"string","value":"a"}]}}});
}

sub reference { return qq({"refType":"$_[0]","traceID":"$_[1]","spanID":"$_[2]"}) }

my $pay = trace('shop', '"operationName":"pay","startTime":1790000000000001,"duration":2500,"references":['
	  . reference('CHILD_OF', 'abc', 'B7') . '],"tags":[{"key":"span.kind","value":"server"},{"key":"n","value":7}]');
my $row = '00000000000000000000000000000abc|0000000000000002|00000000000000b7|shop|pay|server|'
  . '2026-09-21 14:13:20.000001+00|2.5|f|{"n": 7, "pod": "a", "span.kind": "server"}';
loads("Jaeger: the query API's answer", qq({"data":[$pay],"total":0,"errors":null}), $all, [$row]);
loads('Jaeger: data as one object', qq({"data":$pay}), $all, [$row]);
loads('Jaeger: a bare trace', $pay, $all, [$row]);
loads('Jaeger: each trace has its own processes, and a span may too',
	'{"data":[' . trace('shop', '"duration":1000') . ',' . trace('bank', '"duration":2000') . ','
	  . trace('unused', '"duration":3000,"process":{"serviceName":"inline"}') . ']}',
	'service, duration', [qw(shop|1 bank|2 inline|3)]);
loads('Jaeger: error tags',
	trace('shop', map { qq("tags":[{"key":$_}]) } '"error","value":true', '"error","value":"true"',
		'"otel.status_code","value":"ERROR"', '"error","value":false', '"error","value":"false"',
		'"http.status_code","value":500'),
	'is_error', [qw(t t t f f f)]);
loads('Jaeger: the parent is within the trace, and an embedded copy of it is no span',
	trace('shop', map { qq("references":[$_]) } reference('FOLLOWS_FROM', 'abc', 3) . ',' . reference('CHILD_OF', '0abc', 4),
		reference('FOLLOWS_FROM', 'abc', 5), reference('CHILD_OF', 'def', 6),
		'{"refType":"CHILD_OF","spanID":"7","span":{"spanID":"7","operationName":"copy","duration":1}}'),
	"ltrim(parent_span_id, '0')", [qw(4 5 NULL 7)]);

my $errors = '"errors":[{"code":404,"msg":"trace not found"}]';
refuses('Jaeger: nothing found', qq({"data":null,$errors}), qr/holds no trace: Jaeger answered with an error/);
like(loads('Jaeger: some found', qq({"data":[$pay],$errors}), 'operation', ['pay']), qr/1 error in Jaeger's answer/,
	'with a warning');

my $span = '{"traceId":"ABC","id":"2","parentId":"b7","name":"pay","kind":"CLIENT","timestamp":1790000000000001,'
  . '"duration":2500.5,"localEndpoint":{"serviceName":"shop"},"remoteEndpoint":{"serviceName":"bank"},"tags":{"a":"b"}}';
$row = '00000000000000000000000000000abc|0000000000000002|00000000000000b7|shop|pay|client|'
  . '2026-09-21 14:13:20.000001+00|2.5005|f|{"a": "b"}';
loads('Zipkin: a list', "[$span]", $all, [$row]);
like(loads('Zipkin: a list of lists', "[[$span],[$span]]", $all, [ $row, $row ]),
	qr/1 exact repeat of another span/, 'an exact repeat is kept, with a warning');

sub zipkin_spans { return '[' . join(',', map { qq({"traceId":"a","id":"1",$_}) } @_) . ']' }

unlike(
	loads('Zipkin: both halves of a shared span', zipkin_spans('"duration":3000', '"duration":2000,"shared":true'),
		'span_id, duration', [qw(0000000000000001|3 0000000000000001|2)]),
	qr/repeat/, 'which are no repeats');
loads('Zipkin: 0 is unknown', zipkin_spans('"timestamp":0,"duration":0'), 'start_time, duration', ['NULL|NULL']);
loads('Zipkin: error tags',
	zipkin_spans(map { qq("tags":{$_}) } '"error":""', '"error":"500"', '"otel.status_code":"ERROR"', '"error":"false"',
		'"http.status_code":"500"'),
	'is_error', [qw(t t t f f)]);
like(loads('Zipkin: ids that are not hex', '[{"traceId":"Trace-1","id":"1"}]', 'trace_id', ['Trace-1']),
	qr/1 id not in hexadecimal/, 'are warned of');
refuses('Zipkin: v1', zipkin_spans('"binaryAnnotations":[]'), qr/Zipkin v1/);

done_testing;
