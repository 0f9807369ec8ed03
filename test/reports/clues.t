#!/usr/bin/perl
# The clues to a regression, in gputrace check and in reports. page.t has their HTML.
use strict;
use warnings;
use lib 'test/reports';
use JSON::PP 'decode_json';
use Reports;
use Test::More;

$ENV{PGTZ} = 'UTC';
sql(read_file("$checkout/test/reports/pods.sql"));

sub hours { return sql("SELECT hours($_[0], $_[1])") }
sub lines { my $label = shift; return join "\n", gputrace(@_)->{out} =~ /^ *((?:$label).*)$/mg }
sub group { return (grep { $_->{is_regression} } @{ decode_json(gputrace(@_, qw(--format json))->{out})->{groups} })[0] }

# One pod of four is slow from 03:20 on.
define(q{plant_pods(0, 6), release(3, '2'), harm(3 + 1 / 3.0, 6, '{"pod": "pod-0"}', 90)}, q{baseline_length => '3 hours'});
my @began_late = ('check', hours(3, 4), hours(0, 3));
is(lines('Began', @began_late), 'Began: 2024-05-06 03:20:00 UTC', 'check says when it began');
is(group(@began_late)->{began}, '2024-05-06T03:20:00+00:00', 'in JSON too');
is(lines('Began', 'check', hours(4, 5), hours(0, 3)), 'Began: 2024-05-06 04:00:00 UTC or earlier', 'or that it was there from the start');

is(run_hours(3, 4), 'regressed, regressed', 'a report finds it');
is(findings(q{operation, began, example_trace -> 'span_count', example_trace #>> '{spans, 1, attributes, pod}',
		round((example_trace #> '{spans, 1, usual_own_time}')::numeric)}),
	'lookup|2024-05-06 03:20:00+00|2|pod-0|10', 'and keeps when it began, and an example with the usual own times');
my $kept = join '', map { gputrace(qw(report r -f), $_)->{out} } qw(text html);
like($kept, qr/Began: 2024-05-06 03:20:00 UTC\n.*class="waterfall/s, 'which it prints');
sql('DELETE FROM spans WHERE start_time < hour(5)');
is(join('', map { gputrace(qw(report r -f), $_)->{out} } qw(text html)), $kept, 'also when the spans are gone');

# The last of a request's 1,000 steps holds the slow lookup, whose statement is long.
define(q{plant_pods(0, 3), harm(3, 4, '{}', 90), harm(3.5, 3.501, '{}', 5000)}, q{baseline_length => '3 hours'});
sql(q{
	UPDATE spans SET parent_span_id = 'step1000', start_time = start_time + interval '2 ms',
		attributes = jsonb_build_object('statement', repeat('x', 5000)) WHERE (trace_id, span_id) = ('t3-180', '2');
	INSERT INTO spans (trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error)
	SELECT 't3-180', 'step' || n, '1', 'shop', 'step', hour(3.5) + (1000 + n) * interval '1 us', CASE n WHEN 1000 THEN 5100 ELSE 0 END, false
	FROM generate_series(1, 1000) n});
run_hours(3);
is(sql(q{SELECT t -> 'span_count', jsonb_array_length(t -> 'spans'), t #>> '{spans, -2, span_id}', length(t #>> '{spans, -1, attributes, statement}')
		FROM gputrace_report_findings, LATERAL (SELECT example_trace) e (t) WHERE operation = 'lookup'}),
	'1002|402|step1000|1003', 'of a large trace it keeps the start, and the way to the slow span');

# Only the search for clues reads the trace ids of hour 4's first minute, which lies beyond the window.
sql(q{
	CREATE FUNCTION trip(id text, moment timestamptz) RETURNS text LANGUAGE plpgsql STABLE AS $$
	BEGIN
		IF moment >= hour(4) THEN
			RAISE USING ERRCODE = current_setting('trip.code'), MESSAGE = 'tripped';
		END IF;
		RETURN id;
	END $$;
	CREATE VIEW tripping AS
	SELECT trip(trace_id, start_time) AS trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error, attributes FROM spans});
for ([ 'an error', 'XX000', 'Some' ], [ 'a cancel', '57014', 'The' ])
{
	my ($name, $code, $which) = @$_;
	define(q{plant_pods(0, 4), harm(3, 4, '{}', 90)}, q{baseline_length => '3 hours'});
	is(sql(qq{SELECT FROM gputrace_alter_report('r', 'tripping'); SET trip.code = '$code'; SELECT status FROM gputrace_run_report('r', hour(3))}) . findings(),
		'regressedlookup|new|3|3|NULL', "$name while clues are read loses no finding");
	is(lines('.*clues', qw(report r)), "$which clues could not be read: tripped.", 'and the report says so');
}

done_testing();
