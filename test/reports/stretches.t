#!/usr/bin/perl
# A trailing baseline is pooled from stored stretches of windows, and is still exactly the pool of its windows.
use strict;
use warnings;
use lib 'test/reports';
use Reports;
use Test::More;

my $length = 70;

# Runs an hour in which "pay" is slow, which makes the report keep its baseline. Returns that one's span count, and
# whether it has the bytes of the windows' own profiles, pooled.
sub baseline_at
{
	my ($hour) = @_;
	return sql(qq{
		DELETE FROM gputrace_internal.findings;
		SELECT FROM plant($hour, $hour, 'bank', 'pay', 900, 20);
		SELECT FROM gputrace_run_report('r', hour($hour));
		SELECT baseline_count, baseline_profile::text = (
			SELECT profile::text FROM gputrace_profile(\$\$SELECT * FROM gputrace_report_profiles
				WHERE in_baseline AND operation = 'pay' AND window_start BETWEEN hour($hour - $length) AND hour($hour - 1)\$\$))
		FROM gputrace_report_results WHERE window_start = hour($hour) AND operation = 'pay'}) =~ s/^\n+//r;
}

sub profiles_read
{
	return (split /\n/, sql(qq{
		BEGIN;
		SELECT status FROM gputrace_run_report('r', hour($_[0]));
		SELECT sum(pg_stat_get_xact_tuples_fetched(oid)) FROM pg_class
		WHERE relnamespace = 'gputrace_internal'::regnamespace AND relname ~ '^(profiles|stretches)';
		COMMIT}))[-1];
}

define(qq{plant(-$length, 9, 'bank', 'pay', 10, 20)}, "baseline_length => '$length hours'");
is(baseline_at(0), '1400|t', 'the first run pools every window');
is(baseline_at($_), (1400 - 20 * $_) . '|t', "hour $_ leaves out the oldest and the regressed windows") for 1 .. 5;
cmp_ok(profiles_read(6), '<', $length / 2, 'a run reads far fewer profiles than its baseline has windows');

sql(q{SELECT plant(-30, -30, 'bank', 'pay', 10, 25)});
run_hours(-30);
is(baseline_at(7), '1285|t', 'a window that is read again counts anew');

sql(q{SELECT gputrace_accept_finding(id) FROM gputrace_report_findings});
sql(q{SELECT plant(8, 8, 'bank', 'pay', 900, 20)});
run_hours(8);
is(sql(q{SELECT count(*) FROM gputrace_report_results WHERE window_start = hour(8)}), 0,
	'an accepted level replaces the old one in every stretch');

run_hours(60);
is(sql(q{SELECT min(since) >= hour(-10) FROM gputrace_internal.stretches}), 't', 'stretches go once no baseline reaches them');
sql(q{SELECT gputrace_drop_report('r')});
is(sql('SELECT count(*) FROM gputrace_internal.stretches'), 0, 'and with their report');

done_testing();
