#!/usr/bin/perl
# gputrace load: what OpenTelemetry's SDKs print. The samples are also the fuzzer's seeds.
use strict;
use warnings;
use lib 'test/cli/lib';
use Encode 'encode';
use Loading;
use Test::More;

my %printed = map { $_ => read_file("$checkout/test/fuzz/seeds/console/$_.log") } qw(python go java);
my $columns = q{ltrim(trace_id, '0'), ltrim(span_id, '0'), ltrim(parent_span_id, '0'), service, operation, kind, start_time,
	duration, is_error, attributes};
my %rows = (
	python => [
		'abcd|2|1|café|pay }" {|client|2026-09-21 14:13:20.0005+00|1.5|t|{"text": "NaN", "ratios": ["NaN", "-Infinity", -1.5], '
		  . '"service.name": "café", "exception.type": "ValueError", "exception.message": "no money", "otel.status_description": "declined"}',
		'abcd|1|NULL|early|order|server|2026-09-21 14:13:20+00|1000|f|{"service.name": "early"}' ],

	# 577,550 - 573,754 is 3,796 ns.
	go => [
		'abcd|2|1|shop|GET /<cart>|client|2026-09-21 14:13:20.000573+00|0.003796|t|{"l": ["a"], "m": {"s": [true, 0.5]}, "n": 3, '
		  . '"service.name": "shop", "exception.type": "*errors.errorString", "exception.message": "no money", "otel.status_description": "declined"}',
		'abcd|1|NULL|unknown_service|order|server|NULL|NULL|f|{}' ],
	java => [
		'abcd|2|1|shop|pay|client|2026-09-21 14:13:20+00|2.5|t|{"n": 3, "service.name": "shop"}',
		'abcd|1|NULL|bank|order|server|2026-09-21 14:13:20+00|1000|f|{"service.name": "bank"}' ]);
my %warnings = (
	python => qr/1 JSON record of no known.*2 lines of other output/s,
	go => qr/1 log or metric record.*1 line of other output/s,
	java => qr/1 log or metric record.*2 lines of other output/s);

for my $sdk (sort keys %printed)
{
	like(loads($sdk, $printed{$sdk}, $columns, $rows{$sdk}), $warnings{$sdk}, "$sdk: what was skipped is counted");
	loads("$sdk, as PowerShell saves it", encode('UTF-16', $printed{$sdk} =~ s/\n/\r\n/gr), $columns, $rows{$sdk});
	loads("$sdk, after a long start", "2026-09-21 starting\n" x 10_000 . $printed{$sdk}, $columns, $rows{$sdk});
	loads("$sdk, without attributes", $printed{$sdk}, $columns, [ map { s/\|\{.*\}$/|NULL/r } @{ $rows{$sdk} } ], '--no-attributes');
	loads("$sdk, over many chunks", $printed{$sdk} x 1000, 'DISTINCT ON (ctid) 1', [ (1) x 2000 ]);
}

my $bare = join '', $printed{java} =~ /(\{"resource.*\n)/g;
unlike(loads('Java\'s lines with no prefix', $bare, $columns, $rows{java}), qr/other output/, 'have no other output');
loads('or in an array', '[' . join(',', split /\n/, $bare) . ']', $columns, $rows{java});
loads('or behind a time in brackets', $bare =~ s/^/[2026-09-21 14:13:25] /mgr, $columns, $rows{java});
loads('or as whole requests in a log', $bare =~ s/^(.+)/INFO: {"resourceSpans":[$1]}/mgr, $columns, $rows{java});
loads('Go\'s spans with their keys sorted', through('jq -S .', $printed{go} =~ s/.*\n//r), $columns, $rows{go});

sql('TRUNCATE spans; ALTER TABLE spans ADD sample_weight real');
gputrace('load', map { file($_, $printed{$_}) } qw(python go));
is(sql('SELECT service, sample_weight FROM spans WHERE sample_weight > 0 ORDER BY 2'), "shop|2\ncafé|4", 'the trace state gives a weight');

loads('a table with such a record in a cell is still a table', qq{operation\tduration_ms\tbody\npay\t2\t$bare} =~ s/\n\{.*//sr,
	'operation, duration', ['pay|2']);
refuses('a time that is none', $printed{python} =~ s/2026-09-21T14:13:21.000000Z/noon/r, qr/input: line 41, .*time is "noon"/);
refuses('a program that was stopped in a record', substr($printed{go}, 0, -30), qr/cut short/);
refuses('only metrics', $printed{java} =~ s/^.*Spans":.*\n//mgr, qr/only log or metric records/);

done_testing;
