#!/usr/bin/perl
# sample_weight from the sampling threshold in tracestate, through gputrace load and gputrace receive.
use strict;
use warnings;
use lib 'test/cli/lib';
use Receiving;
use Loading;
use Protobuf;
use Test::More;

# The threshold is a fraction in hex, the share of spans that are dropped: "c" is 12/16, so the weight is 4.
my @cases = (
	[ 'ot=th:0', 1 ],
	[ 'ot=th:8', 2 ],
	[ 'ot=th:c', 4 ],
	[ 'ot=th:e6666666666666', 10 ],
	[ 'ot=th:fff', 4096 ],
	[ 'vendor=th:8, ot=rv:0123456789abcd;th:f ,other=1', 16 ],
	[ '', 'NULL' ],
	[ 'ot=rv:0123456789abcd', 'NULL' ],
	[ 'not=th:8', 'NULL' ],
	[ 'ot=th:', 'NULL' ],
	[ 'ot=th:8x', 'NULL' ],
	[ 'ot=th:800000000000000', 'NULL' ]);
my $expected = join ' ', map { $_->[1] } @cases;

sub in_json { my $n; return json_batch(map { json_span(++$n, undef, qq(,"traceState":"$_")) } @_) }
sub in_protobuf { my $n; return pb_request('shop', [ map { pb_span(++$n, 'op', 1, pb_bytes(3, $_)) } @_ ]) }

sub take_weights
{
	return sql(qq{WITH taken AS (DELETE FROM $_[0] RETURNING *)
		SELECT string_agg(coalesce(sample_weight::text, 'NULL'), ' ' ORDER BY span_id) FROM taken});
}

my $receiver = receiver();
for ([ JSON => \&in_json, $json ], [ protobuf => \&in_protobuf, $protobuf ])
{
	my ($name, $write, $type) = @$_;
	my $request = $write->(map { $_->[0] } @cases);
	$receiver->post($request, $type);
	is(take_weights('spans'), $expected, "received in $name");
	gputrace('load', file('input', $request));
	is(take_weights('spans'), $expected, "loaded from $name");
}
$receiver->stop;

# 16 / (16 - 6) is 1.6, and the greatest threshold keeps one span in 2^56.
file('input', in_protobuf('ot=th:6', 'ot=th:ffffffffffffff', ''));
like(gputrace(qw(load --table own input))->{err}, qr/2 sampled spans loaded with no weight/, 'a table without the column gets a warning');
sql('TRUNCATE own; CREATE DOMAIN weight AS real NOT NULL DEFAULT 1');
for (
	[ 'double precision', '1.6 7.205759403792794e+16 NULL' ],
	[ 'numeric', '1.6000 72057594037927936.0000 NULL' ],
	[ 'bigint', '2 72057594037927936 NULL' ],
	[ 'integer NOT NULL DEFAULT 1', '2 2147483647 1' ],
	[ 'smallint', '2 32767 NULL' ],
	[ 'weight', '1.6 7.2057594e+16 1' ],
	[ 'text', 'NULL NULL NULL' ],
	[ 'int GENERATED ALWAYS AS (7) STORED', '7 7 7' ])
{
	my ($type, $weights) = @$_;
	sql("ALTER TABLE own DROP IF EXISTS sample_weight, ADD sample_weight $type");
	gputrace(qw(load --table own input));
	is(take_weights('own'), $weights, "a column of $type");
}

done_testing;
