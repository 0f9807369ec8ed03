#!/usr/bin/perl
# scripts/lint-includes passes a layered tree, and finds each way to break one.
use strict;
use warnings;
use File::Basename 'dirname';
use File::Path 'make_path';
use File::Temp 'tempdir';
use Test::More;

my %layered = (
	'core/base/a.h' => '<stdint.h>',
	'core/base/a.c' => '"core/base/a.h"',
	'engine/support/b.h' => '"core/base/a.h"',
	'pg/support/c.h' => '"utils/memutils.h"',
	'ingest/base/d.h' => '"core/base/a.h"',
	'ingest/csv/e.h' => '"ingest/base/d.h"',
	'cli/load/f.h' => '<libpq-fe.h>',
	'cli/load/f.c' => '"ingest/csv/e.h"');

# The exit status and the output for that tree with these files added. Each file has one include.
sub lint
{
	my %files = (%layered, @_);
	my $root = tempdir(CLEANUP => 1);
	for my $name (keys %files)
	{
		make_path(dirname "$root/$name");
		open my $file, '>', "$root/$name" or die "$name: $!";
		print {$file} "#include $files{$name}\n";
	}
	my $output = `scripts/lint-includes $root 2>&1`;
	return ($? >> 8) . " $output";
}

is(lint(), '0 ', 'a layered tree passes');
is( lint('ingest/base/x.c' => '"ingest/csv/e.h"'),
	"1 ingest/base/x.c:1: ingest/base may not use ingest/csv, but includes ingest/csv/e.h\n",
	'a folder uses none that is listed after it');
like(lint('ingest/base/x.c' => '"../csv/e.h"'), qr{^1 .*may not use ingest/csv}, 'even by a relative path');
like(lint('ingest/otlp/x.c' => '"ingest/csv/e.h"'), qr{^1 .*may not use ingest/csv}, 'nor one on its own line');
like(lint('pg/support/x.c' => '"engine/support/b.h"'), qr{^1 .*may not use engine/support}, 'nor one of another program');
is(lint('pg/new/x.c' => '<stdio.h>'), "1 pg/new: this folder is not in scripts/layers.txt\n", 'a folder must be listed');
like(lint('ingest/csv/x.c' => '<libpq-fe.h>'), qr/^1 .*may not use libpq/, 'ingest knows no libpq');
like(
	lint('core/base/x.h' => '<stdio.h>', 'core/base/x.c' => '"core/base/a.h"', 'core/base/a.c' => '"core/base/x.h"'),
	qr{^1 .*in a circle:\n(  core/base/[ax]\n){2}$},
	'two modules may not include each other');

done_testing;
