#!/usr/bin/perl
# gputrace load: status messages and exceptions become attributes.
use strict;
use warnings;
use lib 'test/cli/lib';
use JSON::PP 'encode_json';
use Protobuf;
use Loading;
use Test::More;

my $details = join ', ', map { "attributes ->> '$_'" } qw(otel.status_description exception.type exception.message);

# Each case has a status message, the span's own attributes, its events, and the row that they must give.
my @cases = (
	[ 'bucket "a" not found', {}, [], 'bucket "a" not found|NULL|NULL' ],
	[ 'gone', {}, [ [ 'exception', 'Missing', 'gone' ] ], 'gone|Missing|NULL' ],
	[ 'gone', {}, [ [ 'exception', 'First', 'a' ], [ 'exception', 'Last', 'b' ], [ 'retry', 'Other', 'c' ] ], 'gone|Last|b' ],
	[ '', {}, [ [ 'exception', 'Missing', 'gone' ] ], 'NULL|Missing|gone' ],
	[ 'gone', { 'otel.status_description' => 'mine', 'exception.type' => 'Mine' }, [ [ 'exception', 'Missing', 'b' ] ], 'mine|Mine|b' ],
	[ '', {}, [], 'NULL|NULL|NULL' ]);
my @rows = map { $_->[3] } @cases;

sub pairs
{
	my ($write, %values) = @_;
	return map { $write->($_, $values{$_}) } sort keys %values;
}
sub exception { return ('exception.type' => $_[0][1], 'exception.message' => $_[0][2]) }
sub otlp_pair { return { key => $_[0], value => { stringValue => $_[1] } } }
sub tag { return { key => $_[0], value => $_[1] } }

sub pb_pairs
{
	my ($field, %values) = @_;
	return pairs(sub { pb_pair($field, $_[0], pb_bytes(1, $_[1])) }, %values);
}

my $otlp = encode_json({ resourceSpans => [ { scopeSpans => [ { spans => [ map { +{
	name => 'get', status => { code => 2, message => $_->[0] }, attributes => [ pairs(\&otlp_pair, %{ $_->[1] }) ],
	events => [ map { +{ name => $_->[0], attributes => [ pairs(\&otlp_pair, exception($_)) ] } } @{ $_->[2] } ] } } @cases ] } ] } ] });
loads('OTLP JSON', $otlp, $details, \@rows);
loads('--no-attributes', $otlp, 'attributes', [ ('NULL') x @cases ], '--no-attributes');

loads('OTLP protobuf', pb_request('shop', [ map {
	pb_span(1, 'get', 1000, pb_pairs(9, %{ $_->[1] }), pb_bytes(15, pb_bytes(2, $_->[0]), pb_varint(3, 2)),
		map { pb_bytes(11, pb_bytes(2, $_->[0]), pb_pairs(3, exception($_))) } @{ $_->[2] }) } @cases ]), $details, \@rows);

sub jaeger { return encode_json({ data => [ { traceID => 'a', spans => [ map { +{ spanID => 'b', %$_ } } @_ ] } ] }) }
loads('Jaeger', jaeger(map { +{
	tags => [ pairs(\&tag, $_->[0] ? ('otel.status_description' => $_->[0]) : (), %{ $_->[1] }) ],
	logs => [ map { +{ fields => [ pairs(\&tag, event => $_->[0], exception($_)) ] } } @{ $_->[2] } ] } } @cases), $details, \@rows);
loads("Jaeger, with OpenTracing's names",
	jaeger({ logs => [ { fields => [ pairs(\&tag, event => 'error', 'error.kind' => 'Timeout', message => 'late') ] } ] }),
	$details, ['NULL|Timeout|late']);

loads('Zipkin', encode_json([ map { +{ traceId => 'a', id => 'b', tags => $_ } } { error => 'gone' }, { error => 'true' }, { error => '' },
	{ error => 'gone', 'otel.status_description' => 'mine' } ]), $details, [ map { "$_|NULL|NULL" } qw(gone NULL NULL mine) ]);

loads('CSV', qq(name,duration_ms,SpanAttributes,Status Message\na,1,,gone\nb,1,,\nc,1,{'otel.status_description':'mine'},gone\n),
	"$details, attributes ->> 'Status Message'", [ 'gone|NULL|NULL|gone', 'NULL|NULL|NULL|NULL', 'mine|NULL|NULL|gone' ]);

done_testing();
