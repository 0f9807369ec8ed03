#!/usr/bin/perl
# gputrace load: OTLP, in JSON and in protobuf.
use strict;
use warnings;
use lib 'test/cli/lib';
use Protobuf;
use Loading;
use Test::More;

my $all = 'trace_id, span_id, parent_span_id, service, operation, kind, start_time, duration, is_error';
my $resource = '"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]}';
my $times = '"startTimeUnixNano":"1790000000000000000","endTimeUnixNano":"1790000000002000000"';

sub spans { return '[' . join(',', map { "{$_}" } @_) . ']' }
sub request { return qq({"resourceSpans":[{$resource,"scopeSpans":[{"spans":) . spans(@_) . '}]}]}' }

# Subtracted as doubles, these times would give 1.500160 or 1.499904 ms.
is( loads('every column', request(
		'"traceId":"5B8EFFF798038103D269B633813FC60C","spanId":"EEE19B7EC3C1B174","parentSpanId":"b7","name":"pay",'
		  . '"kind":3,"startTimeUnixNano":"1790000000123456789","endTimeUnixNano":1790000000124956790,'
		  . '"status":{"code":2}'),
		"$all, attributes, label",
		[   '5b8efff798038103d269b633813fc60c|eee19b7ec3c1b174|00000000000000b7|shop|pay|client|'
			  . '2026-09-21 14:13:20.123456+00|1.500001|t|{"service.name": "shop"}|NULL' ]),
	'', 'a clean file gets no warning');

my $pay = request(qq("name":"pay",$times));
my $list = spans(qq("name":"pay",$times));
my %wrapped = (
	'an array' => "[$pay]",
	"Jaeger's result" => qq({"result":$pay}),
	"Tempo's trace" => qq({"trace":$pay,"metrics":{}}),
	"Tempo's batches" => qq({"batches":[{$resource,"instrumentationLibrarySpans":[{"spans":$list}]}]}),
	'the resource last' => qq({"resourceSpans":[{"scopeSpans":[{"spans":$list}],$resource}]}),
	'snake_case keys' => $pay =~ s/([A-Z])/_\l$1/gr);
loads($_, $wrapped{$_}, 'service, operation, duration', ['shop|pay|2']) for sort keys %wrapped;

like(
	loads('lines, among logs and metrics',
		join("\r\n", $pay, '', '{"resourceLogs":[{}]}', '{"resourceMetrics":[]}', request(qq("name":"ship",$times))),
		'operation', [qw(pay ship)]),
	qr/warning: 2 log or metric records skipped/, 'which are counted');
like(
	loads('one resource does not lend its service to the next',
		qq({"resourceSpans":[{$resource,"scopeSpans":[{"spans":$list}]},{"scopeSpans":[{"spans":$list}]}]}),
		'service, attributes', [ 'shop|{"service.name": "shop"}', 'unknown_service|{}' ]),
	qr/1 span with no service/, 'which is warned of');

loads('ids in base64, of zeros, empty, and short hex that could pass for base64',
	request('"traceId":"AAECAwQFBgcICQoLDA0ODw==","spanId":"/+7dzLuqmYg=","parentSpanId":""',
		'"traceId":"00000000000000000000000000000000","spanId":"abcdef12345","parentSpanId":"AAAAAAAAAAA="'),
	'trace_id, span_id, parent_span_id',
	[ '000102030405060708090a0b0c0d0e0f|ffeeddccbbaa9988|NULL', 'NULL|00000abcdef12345|NULL' ]);
loads('enums by name',
	request('"kind":"SPAN_KIND_CONSUMER","status":{"code":"STATUS_CODE_ERROR"}', '"kind":0,"status":{"code":"Error"}',
		'"kind":1,"status":{"code":1},"events":[{"name":"exception"}]'),
	'kind, is_error', [qw(consumer|t NULL|t internal|f)]);

my $warnings = loads('times that give no duration',
	request('"startTimeUnixNano":"1790000000000000000"', '"startTimeUnixNano":0,"endTimeUnixNano":5',
		'"startTimeUnixNano":"1790000000000000009","endTimeUnixNano":"1790000000000000001"',
		'"startTimeUnixNano":1000,"endTimeUnixNano":"18446744073709551615"'),
	'start_time::date, duration', [qw(2026-09-21|NULL NULL|NULL 2026-09-21|NULL 1970-01-01|NULL)]);
like($warnings, $_, "warns: $_")
  for qr/2 spans with no duration/, qr/2 spans with a negative or impossibly long/, qr/1 span with a start in 1970/;

# The end is 2^32 - 1 in the low half, and the start one less.
loads('times in two signed halves',
	request('"startTimeUnixNano":{"low":-2,"high":416766852},"endTimeUnixNano":{"low":-1,"high":416766852}'),
	'duration', ['1e-06']);
like(
	loads('NUL and lone surrogates', request('"name":"a\u0000b\ud800c\ud83d\ude00\\\\ud800"'), 'operation',
		['a�b�c😀\ud800']),
	qr/1 text with NUL or invalid UTF-8/, 'are warned of');

my $attributes = request(qq($times,"attributes":) . spans(
	'"key":"service.name","value":{"stringValue":"its \"own\""}', '"key":"int","value":{"intValue":"9007199254740993"}',
	'"key":"real","value":{"doubleValue":1.5}', '"key":"nan","value":{"doubleValue":"NaN"}', '"key":"no","value":{}',
	'"key":"nested","value":{"arrayValue":{"values":[{"kvlistValue":{"values":[{"key":"b","value":{"boolValue":true}}]}}]}}'));
loads("attributes keep their types, and the span's win", $attributes, 'service, attributes',
	[   'shop|{"no": null, "int": 9007199254740993, "nan": "NaN", "real": 1.5, "nested": [{"b": true}], '
		  . '"service.name": "its \"own\""}' ]);
loads('--no-attributes', $attributes, 'service, attributes', ['shop|NULL'], '--no-attributes');
loads('--service', $attributes, 'service', ['other'], '--service', 'other');

# Version 1.5 takes 3 ms where 1.4 took 2.
sql('DROP TABLE spans; CREATE EXTENSION gputrace');
gputrace('load', '-', \join "\n", map {
	my ($version, $milliseconds) = @$_;
	$pay =~ s/"attributes":\[/$&\{"key":"service.version","value":{"stringValue":"$version"}},/r =~ s/2000000"/${milliseconds}000000"/r;
} [ '1.4', 2 ], [ '1.5', 3 ]);
my ($example) = read_file("$checkout/docs/loading.md") =~ /^```sql\n(.*?);\n```/ms;
is(sql("SELECT service, operation, duration_ratio, is_regression FROM ($example) compared"),
	'shop|pay|1.5|t', 'the comparison by attribute in docs/loading.md');

refuses('a time that is no number', "$pay\n" . request('"startTimeUnixNano":"noon"'),
	qr/input: line 2, byte \d+: "startTimeUnixNano" is "noon", not a number/);
refuses('a span that is no object', '{"resourceSpans":[{"scopeSpans":[{"spans":[7]}]}]}', qr/expected a span, found "7"/);
refuses('a request with no spans', '{"resourceSpans":[]}', qr/holds no trace: it has no spans/);
refuses('logs alone', '{"resourceLogs":[]}', qr/holds no trace: it has only log or metric records/);
refuses("Tempo's search result", '{"traces":[{"traceID":"a","rootServiceName":"shop"}]}', qr/Tempo search result/);

my $failed = pb_span(2, 'pay', 1_500_001, pb_bytes(4, pack 'Q>', 0xb7), pb_varint(6, 3), pb_bytes(15, pb_varint(3, 2)),
	pb_pair(9, 'n', pb_varint(3, -7)), pb_pair(9, 'on', pb_varint(2, 1)), pb_pair(9, 'raw', pb_bytes(7, "\0\1")),
	pb_pair(9, 'list', pb_bytes(5, pb_bytes(1, pb_bytes(6, pb_pair(1, 'x', pb_fixed64(4, 0x3ff8 << 48)))))),
	pb_varint(99, 1));
loads('protobuf: every column', pb_request('shop', [$failed]), "$all, attributes",
	[   '00000000000000000000000000000abc|0000000000000002|00000000000000b7|shop|pay|client|2026-09-21 14:13:20+00|'
		  . '1.500001|t|{"n": -7, "on": true, "raw": "AAE=", "list": [{"x": 1.5}], "service.name": "shop"}' ]);

my @requests = (pb_request('shop', [ pb_span(1, 'pay', 2e6) ]),
	pb_request('old', [ pb_span(2, 'ship', 3e6) ], scope_field => 1000, resource_last => 1));
my $logs = pb_request('shop', [ pb_fixed64(1, 1) . pb_bytes(5, pb_bytes(1, 'hello')) ]);
my %framed = (
	'end to end' => join('', @requests),
	'with lengths' => pb_prefixed($requests[0], $logs, $requests[1]),
	'with lengths and zstd' => pb_prefixed(map { through('zstd', $_) } @requests));
loads("protobuf: $_", $framed{$_}, 'service, operation, duration', [qw(shop|pay|2 old|ship|3)]) for sort keys %framed;

# After the newline that starts every request, a length of 123 reads as "{".
my ($braced) = grep { /^\n\{/ } map { pb_request('shop', [ pb_span(1, 'x' x $_, 2e6) ]) } 1 .. 60;
loads('protobuf: one that starts like JSON', $braced, 'service, duration', ['shop|2']);

my $offset = length $requests[0];
refuses('protobuf: cut short', substr($framed{'end to end'}, 0, -1), qr/input: byte $offset: .* cut short/);
refuses('protobuf: cut short after a length', substr($framed{'with lengths'}, 0, -1), qr/input: byte \d+: .* cut short/);
refuses('protobuf: a wrong length', pb_request('shop', ["\x2a\x7fpay"]), qr/byte \d+: .* runs past the end/);
refuses('protobuf: logs alone', $logs, qr/only log or metric records/);

done_testing;
