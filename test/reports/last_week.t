#!/usr/bin/perl
# The baseline "last week", over spans with a daily cycle: changes of the clocks, and weeks that were unusual.
use strict;
use warnings;
use lib 'test/reports';
use Reports;
use Test::More;

sql(read_file("$checkout/test/reports/days.sql"));
$ENV{PGTZ} = 'Europe/Berlin';

# Runs the windows that hold each full hour from one time to another, and returns the distinct statuses.
sub run_between
{
	return sql(qq{
		SELECT string_agg(DISTINCT status, ', ')
		FROM (SELECT DISTINCT date_bin(window_length, t, first_window) AS start
		      FROM gputrace_reports, generate_series(timestamptz '$_[0]', '$_[1]', '1 hour') t ORDER BY 1) w,
		     gputrace_run_report('r', start)});
}

sub run_day { return run_between("$_[0] 00:00", "$_[0] 23:00") }
sub found { return findings(q{operation, to_char(first_window, 'DD Mon HH24:MI'), state}) }

# Berlin's clocks went forward on 30 March 2025, and back on 26 October. Five hours do not divide a week.
for ([ '3 hours', '2025-03-25' ], [ '3 hours', '2025-10-21' ], [ '5 hours', '2025-06-03' ], [ '12 hours', '2025-03-23' ],
	[ '45 minutes', '2025-10-19' ])
{
	my ($length, $day) = @$_;
	define("plant_days('pay', date '$day' - 1, 10)", "window_length => '$length', baseline => 'last week'");
	my $next_week = sql("SELECT date '$day' + 7");
	is(run_day($next_week), 'healthy', "$length: $next_week is like $day by the clocks");
}

define(q{plant_days('pay', '2025-03-17', 17), scale('pay', '2025-04-01 13:00', '3 hours', 2)},
	q{window_length => '3 hours', baseline => 'last week'});
run_between('2025-03-25 00:00', '2025-03-26 03:00');
sql(q{DELETE FROM spans WHERE start_time < '2025-03-31'});
run_day('2025-04-01');
is(found() . sql(q{SELECT round(baseline_mean), baseline_count FROM gputrace_report_results WHERE is_regression}),
	'pay|01 Apr 13:00|resolved30|90', 'a shifted window has its baseline though the spans are gone');

my $six_hours = q{window_length => '6 hours', baseline => 'last week', retention => '60 days'};
my @tuesdays = map { "2025-01-$_" } qw(07 14 21 28);

# Four Tuesdays follow an ordinary one. Each factor changes one of them from midnight to noon, night and day alike.
sub statuses_with
{
	my @factors = @_;
	define(join(', ', map({ "plant_days('pay', '$_', 1)" } '2024-12-31', @tuesdays),
			map { "scale('pay', '$tuesdays[$_]', '12 hours', $factors[$_])" } 0 .. $#factors), $six_hours);
	return join '; ', map { run_day($_) } @tuesdays;
}

is(statuses_with(10), 'healthy, regressed; healthy; healthy; healthy', 'an incident does not come back in later weeks');
is(sql(q{SELECT count(*) FROM gputrace_report_results WHERE window_start >= '2025-01-14'}), 0, 'nor do they look faster');
is(statuses_with(10, 3), 'healthy, regressed; healthy, regressed; healthy; healthy', 'nor does it hide a smaller one');
is(statuses_with(0.3), 'healthy; healthy, regressed; healthy; healthy', 'a fast morning counts against one week only');
is(statuses_with(4, 4, 4, 4), 'healthy, regressed; healthy; healthy; healthy', 'what happens every week is found once');

define(join(', ', map({ "plant_days('pay', '$_', 1)" } '2024-12-31', @tuesdays), q{scale('pay', '2025-01-07', '15 days', 2)}),
	$six_hours);
is(join('; ', map { run_day($_) } @tuesdays), 'regressed; regressed; regressed; healthy', 'a lasting regression stays open until it ends');
is(found(), 'pay|07 Jan 00:00|resolved', 'as one finding');
is(sql(q{SELECT string_agg(round(baseline_mean)::text, ' ' ORDER BY window_start) FROM gputrace_report_results
		WHERE window_start::date = '2025-01-21'}),
	'10 20 30 10', 'against the same time of day before it began');

done_testing();
