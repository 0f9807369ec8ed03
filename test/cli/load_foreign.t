#!/usr/bin/perl
# gputrace load: formats that it does not read are refused by name, and the jq commands that it suggests work.
use strict;
use warnings;
use lib 'test/cli/lib';
use IPC::Run 'run';
use Loading;
use Test::More;

# Each holds one span, 2 under 1, that starts at 1790000000 s and takes 2.5 ms.
my $times = '"2026-09-21T14:13:20Z"';
my $end = '"2026-09-21T14:13:20.002500Z"';
my $document = '{"traceID":"12","spanID":"2","operationName":"GET /a, b","references":[{"refType":"CHILD_OF","traceID":"12","spanID":"1"}],'
  . '"startTime":1790000000000000,"startTimeMillis":1790000000000,"duration":2500,'
  . '"tags":[{"key":"error","type":"bool","value":"true"}],"process":{"serviceName":"shop","tags":[]}}';
my $cloud_trace = '{"projectId":"p","traceId":"12","spans":[{"spanId":"2","kind":"RPC_SERVER","name":"GET /a, b",'
  . qq("startTime":$times,"endTime":$end,"parentSpanId":"1","labels":{"/http/method":"GET"}}]});

for (
	[ "Datadog's JSON, as a tracer", 'shop|t', '[[{"trace_id":12,"span_id":2,"parent_id":1,"name":"web.request","resource":"GET /a, b",'
		  . '"service":"shop","start":1790000000000000000,"duration":2500000,"error":1,"meta":{"env":"prod"}}]]' ],
	[ "Datadog's JSON of a trace", 'shop|t', '{"trace":{"root_id":"1","spans":{"2":{"trace_id":"12","span_id":"2","parent_id":"1",'
		  . '"resource":"GET /a, b","service":"shop","start":1790000000.0,"duration":0.0025,"status":"error"}}}}' ],
	[ "Datadog's JSON from a search", 'shop|f', '{"data":[{"id":"AA","type":"spans","attributes":{"trace_id":"12","span_id":"2",'
		  . qq("parent_id":"1","resource_name":"GET /a, b","service":"shop","start_timestamp":$times,"end_timestamp":$end}}]}) ],
	[ "Jaeger's Elasticsearch", 'shop|t', qq({"took":3,"hits":{"hits":[{"_index":"jaeger-span-2026-09-21","_source":$document}]}}) ],
	[ "Jaeger's Elasticsearch", 'shop|t', $document =~ s/":/" : /gr ],
	[ 'Google Cloud Trace', 'unknown_service|f', $cloud_trace ],
	[ 'Google Cloud Trace', 'unknown_service|f', qq({"traces":[$cloud_trace]}) ],
	[ 'Google Cloud Trace', 'unknown_service|f', '{"spans":[{"name":"projects/p/traces/12/spans/2","spanId":"2","parentSpanId":"1",'
		  . qq("displayName":{"value":"GET /a, b"},"startTime":$times,"endTime":$end}]}) ])
{
	my ($name, $rest, $content) = @$_;
	sql('DROP TABLE IF EXISTS spans');
	my $result = gputrace('load', file('FILE', $content));
	my ($command) = $result->{err} =~ /Convert it: (.*)/;
	like("$result->{status} $result->{err}", qr/^2 .*FILE: holds no trace: it .*\Q$name/, "$name is named") or next;
	run [ 'sh', '-c', $command ], '>&', \my $said;
	is( $? ? $said : sql(q{SELECT ltrim(trace_id, '0'), ltrim(span_id, '0'), ltrim(parent_span_id, '0'), operation, start_time,
			duration, service, is_error FROM spans}),
		"12|2|1|GET /a, b|2026-09-21 14:13:20+00|2.5|$rest", 'and its command converts it');
}

refuses($_->[0], $_->[1], qr/input: holds no trace: .*$_->[0]/s) for (
	[ 'Parquet.*pyarrow.parquet', "PAR1\x15\x04" ],
	[ 'Arrow or Feather.*pyarrow.feather', "ARROW1\0\0\xFF\xFF\xFF\xFF" ],
	[ 'Arrow stream.*pyarrow.ipc', "\xFF\xFF\xFF\xFF\x78\0\0\0\x10\0\0\0" ],
	[ 'JavaScript.*gputrace receive', "{\n  resource: {},\n  traceId: 'ab',\n  duration: 12.5,\n}\n" ],
	[ 'Java.s console.*logging-otlp', "INFO io.opentelemetry.exporter.logging.LoggingSpanExporter - 'pay' : ab 2 CLIENT [tracer: t:]\n" ],
	[ 'NET', "Activity.TraceId:            ab\nActivity.SpanId:             2\n" ],
	[ 'debug exporter', "2026-09-21T14:13:20.000Z\tinfo\tResourceSpans #0\nResource SchemaURL: \n" ],
	[ 'no-log-prefix', read_file("$checkout/test/fuzz/seeds/console/python.log") =~ s/^\{"name.*//mr =~ s/^/app-1  | /mgr ]);

loads('the words alone refuse nothing', zipkin(1) =~ s/"name"/"tags":{"span_id":"","resource":"","start":""},"name"/r, 'operation', ['op 1']);
refuses('nor do they hide a table\'s own fault', qq{"span_id","resource","start","operation","duration"\n1,a,2026-09-21,pay,2\n},
	qr/--duration-unit/);

done_testing;
