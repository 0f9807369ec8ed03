#!/usr/bin/perl
# Faults in a small part of a group, in gputrace check and in reports.
use strict;
use warnings;
use lib 'test/reports';
use JSON::PP 'decode_json';
use Reports;
use Test::More;

$ENV{PGTZ} = 'UTC';
sql(read_file("$checkout/test/reports/pods.sql"));

my @check = ('check', split /\n/, sql('VALUES (hours(3, 4)), (hours(0, 3))'));
my $trailing = q{baseline_length => '3 hours'};
sub whole { return sql(q{SELECT count(*) FROM gputrace_regressions(hours(3, 4), hours(0, 3)) WHERE is_regression}) }

# One pod of 25 takes 20 ms in place of 10, which adds 0.4 ms to the mean.
sub slow_pod { define(qq{plant_pods(0, 10, 25, 1500), harm($_[0], $_[1], '{"pod": "pod-7"}', 10)}, $trailing) }

slow_pod(3, 8);
is(whole(), 0, 'a slow pod of 25 leaves its group well');
my $result = gputrace(@check, qw(--format json));
my $json = decode_json($result->{out});
my ($group) = @{ $json->{groups} };
is_deeply([ $result->{status}, @$json{qw(status regression_count)}, @$group{qw(operation verdict)}, $group->{where}[0]{attributes} ],
	[ 1, 'regressed', 1, 'lookup', 'slower', { pod => 'pod-7' } ], 'but check finds it');
is_deeply([ map { sprintf '%.1f', $_ } @$group{qw(cost service_cost)}, $json->{services}[0]{cost} ], [ ('0.4') x 3 ], 'at its cost');
like($group->{explanation}, qr/^With pod = pod-7 \(4\.0% of its calls\), .*[^.]\.$/, 'with a sentence');
is(sql("SELECT attributes ->> 'pod' FROM spans WHERE trace_id = '$group->{example_trace_id}' AND service = 'catalog'"), 'pod-7', 'and an example from there');
is(gputrace(@check, qw(--threshold 50))->{status}, 0, 'the threshold holds for parts too');

is(run_hours(2 .. 9), join(', ', 'healthy', ('regressed') x 5, 'healthy', 'healthy'), 'a report finds it for as long as it lasts');
is(findings('operation, hour_of(first_window), hour_of(last_window), hour_of(resolved_window), resolution, whereabouts'),
	'lookup|3|7|8|recovered|pod = pod-7', 'as one finding');
is(run_hours(7) . ' ' . findings(), 'regressed lookup|resolved|3|7|8', 'a window that is run again is judged as before');

slow_pod(3.25, 8);
run_hours(3);
like(findings('began'), qr/ 03:1[456]:/, 'when it began is read from its own spans');
sql('DELETE FROM spans WHERE start_time < hour(3)');
is(run_hours(4 .. 7), join(', ', ('regressed') x 4), 'it stays open when the healthy spans are gone');
like(gputrace(qw(report r))->{out}, qr/^1 regression.*Where: pod=pod-7/s, 'with its place');
is(run_hours(8) . ' ' . findings('hour_of(resolved_window), resolution'), 'healthy 8|recovered', 'until a window is better than those before');

slow_pod(3, 11);
run_hours(3);
sql('SELECT gputrace_accept_finding(id) FROM gputrace_report_findings');
is(run_hours(4 .. 7) . ' ' . findings('resolution'), 'healthy, healthy, healthy, healthy accepted', 'an accepted one is not found again');

# One call in a hundred hangs, in a source with no attributes. Nearly as many were always a little slow.
define(q{plant(0, 4, 'shop', 'cart', 100, 3600)}, $trailing);
sql(q{UPDATE spans SET duration = 350 WHERE extract(epoch FROM start_time) % 120 = 1;
	UPDATE spans SET duration = 30000 WHERE start_time >= hour(3) AND start_time < hour(4) AND extract(epoch FROM start_time) % 100 = 0;
	CREATE VIEW bare AS SELECT trace_id, service, operation, start_time, duration, is_error FROM spans;
	SELECT gputrace_alter_report('r', 'bare')});
is(whole(), 0, 'a call in a hundred that hangs leaves its group well');
like(gputrace(@check)->{out}, qr/cart: slower tail.*% of calls take over/s, 'but check finds it');
is(run_hours(2 .. 4) . ' ' . findings(), 'healthy, regressed, healthy cart|resolved|3|3|4', 'and so does a report');

# Only the search reads hour 0, once its profiles are stored.
slow_pod(3, 8);
run_hours(2, 3);
sql(q{CREATE VIEW broken AS SELECT trace_id, span_id, parent_span_id, service, operation, start_time, is_error, attributes,
		duration / (start_time >= hour(1))::int AS duration FROM spans;
	SELECT gputrace_alter_report('r', 'broken')});
like(psql_output(q{SELECT status FROM gputrace_run_report('r', hour(4))}), qr/WARNING.*could not be searched: division by zero\.\nregressed$/s,
	'a search that fails is a warning, and ends no finding');

done_testing();
