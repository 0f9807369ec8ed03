#!/usr/bin/perl
# gputrace load: CSV, as people save it.
use strict;
use warnings;
use lib 'test/cli/lib';
use Encode qw(decode encode);
use Loading;
use Test::More;

my $clean = <<'END';
trace_id,span_id,parent_span_id,service,operation,kind,start_time,duration_ms,is_error,city
ABC,2,,café,pay,server,2026-03-14 09:26:53Z,1250.5,false,Zürich
abc,3,2,db,get rows,client,2026-03-02 17:01:02Z,0.75,true,
END
my $all = "ltrim(trace_id, '0'), ltrim(span_id, '0'), ltrim(parent_span_id, '0'), service, operation, kind, start_time,
	duration, is_error, attributes";
my @rows = ('abc|2|NULL|café|pay|server|2026-03-14 09:26:53+00|1250.5|f|{"city": "Zürich"}',
	'abc|3|2|db|get rows|client|2026-03-02 17:01:02+00|0.75|t|{}');
is(loads('the clean file', $clean, $all, \@rows), '', 'gets no warning');

sub encoded { return encode($_[0], decode('UTF-8', $clean)) }

my %saved = (
	'tabs' => $clean =~ tr/,/\t/r,
	'bars' => $clean =~ tr/,/|/r,
	'semicolons and decimal commas' => $clean =~ tr/,./;,/r,
	"Excel's sep= line" => "sep=;\n" . $clean =~ tr/,/;/r,
	'CRLF' => $clean =~ s/\n/\r\n/gr,
	'CR' => $clean =~ tr/\n/\r/r,
	'no last line end' => $clean =~ s/\n\z//r,
	'a byte-order mark' => "\xEF\xBB\xBF$clean",
	(map { $_ => encoded($_) } qw(UTF-16 UTF-16LE UTF-32 cp1252)),
	'quotes everywhere' => $clean =~ s/([^,\n]+)/"$1"/gr,
	'spaces after commas' => $clean =~ s/,/, /gr,
	'a comma after each row' => $clean =~ s/\n/,\n/gr,
	'blank rows' => $clean =~ s/\n/\n\n,,,,,,,,,\n/gr,
	'a title' => "Slow requests, by duration\nExported on Monday\n\n$clean",
	'other spellings of the names' => $clean =~
	  s/.*/Trace ID,spanId,PARENT_ID,Service Name,Name,Kind,Timestamp,Latency (ms),Error,city/r,
	'the header again' => $clean =~ s/(.*\n)(.*\n)/$1$2$1/r,
	'a row of units' => $clean =~ s/_ms(.*\n)/$1,,,,,,,(ms),,\n/r,
	'a total' => "${clean}Total,,,,,,,1251.25,,\n",
	"ClickHouse's row of types" => $clean =~ s/\n/\n@{[ 'String,' x 7 ]}UInt64,Bool,String\n/r,
	"psql's aligned table" => $clean =~ s/,/ | /gr =~ s/\n/\n-----+-----\n/r . "(2 rows)\n",
	'a Markdown table' => $clean =~ s/\n/\n@{[ ':--,' x 9 ]}--:\n/r =~ s/^|,|$(?<!\n)/|/mgr,
	"psql's footer" => "$clean(2 rows)\n");
loads($_, $saved{$_}, $all, \@rows) for sort keys %saved;
loads('--encoding', encoded('MacRoman'), $all, \@rows, '--encoding=macintosh');
like(loads('an encoding that had to be assumed', "name,dur_ms\n\xE9,1", 'operation', ['é']), qr/read as Windows-1252/,
	'is warned of');
like(
	loads('a stray byte changes nothing else in its row or its value',
		"service,name,dur_ms,note\ncafé,größe,1,Zürich \xC3\ncafé,größe \x81,2,",
		"service, operation, attributes ->> 'note'", [ 'café|größe|Zürich Ã', "café|größe \xEF\xBF\xBD|NULL" ]),
	qr/2 rows with bytes that are not UTF-8/, 'and is warned of');
loads('a micro sign in Windows-1252', "name,Duration (\xB5s)\na,1500", 'duration', [1.5]);
loads('quoted values', qq(name,dur_ms\n"a, ""b""\nc",1\n5" nail,2), 'operation', [ qq(a, "b"\nc), '5" nail' ]);

sub starts { return join "\n", 'name,dur_ms,start', map { qq(a,1,"$_") } @_ }

my @spellings = (
	'2026-03-14T21:26:53Z', '2026-03-14 23:26:53+02', '2026-03-14T15:56:53-0530', '2026/03/14 21:26:53',
	'2026-03-14 22:26:53 +0100 CET', '20260314T212653Z', '14.03.2026 21:26:53', '3/14/2026 9:26:53 PM',
	'14-Mar-26 21:26:53', 'March 14th, 2026 at 9:26:53 pm', 'Sat Mar 14 21:26:53 UTC 2026', 'Sat, 14 Mar 2026 21:26:53 GMT',
	'1773523613', '1773523613000', '1773523613000000', '1773523613000000000');
loads("a time: $_", starts($_), 'start_time', ['2026-03-14 21:26:53+00']) for @spellings;
like(
	loads('fractions, midnight, noon, and no seconds',
		starts('2026-03-14 09:26:53.123456789', '2026-03-14 09:26:53,5', '2026-03-14 12:01:02 AM', '2026-03-14 12:01 PM'),
		'start_time::time', [qw(09:26:53.123456 09:26:53.5 00:01:02 12:01:00)]),
	qr/4 spans with no time zone, read as UTC/, 'a missing zone is warned of');
loads('a later row settles the order', starts('01/02/2026', '13/02/2026'), 'start_time::date', [qw(2026-02-01 2026-02-13)]);
loads('--date-order', starts('01/02/2026'), 'start_time::date', ['2026-01-02'], '--date-order=mdy');
loads('--time-unit', starts('46095.75'), 'start_time', ['2026-03-14 18:00:00+00'], '--time-unit=serial');
refuses('an ambiguous date', starts('01/02/2026'), qr/line 2: "01\/02\/2026" .* ambiguous.*--date-order/s);
refuses('two orders', starts('13/02/2026', '02/13/2026'), qr/line 3: .* different order/);
refuses('a time in no known unit', starts('46095.75'), qr/line 2: .* unknown unit.*--time-unit/s);
refuses("no time: $_", starts($_), qr/line 2: "\Q$_\E" in column "start" is not a date/)
  for '2026-02-30', '26:53.1', '2026-03-14 09:26:53 EST';

sub durations { return join "\n", "name\t$_[0]", map { "a\t$_" } @_[ 1 .. $#_ ] }

loads("a unit in the header: $_->[0]", durations($_->[0], 1500), 'duration', [ $_->[1] ])
  for [ 'duration_ns', 0.0015 ], [ 'Duration (µs)', 1.5 ], [ 'durationInSeconds', 1500000 ];
loads('units in the values', durations('duration', '2 s', '3ms', '01:02:03.5', '1 250 us', '1e3ns'), 'duration',
	[qw(2000 3 3723500 1.25 0.001)]);
loads('durations in parts, as Go, Grafana, pandas, Python and PostgreSQL write them',
	durations('duration', '1m30.5s', '1h2m3s4ms', '1.5 mins', '0 days 00:00:00.012000', '1 day, 0:00:01', '2 days', '1e99 s'),
	'duration', [qw(90500 3723004 90000 12 86401000 172800000 NULL)]);
refuses("no duration: $_", durations('dur_ms', $_), qr/line 2: "\Q$_\E" in column "dur_ms" is not a number/)
  for '1m30', '01:30', '2 weeks', 'min', '1 day 02:00';
refuses('an ambiguous part', durations('duration', '1,234 min'), qr/ambiguous.*--decimal-mark/s);
loads("JMeter's latency is not its duration", "name,Latency,elapsed\na,100,120", 'duration', [120], '--duration-unit=ms');
loads('--duration-unit', durations('duration', 1500), 'duration', [1.5], '--duration-unit=us');
loads('missing values', durations('dur_ms', qw(n/a NaN -1), '#DIV/0!'), 'duration', [ ('NULL') x 4 ]);
loads('a later row settles the mark', durations('dur_ms', '1,234', '0,5'), 'duration', [ 1.234, 0.5 ]);
loads('--decimal-mark', durations('dur_ms', '1,234'), 'duration', [1234], '--decimal-mark=point');
refuses('a duration in no known unit', durations($_, 15), qr/line 2: .* unknown unit.*--duration-unit/s)
  for qw(duration durations);
refuses('an ambiguous number', durations('dur_ms', '1,234'), qr/line 2: "1,234" .* ambiguous.*--decimal-mark/s);
refuses('a point among semicolons', "name;dur_ms\na;1.234", qr/ambiguous.*--decimal-mark/s);
refuses('two marks', durations('dur_ms', '0.5', '0,5'), qr/line 3: .* different decimal mark/);
refuses('no number', durations('dur_ms', 'about 5'), qr/line 2: "about 5" in column "dur_ms" is not a number/);

my $ends = "name,start,end,duration\na,2026-03-14T09:26:53.25Z,2026-03-14T09:27:04.5Z";
unlike(loads('a start and an end', "$ends,11250000", 'duration', [11250]), qr/duration/, 'need no unit');
like(loads('and win over a column', "$ends,7", 'duration', [11250]), qr/not end minus start/, 'with a warning');
loads("ClickHouse's names mean nanoseconds, and its maps are attributes",
	qq(Timestamp,TraceId,SpanId,SpanName,ServiceName,Duration,StatusCode,SpanAttributes,ResourceAttributes\n)
	  . q(2026-03-14 09:26:53,a,1,pay,shop,2500000,Error,"{'a':'it\'s'}","{""b"":1}"),
	'duration, is_error, attributes', [q(2.5|t|{"a": "it's", "b": 1})]);

my $trace = 'a' x 32;
for my $header ('id,name,success,duration,operation_Name,operation_Id,operation_ParentId,cloud_RoleName',
	'Id,Name,Success,DurationMs,OperationName,OperationId,ParentId,AppRoleName')
{
	my $warnings = loads("Application Insights: $header",
		"$header\nb1,GET /,True,5,GET /,$trace,$trace,web\nb2,SELECT,False,3,GET /,$trace,b1,db",
		"trace_id, ltrim(span_id, '0'), ltrim(parent_span_id, '0'), service, operation, is_error",
		[ "$trace|b1|NULL|web|GET /|f", "$trace|b2|b1|db|SELECT|t" ], '--duration-unit=ms');
	unlike($warnings, qr/column/, 'lacks no column');
}
loads("OpenAPI's operationId is no trace id", "name,dur_ms,operationId\na,1,getCart", 'trace_id', ['NULL']);
like(loads('two columns that may be the operation', "operation_name,name,dur_ms\na,b,1", 'operation', ['a']),
	qr/1 file with a name column that was not taken.*--column operation=/, 'are warned of');
for my $id (qw(trace_id span_id parent_span_id))
{
	my $content = "trace_id,span_id,parent_span_id,name,dur_ms,error\n1,2,3,a,1,0" =~ s/\b$id/other/r;
	like(loads("an unknown header for $id", $content, $id, ['NULL']), qr/1 file with ids but no .*--column $id=HEADER/,
		'is warned of');
	unlike(loads("no $id on purpose", $content, $id, ['NULL'], "--column=$id="), qr/with ids/, 'is not');
}
unlike(loads('no ids at all', "name,dur_ms\na,1", 'span_id', ['NULL']), qr/with ids/, 'need no warning');

sub flags { return join "\n", "name,dur_ms,$_[0]", map { "a,1,$_" } @_[ 1 .. $#_ ] }

loads('errors', flags('error', qw(TRUE yes 1 f No 0), ''), 'is_error', [qw(t t t f f f f)]);
loads('successes', flags('success', qw(true false)), 'is_error', [qw(f t)]);
like(loads('statuses', flags('status', qw(ERROR 2 STATUS_CODE_ERROR OK 0 500)), 'is_error', [qw(t t t f f f)]),
	qr/1 span with a status other than/, 'an HTTP code is warned of');
like(loads('no error column', flags('city', 'Oslo'), 'is_error', ['f']), qr/no error column/, 'is warned of');
refuses('no flag', flags('error', 'maybe'), qr/line 2: "maybe" .* neither true nor false/);

my $own = "Page,name,Took (s),error\n/cart,Ada,2,maybe";
loads('--column', $own, 'operation, duration, attributes', ['/cart|2000|{"name": "Ada", "error": "maybe"}'],
	map { "--column=$_" } 'operation=page', 'duration=Took (s)', 'is_error=');
refuses('an unknown header', $own, qr/line 1: .* no column for the duration.* Page, name, Took \(s\), error.*--column/s);
refuses('--column for a header that is not there', $own, qr/no column "Wait"/, '--column=duration=Wait');
refuses('a short row', "${clean}abc,4", qr/line 4: the row has 2 values, but the header has 10/);
refuses('a long row', "name,dur_ms\n\"a\nb\",1\nc,1,5", qr/line 4: the row has 3 values.*needs quotes/s);
refuses('an open quote', qq(name,dur_ms\n"a,1\nb,2\n), qr/line 2: a quote is never closed/);
refuses('a header alone', "name,dur_ms\n", qr/holds no trace: it has a header and no rows/);

done_testing;
