# Starts a server with the libraries of inject/ in it, and writes the plan that they follow: see inject/plan.h.
package Faults;

use strict;
use warnings;
use Calls;
use Cwd 'abs_path';
use Exporter 'import';
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(start_faulty arm disarm strikes skip_seconds disguise sweep holdings);

my %targets = (allocation => 1, socket => 2, backend => 3, vulkan => 4);
my %actions = (fail => 1, cut => 2, lose => 3, hang => 4, kill => 5, stop => 6, crash => 7);
my %disguises = (discrete => 0, integrated => 1, queue_families => 2, not_coherent => 3, miscomputing => 4);
my ($strikes_at, $skipped_at, $disguise_at) = (16, 52, 56);
my ($plan, $skipped, $round);

# No resources, a lost connection, no device, or a failed one; and in words that say whose fault it is.
my $clear_error = qr/^(53[02]00|08006|55000|58000) .*(gputrace engine|Vulkan|\bvk[A-Z]|device)/;

sub start_faulty
{
	my $inject = abs_path('build/bin/test/inject');
	local %ENV = %ENV;
	$ENV{FAULT_PLAN} = PostgreSQL::Test::Utils::tempdir() . '/plan';
	append_to_file($ENV{FAULT_PLAN}, "\0" x ($disguise_at + 4));
	open $plan, '+<:raw', $ENV{FAULT_PLAN} or die "$ENV{FAULT_PLAN}: $!";

	$ENV{LD_PRELOAD} = join ':', "$inject/system.so", $ENV{LD_PRELOAD} // ();
	$ENV{LD_LIBRARY_PATH} = join ':', $inject, $ENV{LD_LIBRARY_PATH} // ();
	$ENV{ASAN_OPTIONS} = join ':', $ENV{ASAN_OPTIONS} // (), 'verify_asan_link_order=0';
	return start_with_calls(@_);
}

sub write_at
{
	my ($offset, $bytes) = @_;
	sysseek($plan, $offset, 0) && syswrite($plan, $bytes) or die "cannot write the plan: $!";
}

# arm(target => 'vulkan', action => 'hang', nth => 1, lasts => 0, only => 'vkQueueSubmit')
sub arm
{
	my %fault = (action => 'fail', nth => 1, lasts => 0, only => '', @_);
	write_at(4, pack 'l4 Z32', $actions{ $fault{action} }, $fault{nth}, $fault{lasts}, 0, $fault{only});
	write_at(0, pack 'l', $targets{ $fault{target} });
}

sub strikes
{
	sysseek($plan, $strikes_at, 0) && sysread($plan, my $bytes, 4) or die "cannot read the plan: $!";
	return unpack 'l', $bytes;
}

sub disarm
{
	write_at(0, pack 'l', 0);
	return strikes();
}

sub skip_seconds
{
	write_at($skipped_at, pack 'l', $skipped += shift);
}

sub disguise
{
	write_at($disguise_at, pack 'l', $disguises{ $_[0] });
}

# Makes a call with its first chance of the fault struck, then its second, and so on until it has no more.
# Each must be right or end in a clear error, and the same call made again must be right.
sub sweep
{
	my ($session, $kind, $source, %fault) = @_;
	my ($nth, %seen, @bad);

	for ($nth = 1; @bad < 5; $nth++)
	{
		ask($session, 'SET safety.round = ' . ++$round) if $source =~ /cold/;
		$fault{before}->() if $fault{before};
		arm(%fault, nth => $nth);
		my $struck = outcome($session, $kind, $source);
		my $strikes = disarm();
		my $next = outcome($session, $kind, $source);

		$seen{ $struck =~ s/\n.*//sr }++;
		push @bad, "call $nth gave $struck" if $struck ne 'right' && !($strikes && $struck =~ $clear_error);
		push @bad, "after call $nth, the next gave $next" if $next ne 'right';
		last if !$strikes;
	}
	push @bad, 'nothing was struck' if $nth == 1;
	note "$seen{$_} x $_" for sort keys %seen;
	is(join("\n", @bad), '', sprintf '%s of %s: %s at each of %d %s calls%s',
		$kind, $source, $fault{action} // 'fail', $nth - 1, $fault{target}, $fault{lasts} ? ', and all later ones' : '');
}

# The engine's process, and what it and the session's backend hold at rest.
sub holdings
{
	my ($session) = @_;
	my $held = sub { ask($session, 'SELECT host_memory + device_memory FROM gputrace_status()') };

	# Empty slabs, of 1 MB or more, go after half a minute.
	ask($session, 'SELECT memory_when_emptied()');
	skip_seconds(31);
	eventually(sub { $held->() < 2**20 });
	my $engine = engine_pid($session);
	eventually(sub { ask($session, 'SELECT connections FROM gputrace_status()') eq '1' });
	return sprintf 'engine %d, with %d bytes and %d descriptors; backend with %d', $engine, $held->(),
	  descriptors($engine), descriptors(ask($session, 'SELECT pg_backend_pid()'));
}

1;
