# What the tests of gputrace load share. Using it gives the test a database of its own, and makes an
# empty folder the current one. Files, output and query results are all bytes.
package Loading;

use strict;
use warnings;
use Cwd 'getcwd';
use Exporter 'import';
use File::Basename 'dirname';
use File::Path 'make_path';
use File::Temp 'tempdir';
use IPC::Run 'run';
use Test::More;

our @EXPORT = qw($checkout read_file file through gputrace sql table_exists loads refuses zipkin);
our $checkout = getcwd;

my $first_database = $ENV{PGDATABASE} // 'postgres';
my $database = "gputrace_load_$$";

sub read_file
{
	open my $file, '<:raw', $_[0] or die "$_[0]: $!";
	local $/;
	return scalar <$file>;
}

# Writes a file, and returns its name.
sub file
{
	my ($name, $bytes) = @_;
	make_path(dirname $name);
	open my $file, '>:raw', $name or die "$name: $!";
	print {$file} $bytes;
	close $file or die "$name: $!";
	return $name;
}

# What a filter, such as gzip, makes of the bytes.
sub through
{
	my ($command, $bytes) = @_;
	run [ split ' ', $command ], \$bytes, \my $output or die "$command failed";
	return $output;
}

# A last argument that is a reference is standard input.
sub gputrace
{
	my $input = ref $_[-1] ? pop : \'';
	run [ 'gputrace', @_ ], $input, \my $out, \my $err;
	return { status => $? & 127 ? 128 + ($? & 127) : $? >> 8, out => $out, err => $err };
}

sub sql
{
	my ($statements) = @_;
	run [qw(psql -XAtq -v ON_ERROR_STOP=1 -P null=NULL)], \$statements, \my $out, \my $err;
	die "$statements\n$err" if $?;
	chomp $out;
	return $out;
}

sub table_exists { return sql("SELECT to_regclass('$_[0]') IS NOT NULL") eq 't' }

sub load_anew
{
	my ($content, @options) = @_;
	sql('DROP TABLE IF EXISTS spans');
	return gputrace('load', @options, file('input', $content));
}

# The content must give these rows, in the order in which they were loaded. Returns the warnings.
sub loads
{
	my ($name, $content, $columns, $rows, @options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $result = load_anew($content, @options);
	is($result->{status} == 0 ? sql("SELECT $columns FROM spans ORDER BY ctid") : $result->{err}, join("\n", @$rows),
		$name);
	return $result->{err};
}

# The content must be refused with this message, and leave no table.
sub refuses
{
	my ($name, $content, $message, @options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $result = load_anew($content, @options);
	like($result->{status} == 2 && !table_exists('spans') ? $result->{err} : "status $result->{status}", $message, $name);
}

# A file with nothing odd about it: for each number N, a span "op N" of N ms.
sub zipkin
{
	return '[' . join(",\n", map {
		sprintf '{"traceId":"a","id":"%x","name":"op %d","timestamp":1790000000000000,"duration":%d000,'
		  . '"localEndpoint":{"serviceName":"shop"}}', $_, $_, $_
	} @_) . ']';
}

sql("CREATE DATABASE $database");
@ENV{qw(PGDATABASE PGTZ PGDATESTYLE PGCLIENTENCODING)} = ($database, 'UTC', 'ISO', 'UTF8');
chdir tempdir(CLEANUP => 1) or die $!;

END
{
	local $?;
	chdir $checkout;
	$ENV{PGDATABASE} = $first_database;
	sql("DROP DATABASE $database WITH (FORCE)");
}

1;
