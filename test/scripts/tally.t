#!/usr/bin/perl
# The scripts' checks add up, as passed, failed or skipped, across lanes and across scripts.
use strict;
use warnings;
use File::Temp 'tempdir';
use Test::More;

# The exit status and the last line of a script that runs these commands.
sub outcome
{
	local $ENV{sandbox} = tempdir(CLEANUP => 1);
	local $ENV{script} = "set -euo pipefail; . scripts/lib/tally.sh; . scripts/lib/lanes.sh; $_[0]; tally_finish";
	my @lines = `bash -c "\$script" 2>&1`;
	return ($? >> 8) . ": $lines[-1]" =~ s/\n//r;
}

is(outcome('tally a 2 0'), '0: 2 passed, 0 failed', 'with nothing skipped, the line does not speak of it');
is(outcome('tally a 2 0 remark 3; skip b why'), '0: 2 passed, 0 failed, 4 skipped', 'what is skipped has not passed');
is(outcome('skip a why'), '1: 0 passed, 0 failed, 1 skipped', 'to skip everything is no success');

is(outcome('stage a echo "2 passed, 0 failed"; stage b echo "3 passed, 1 failed, 4 skipped"'),
	'1: 5 passed, 1 failed, 4 skipped', "stages' counts add up");
is(outcome('stage a true'), '1: 0 passed, 1 failed', 'a stage with no counts has failed');

is(outcome('tally a 1 0; lanes_run 2 true "tally b 2 0" "tally c 4 1" "skip d why" "tally e 8 0"'),
	'1: 15 passed, 1 failed, 1 skipped', 'lanes run each job once');
is(outcome('tally a 1 0; lanes_run 2 true "exit 3"'), '1: 1 passed, 1 failed', 'a lane that dies has failed');

done_testing;
