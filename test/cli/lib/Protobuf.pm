# Writes OTLP protobuf for tests and fuzzing seeds, by the field numbers of OpenTelemetry's trace.proto.
package Protobuf;

use strict;
use warnings;
use Exporter 'import';

our @EXPORT = qw(pb_bytes pb_varint pb_fixed64 pb_pair pb_span pb_request pb_prefixed);

sub varint
{
	my ($number) = @_;
	my $bytes = '';
	$number = unpack 'Q', pack 'q', $number;
	for (; $number > 127; $number >>= 7) { $bytes .= chr($number & 127 | 128) }
	return $bytes . chr $number;
}

sub pb_varint { return varint($_[0] << 3) . varint($_[1]) }
sub pb_fixed64 { return varint($_[0] << 3 | 1) . pack 'Q<', $_[1] }

sub pb_bytes
{
	my ($number, @parts) = @_;
	my $bytes = join '', @parts;
	return varint($number << 3 | 2) . varint(length $bytes) . $bytes;
}

# A KeyValue in the given field; the value is an encoded AnyValue.
sub pb_pair
{
	my ($number, $key, $value) = @_;
	return pb_bytes($number, pb_bytes(1, $key), pb_bytes(2, $value));
}

# A span of trace ...0abc that starts at 2026-09-21 14:13:20 UTC.
sub pb_span
{
	my ($id, $name, $nanoseconds, @more) = @_;
	my $start = 1_790_000_000_000_000_000;
	return join '', pb_bytes(1, pack 'Q>Q>', 0, 0xabc), pb_bytes(2, pack 'Q>', $id), pb_bytes(5, $name),
	  pb_fixed64(7, $start), pb_fixed64(8, $start + $nanoseconds), @more;
}

# One resource with one scope. Its options are scope_field, and resource_last.
sub pb_request
{
	my ($service, $spans, %options) = @_;
	my @parts = (
		pb_bytes(1, pb_pair(1, 'service.name', pb_bytes(1, $service))),
		pb_bytes($options{scope_field} // 2, map { pb_bytes(2, $_) } @$spans));
	return pb_bytes(1, $options{resource_last} ? reverse @parts : @parts);
}

# As the Collector's file exporter writes messages.
sub pb_prefixed
{
	return join '', map { pack 'N/a*', $_ } @_;
}

1;
