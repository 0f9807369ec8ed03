#!/usr/bin/perl
# gputrace load: real files from GPUTRACE_TEST_DATA, against the figures that a separate reader gave.
use strict;
use warnings;
use lib 'test/cli/lib';
use File::Find 'find';
use Loading;
use Test::More;

plan skip_all => 'GPUTRACE_TEST_DATA is not set' unless $ENV{GPUTRACE_TEST_DATA};
my $folder = "$ENV{GPUTRACE_TEST_DATA}/traces";

my (undef, @lines) = split /\n/, read_file("$folder/EXPECTED.tsv");
my @files;
find({ wanted => sub { push @files, $1 if -f && m{^\Q$folder\E/(.+/.+)} }, no_chdir => 1 }, "$folder/");
is_deeply([ sort map { (split /\t/)[0] } @lines ], [ sort @files ], 'every file has its figures');

for (@lines)
{
	my ($name, $format, $spans, $groups, $errors, $total, $note) = split /\t/, $_, -1;
	sql('DROP TABLE IF EXISTS spans');
	my $result = gputrace('load', "$folder/$name");
	if ($format eq 'REJECT')
	{
		like("$result->{status} $result->{err}", qr/^2 gputrace: error: .*\Q$name\E: (holds no trace|line \d+)/, "$name is refused");
		next;
	}
	is($result->{status}, 0, "$name loads") or diag($result->{err}), next;

	# The figures are good to 1 ns a span.
	my %noted = $note =~ /(\w+)=(\d+)/g;
	my $unknown = ($noted{no_duration} // 0) + ($noted{negative_duration} // 0);
	is( sql(qq{
			SELECT count(*), count(DISTINCT (service, operation)), count(*) FILTER (WHERE is_error),
				   abs(coalesce(sum(duration), 0) - $total) <= count(*) * 1e-6, count(*) - count(duration)
			FROM spans}),
		"$spans|$groups|$errors|t|$unknown", "$name: spans, groups, errors, total duration, unknown durations");
	like($result->{err}, qr/warning: $noted{exact_duplicates} exact repeat/, "$name: repeats") if $noted{exact_duplicates};
}

done_testing;
