#!/usr/bin/perl
# gputrace trace, as text and as Jaeger's JSON. page.t has its HTML.
use strict;
use warnings;
use lib 'test/reports';
use JSON::PP 'decode_json';
use Reports;
use Test::More;

$ENV{PGTZ} = 'UTC';
sql(read_file("$checkout/test/reports/waterfalls.sql"));
sql("SELECT add('hostile', '1', NULL, \$n\$$hostile_name\$n\$, \$n\$$hostile_name\$n\$, 0, 1,
	attributes => jsonb_build_object(\$n\$$hostile_name\$n\$, \$n\$$hostile_name\$n\$))");

# The part of each line after its bar.
sub names { return [ gputrace('trace', 'waterfalls', @_)->{out} =~ /^.{21,32} \|.{30}\| (.*)$/mg ] }

# A cell is 10 ms. "price" runs beside "stock", and ends before it. The query usually takes 20 ms, and the rest as here.
is(gputrace(qw(trace waterfalls order --baseline usual))->{out}, <<'END', 'a waterfall');
Trace order: 5 spans in 300 ms, 1 failed, from 2024-05-06 00:00:00.000 UTC

  Duration   Own time      Usual  0                       300 ms
    300 ms      50 ms      50 ms |##############################|   shop / order
     50 ms      50 ms      50 ms | -----                        |     shop / price
    140 ms      20 ms      20 ms |  ##############              |     shop / stock
    120 ms     120 ms      20 ms |   ############               | >     shop / query  (6.0 times the usual)
    100 ms     100 ms     100 ms |                  ##########  | !   shop / pay

# critical path   ! failed   > slower than usual
END
unlike(gputrace(qw(trace waterfalls order))->{out}, qr/usual/i, 'with no baseline, nothing is said of the usual');

is_deeply(names('loop'), [
	'  shop / list', '    38 x shop / GET /items/{id}', '      38 x shop / query', '    40 x shop / connect',
	'    shop / GET /items/1007', '      shop / query', '!   shop / GET /items/1009', '      shop / query',
	('    shop / log') x 4 ], 'like siblings are folded with what lies below them, but not the long one, the failed one, or a few');
like(gputrace(qw(trace waterfalls loop))->{out}, qr/^ +152 ms +76 ms \|.*38 x shop \/ GET/m, 'a folded line has their sums');
is(scalar @{ names(qw(loop --all)) }, 125, '--all folds nothing');

is_deeply(names('untidy'), [
	'  a / root', '    b / skewed  (clock off by 5,000 ms)', '      b / below', '    a / twice', '    a / twice', '    a / no time',
	'  a / orphan  (parent missing)', '  a / ring  (in a cycle)', '    a / ring\'s child' ], 'what is untidy is said');
like(gputrace(qw(trace waterfalls untidy))->{out}, qr/^Trace untidy: 9 spans in 100 ms,/, 'and a clock that is off does not stretch the scale');

my $deep = gputrace(qw(trace waterfalls deep))->{out};
like($deep, qr/\| {35}\[1999\] a \/ step\n\nAnd 18,000 more spans, which "gputrace trace --all" shows\.\n/, 'a huge trace is cut');
like(gputrace(qw(trace --all waterfalls deep))->{out}, qr/\[19999\] a \/ step\n\n#/, 'unless all is asked for');

my $shown = $hostile_name =~ s/([\e\xC2\x9B\n])/sprintf '\\x%02x', ord $1/ger;
is_deeply(names('hostile'), ["  $shown / $shown"], 'names do nothing to a terminal');

sub jaeger { return gputrace(qw(trace --format json waterfalls), @_)->{out} }
my $trace = decode_json(jaeger(qw(order --baseline usual)))->{data}[0];
is_deeply($trace->{processes}, { p1 => { serviceName => 'shop', tags => [] } }, 'JSON: a process for each service');
my $query = $trace->{spans}[3];
is_deeply({ %$query, tags => [ map { "$_->{key} $_->{type} $_->{value}" } @{ $query->{tags} } ] }, {
	traceID => 'order', spanID => '4', operationName => 'query', startTime => 1714953600030000, duration => 120000, processID => 'p1',
	references => [ { refType => 'CHILD_OF', traceID => 'order', spanID => '3' } ], logs => [],
	tags => [ 'big string 12345678901234567890', 'cached bool 0', 'list string [1, 2]', 'rows int64 3', 'share float64 0.5', 'sql string SELECT 1',
		'span.kind string client', 'gputrace.own_time_ms float64 120', 'gputrace.usual_own_time_ms float64 20', 'gputrace.on_critical_path bool 1' ] },
	'a span, with its attributes as tags');

my $untidy = decode_json(jaeger('untidy'))->{data}[0]{spans};
is(join(' ', map { "$_->{spanID}<" . ($_->{references}[0]{spanID} // '') } @$untidy),
	'1< 2<1 3<2 4<1 ffffffff00000004<1 5<1 6<99 7< 8<7', 'ids are made unique, and cycles broken');
unlike(jaeger('hostile'), qr/[\e\x9B]/, 'no control character is left');
is(decode_json(jaeger('hostile'))->{data}[0]{spans}[0]{tags}[0]{value}, $hostile_name =~ s/\xC2\x9B/\x9B/r, 'and nothing is lost');

# The file is a source again.
file('order.json', jaeger('order'));
is(gputrace(qw(trace order.json order))->{out}, gputrace(qw(trace waterfalls order))->{out}, 'what it writes, it reads');
like(gputrace('trace', '-', $_, \zipkin(1, 2))->{out}, qr/^Trace 0{31}a: 2 spans/, "a hex id may be typed as \"$_\"") for 'a', '000A ';

for (
	[ [qw(waterfalls)], qr/takes SOURCE and TRACE_ID, but was given 1 argument/ ],
	[ [qw(waterfalls nowhere)], qr/there is no trace "nowhere" in waterfalls/ ],
	[ [qw(nothing order)], qr/"nothing" is not a table, a query or a file/ ],
	[ [qw(waterfalls order --baseline nothing)], qr/"nothing" is not a table/ ],
	[ [qw(- order --baseline -)], qr/only one of SOURCE and --baseline/ ],
	[ [qw(waterfalls order --format markdown)], qr/takes text\|html\|json/ ],
	[ [ 'SELECT 1 AS duration', 'order' ], qr/has no column "trace_id"/ ])
{
	my ($arguments, $message) = @$_;
	my $result = gputrace('trace', @$arguments);
	like("$result->{status} $result->{out}$result->{err}", qr/^2 gputrace: error: .*$message/s, "refused: $message");
}

done_testing();
