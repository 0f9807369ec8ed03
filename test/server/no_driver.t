# A server with no Vulkan driver, or no loader, works; asking it for Vulkan is an error.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;
use PostgreSQL::Test::Utils;

# The dynamic linker tries this first, and gives up on a file that is no library.
my $broken = PostgreSQL::Test::Utils::tempdir();
append_to_file("$broken/libvulkan.so.1", 'not a library');
my $nowhere = "$broken/missing.json";

my %environments = (
	no_driver => { VK_DRIVER_FILES => $nowhere, VK_ICD_FILENAMES => $nowhere },
	no_loader => { LD_LIBRARY_PATH => join(':', $broken, $ENV{LD_LIBRARY_PATH} // ()) });

for my $name (sort keys %environments)
{
	local %ENV = (%ENV, %{ $environments{$name} });
	my $node = start_server($name);
	add_spans($node, 1000, 1000);

	is(query($node, summary_of('spans') . last_run('executor')), "1000|10|1000\ncpu", "$name: auto runs on the cpu");
	like(error_of($node, 'SET gputrace.executor = vulkan;' . summary_of('spans')),
		qr/ERROR: .*Vulkan.*(driver|loader|libvulkan)/si, "$name: vulkan is an error that says why");
	is(query($node, summary_of('packed')), '1000|10|1000', "$name: the next call is right");
	is(query($node, q{SELECT string_agg(kind, ',') FROM gputrace_devices() WHERE usable}), 'cpu', "$name: only the cpu is usable");
	$node->stop;
}

done_testing();
