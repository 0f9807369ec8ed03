#!/usr/bin/perl
# gputrace load: Chrome trace events.
use strict;
use warnings;
use lib 'test/cli/lib';
use Loading;
use Test::More;

# Each is "PHASE NAME TS [DUR]", on pid 1 and tid 1 unless more members follow in braces.
sub events
{
	return join ",\n", map {
		my ($fields, $more) = /^(.*?)(?: \{(.*)\})?$/;
		my ($phase, $name, $start, $duration) = split ' ', $fields;
		$more = join ',', grep { defined } $more, map { ($more // '') =~ /"$_"/ ? () : qq("$_":1) } qw(pid tid);
		qq({"ph":"$phase","name":"$name","ts":$start,) . (defined $duration ? qq("dur":$duration,) : '') . "$more}";
	} @_;
}

# Threads are loaded in no fixed order, so these rows are in the order of their names.
sub gives
{
	my ($name, $events, $rows) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	sql('DROP TABLE IF EXISTS spans');
	my $warnings = gputrace('load', file('events', '[' . events(@$events) . ']'))->{err};
	is( sql(q{
			SELECT s.operation, s.duration, p.operation FROM spans s
			LEFT JOIN spans p ON (p.trace_id, p.span_id) = (s.trace_id, s.parent_span_id) ORDER BY 1, 2}),
		join("\n", @$rows), $name);
	return $warnings;
}

my $step = events('X step 1500.5 2000.25 {"cat":"cpu","args":{"n":[1]}}');
my $named = events('M process_name 0 {"args":{"name":"trainer"}}');
my $columns = 'service, operation, start_time, duration, is_error, attributes';
my $row = 'trainer|step|1970-01-01 00:00:00.0015+00|2.00025|f|{"n": [1], "cat": "cpu", "pid": 1, "tid": 1}';

loads('an array', "[$step,$named]", $columns, [$row]);
loads('an array that was never closed', "[$step,$named,\n", $columns, [$row]);
loads('an object, in microseconds whatever it says', qq({"displayTimeUnit":"ns","traceEvents":[$named,$step]}),
	$columns, [$row]);
loads("PyTorch's base time", qq({"traceEvents":[$step],"baseTimeNanoseconds":1790000000000000000}), 'start_time',
	['2026-09-21 14:13:20.0015+00']);
like(loads('a process with no name', "[$step]", 'service', [1]), qr/process id as service.*--service/, 'is warned of');
unlike(loads('unless it is given one', "[$step]", 'service', ['cc'], '--service=cc'), qr/process id/, 'by --service');

gives('parents come from nesting on a thread, in whatever order the events are',
	[   'X leaf 2000 1000', 'X second 5000 4000', 'X first 0 5000', 'X root 0 9000', 'X after 9000 1000',
		'X elsewhere 2000 1000 {"tid":"stream 7"}', 'i instant 1', 'C counter 1' ],
	[qw(after|1|NULL elsewhere|1|NULL first|5|root leaf|1|first root|9|NULL second|4|root)]);
is(sql('SELECT count(DISTINCT trace_id), count(DISTINCT span_id) FROM spans'), '3|6', 'each outermost span is a trace');

my $warnings = gives('begins and ends pair up by time',
	[ 'E - 8000', 'B inner 1000', 'B outer -1000', 'E - 4000', 'E - 9000', 'B open 0 {"tid":2}', 'B empty 5000', 'E - 5000' ],
	[qw(empty|0|outer inner|3|outer open|NULL|NULL outer|9|NULL)]);
like($warnings, qr/1 end event with no begin/, 'a surplus end is counted');
like($warnings, qr/1 span with no duration/, 'and so is an open begin');

gives('asynchronous events pair up by id and name, across threads',
	[   'b get 0 {"id":1}', 'b get 1000 {"id":2}', 'e get 2000 {"id":1,"tid":2}', 'e get 6000 {"id":2}',
		'b dns 1000 {"id":2}', 'e dns 2000 {"id":2}', 'X work 0 9000' ],
	[qw(dns|1|get get|2|NULL get|5|NULL work|9|NULL)]);
for my $id ('"id2":{"global":"0x1"}', '"id":"0x1"')
{
	gives("an event with $id may end in another process", [ "b get 0 {$id}", qq(e get 3000 {$id,"pid":2}) ], ['get|3|NULL']);
}
gives('events with a global id nest across processes',
	[ map { s/\{/{"id2":{"global":1},/r } 'b get 0 {"pid":1}', 'b dns 1000 {"pid":2}', 'e dns 2000 {"pid":2}', 'e get 3000 {"pid":3}' ],
	[qw(dns|1|get get|3|NULL)]);
gives('an event with a local id ends only in its own process',
	[ 'b get 0 {"id2":{"local":1}}', 'e get 3000 {"id2":{"local":1},"pid":2}' ], ['get|NULL|NULL']);
gives('and one in a scope only in that scope',
	[ 'b get 0 {"id":1,"scope":"a"}', 'e get 3000 {"id":1,"scope":"b","pid":2}' ], ['get|NULL|NULL']);
gives('processes that use the same plain id at once keep their own events',
	[   'b get 0 {"id":1}', 'b get 1000 {"id":1,"pid":2}', 'b get 2000 {"id":1,"pid":3}',
		'e get 3000 {"id":1,"pid":2}', 'e get 7000 {"id":1}', 'e get 11000 {"id":1,"pid":3}' ],
	[qw(get|2|NULL get|7|NULL get|9|NULL)]);
loads("an end's arguments join its begin's", '[' . events('B a 0 {"args":{"x":1,"y":1}}', 'E a 1 {"args":{"y":2}}') . ']',
	"attributes - 'pid' - 'tid'", ['{"x": 1, "y": 2}']);

is(gputrace('load', '-t', 'runs', map { file("run$_", '[' . events("X a 0 $_") . ']') } 1, 2)->{status}, 0, 'two runs');
is(sql('SELECT count(DISTINCT trace_id) FROM runs'), 2, 'have different trace ids');

my $legacy = events('S get 0 {"id":1}', 'F get 5 {"id":1}');
like(loads('deprecated asynchronous events', "[$step,$legacy]", 'operation', ['step']),
	qr/2 asynchronous events of the deprecated phases/, 'are counted');
refuses('and named if there are no others', "[$legacy]", qr/holds no trace: .* deprecated phases/);
refuses('only events that take no time', "[$named]", qr/holds no trace/);
refuses('cut in the middle of an event', qq([$step,\n{"ph":"X"), qr/line 2, byte \d+: .* cut short/);
refuses('a bad escape', qq([$step,\n{"name":"C:\\code"}]), qr/line 2, byte \d+: invalid JSON: .*near: \{"name":"C:\\code/);

done_testing;
