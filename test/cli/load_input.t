#!/usr/bin/perl
# gputrace load: compression, folders, pipes, files that are no traces, and the limits.
use strict;
use warnings;
use lib 'test/cli/lib';
use Encode 'encode';
use Protobuf;
use Loading;
use Test::More;

my ($one, $two) = (zipkin(1), zipkin(2));
my %saved = (
	'gzip' => through('gzip', $one . $two),
	'zstd' => through('zstd', $one . $two),
	'two gzip members' => through('gzip', $one) . through('gzip', $two),
	'two zstd frames' => through('zstd', $one) . through('zstd', $two),
	'gzip within zstd' => through('zstd', through('gzip', $one . $two)),
	'a byte-order mark' => "\xEF\xBB\xBF$one$two",
	'UTF-16, as PowerShell writes it' => "\xFF\xFE" . encode('UTF-16LE', "$one\r\n$two\r\n"),
	'comments' => "// saved on Monday\n$one /* and */ $two");
loads($_, $saved{$_}, 'operation', [ 'op 1', 'op 2' ]) for sort keys %saved;

refuses("$_, cut short", substr($saved{$_}, 0, -3), qr/input: byte \d+: the $_ data is cut short/) for qw(gzip zstd);
refuses('gzip with a wrong checksum', $saved{gzip} =~ s/.{8}\z/12345678/sr, qr/could not decode the gzip data/);
refuses('a comma too many', "[\n{},\n]", qr/line 3, byte 7: invalid JSON.*no comma after the last item/s);
refuses('a Zipkin list that is never closed', $one =~ s/\]$//r, qr/cut short/);
refuses("no trace: $_->[1]", $_->[0], qr/input: holds no trace: .*$_->[1]/)
  for [ '', 'empty' ], [ '[]', 'no spans' ], [ '{"name":"x"}', 'no known trace format' ],
  [ "Dear all,\nhello.\n", 'no known trace format' ], [ '<html>', 'HTML' ], [ "PK\3\4", 'zip' ], [ "\xFD7zXZ\0", 'xz' ],
  [ "HTTP/1.1 200 OK\r\n\r\n$one", 'HTTP headers' ], [ "\0" x 5000 . $one, 'NUL bytes' ],
  [ pb_bytes(1, pb_bytes(6, pb_bytes(2, 'clock')), pb_varint(10, 1)), 'Perfetto' ];

is( gputrace(qw(load -t piped -), \$saved{gzip})->{out},
	"Loaded 2 spans (0 errors) from 1 file into the new table piped.\n", 'standard input');
like(gputrace(qw(load -t piped -))->{err}, qr/standard input: holds no trace/, 'is named in a message');

file('traces/b.csv', $two);
file('traces/a/deep.gz', through('gzip', $one));
file('traces/.hidden/c.json', zipkin(3));
file('traces/README', "Traces from Monday.\n");
my $result = gputrace(qw(load -t folder traces));
is(sql('SELECT operation FROM folder ORDER BY ctid'), "op 1\nop 2", 'a folder: every depth, whatever the names');
like($result->{err}, qr/1 file with no trace.*traces\/README/, 'what is no trace is skipped with a warning');
file('traces/z.json', substr $one, 0, 20);
like(gputrace(qw(load -t damaged traces))->{err}, qr/error: traces\/z.json: line 1/, 'but a damaged trace is an error');
file('letters/README', "Hello.\n");
like(gputrace(qw(load letters))->{err}, qr/error: .* holds no trace/, 'and so is a folder with no trace');
like(gputrace('load', "no\e[31msuch")->{err}, qr/error: no\\x1b\[31msuch: could not open: No such file/,
	'a missing file, whose name cannot steer the terminal');

my $mebibyte = 1 << 20;

sub with_tag { return qq([{"traceId":"a","id":"1","tags":{"a":$_[0]}}]) }

loads('nesting at the limit', with_tag('[' x 997 . ']' x 997), 'length(attributes::text)', [ 2 * 997 + 7 ]);
refuses('and past it', with_tag('[' x 998 . ']' x 998), qr/nested deeper than the limit of 1000 levels/);
loads('a string at the limit', with_tag('"' . 'x' x (16 * $mebibyte) . '"'), "length(attributes ->> 'a')",
	[ 16 * $mebibyte ]);
refuses('and past it', with_tag('"' . 'x' x (16 * $mebibyte + 1) . '"'), qr/longer than the limit of 16 MiB/);
refuses('a record past the limit', with_tag('[' . '0,' x (2 * $mebibyte) . '0]'), qr/larger than the limit of 64 MiB/);
refuses('a CSV value past the limit', "name,dur_ms\n" . 'x' x (17 * $mebibyte), qr/line 2: .* limit of 16 MiB/);
refuses('too many columns', "name,dur_ms\na,1" . ',' x 4096, qr/line 2: .* limit of 4096 columns/);

my $nested = pb_varint(3, 1);
$nested = pb_bytes(5, pb_bytes(1, $nested)) for 1 .. 1000;
refuses('protobuf nested past the limit', pb_request('shop', [ pb_span(1, 'a', 1, pb_pair(9, 'a', $nested)) ]),
	qr/nested deeper than the limit of 1000/);
refuses('protobuf that announces 4 GiB', "\n\xFF\xFF\xFF\xFF\x0F\x12", qr/larger than the limit of 128 MiB/);
refuses('data that expands too far', through('zstd', '[' . ('"' . 'x' x 9999 . '",') x 7000), qr/limit of 1000 times/);

my $layers = $one;
$layers = through('gzip', $layers) for 1 .. 4;
loads('layers at the limit', $layers, 'operation', ['op 1']);
refuses('and past it', through('gzip', $layers), qr/limit of 4 layers/);

# More than is held in memory, in falling order of time. Each span holds one that is half as long.
my $pairs = 70_000;
my $events = '[' . join ',', map {
	my $start = 100 * ($pairs - $_);
	map { qq({"ph":"$_->[0]","name":"n","pid":"p","ts":) . ($start + $_->[1]) . '}' } [ E => 80 ], [ E => 50 ], [ B => 10 ], [ B => 0 ];
} 1 .. $pairs;
is(gputrace(qw(load -t large), file('large', $events))->{status}, 0, 'events that spill to disk');
is( sql(q{SELECT count(*), min(c.duration / p.duration), max(c.duration / p.duration), max(c.start_time - p.start_time)
		FROM large c JOIN large p ON c.parent_span_id = p.span_id}),
	"$pairs|0.5|0.5|00:00:00.00001", 'are paired and nested');
{
	local $ENV{TMPDIR} = 'nowhere';
	like(gputrace(qw(load -t spilled large))->{err}, qr/temporary file in nowhere.*Set TMPDIR/s, 'and need TMPDIR');
}

done_testing;
