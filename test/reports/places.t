#!/usr/bin/perl
# Where a regression lies, and what is new there, in gputrace check and in reports.
use strict;
use warnings;
use lib 'test/reports';
use Encode 'decode_utf8';
use JSON::PP 'decode_json';
use Reports;
use Test::More;

$ENV{PGTZ} = 'UTC';
sql(read_file("$checkout/test/reports/pods.sql"));

my @check = ('check', split /\n/, sql('VALUES (hours(3, 4)), (hours(0, 3))'));
my $trailing = q{baseline_length => '3 hours'};
sub lines { return join "\n", gputrace(@_)->{out} =~ /^ *((?:Where|New in|Some clues).*?)\\?$/mg }
sub group { return (grep { $_->{is_regression} } @{ decode_json(gputrace(@_, qw(--format json))->{out})->{groups} })[0] }

# A quarter of the hour's 360 lookups are on pod-0, and all of those are slow.
define(q{plant_pods(0, 9), release(3, '2'), harm(3, 10, '{"pod": "pod-0"}', 90)}, $trailing);
run_hours(3);
for my $command (\@check, [qw(report r)])
{
	my $name = $command->[0];
	like(lines(@$command), qr/^Where: pod=pod-0 \(also address=10.0.0.0\); 90 of 90 spans there are slow, .*\nNew in its service: version=2$/,
		"$name names the pod and the version");
	like(lines(@$command, qw(--format markdown)), qr/^Where: `pod=pod-0` .*\nNew in its service: `version=2`$/, "$name: in Markdown");
	like(gputrace(@$command, qw(--format html))->{out}, qr{Where:</strong> <code>pod=pod-0</code>.*<code>version=2</code>}s, "$name: in HTML");
	is_deeply(group(@$command)->{where},
		decode_json(sql(q{SELECT jsonb_agg(e) FROM gputrace_explain(hours(3, 4), hours(0, 3), 'catalog', 'lookup') e})),
		"$name: JSON has the rows of gputrace_explain");
}
my $said = lines(@check);
sql(q{CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans')});
is(lines('check', split /\n/, sql(q{VALUES (gputrace_window('packed', hour(3), hour(4))), (gputrace_window('packed', hour(0), hour(3)))})),
	$said, 'chunks give the same');
sql(q{SELECT gputrace_create_store('stored', 'spans', schedule => 'none'); SELECT gputrace_run_store('stored')});
sql(qq{SELECT gputrace_create_report('s', 'stored', schedule => 'none', $trailing); SELECT gputrace_run_report('s', hour(3))});
is(sql('SELECT count(*), count(DISTINCT (places, began, example_trace)), count(example_trace) FROM gputrace_report_findings'), '2|1|2',
	'and a store gives a report the clues of its table');
sql(q{SELECT gputrace_drop_report('s'), gputrace_drop_store('stored')});

run_hours(4 .. 7);
is(sql('SELECT count(*), min(whereabouts), count(whereabouts) FROM gputrace_report_results'), '5|pod = pod-0|5',
	'each later window is held against the spans from before it began');
sql('DELETE FROM spans WHERE start_time < hour(8)');
run_hours(8);
is(findings('hour_of(last_window), whereabouts'), '8|pod = pod-0', 'the finding keeps its place when those are gone');
like(lines(qw(report r)), qr/^Where: pod=pod-0 .*\nNew in its service: version=2$/, 'and the report prints it');

define(q{plant_pods(0, 4), harm(3, 5, '{"pod": "pod-0"}', 90), harm(4, 5, '{}', 90)}, $trailing);
run_hours(3, 4);
is(findings('whereabouts') . ' ' . lines(qw(report r)), 'NULL Where: no attribute narrows it down', 'a fault that has spread lies nowhere');

define(q{plant_pods(0, 3), repeat_lookups(3, 4, '{"tenant": "tenant-3"}')}, $trailing);
like(gputrace(@check)->{out}, qr/GET \/item: more calls.*\n.*\n *Where: tenant=tenant-3;/, 'added calls are placed, though own time is as before');

define(q{plant_pods(0, 3), harm(3, 4, '{"tenant": "tenant-3"}', 90)}, $trailing);
like(lines(@check), qr/^Where: tenant=tenant-3;/, 'an inherited attribute counts');

# The role may read every column but the attributes.
sql(q{CREATE ROLE places_reader LOGIN;
	GRANT SELECT (trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error) ON spans TO places_reader});
{
	local $ENV{PGUSER} = 'places_reader';
	sql(qq{SELECT gputrace_create_report('r', 'spans', schedule => 'none', $trailing)});
	is(run_hours(3), 'regressed', 'a role that cannot read attributes gets the finding');
	is(lines(qw(report r)), 'Where a regression lies is not known, since the spans have no attributes to search.', 'and one line on why there is no more');
	my @own = ('check', split /\n/, sql('VALUES (hours(3, 4)), (hours(0, 3))'));
	is(lines(@own), lines(qw(report r)), 'from check too');
	my $all = join '', (map { gputrace(@$_, qw(-f html))->{out}, gputrace(@$_, qw(-f json))->{out} } \@own, [qw(report r)]),
	  map { sql("TABLE gputrace_internal.$_") } qw(results findings);
	like($all, qr/class="waterfall/, 'it sees the example trace');
	unlike($all, qr/tenant|pod-/, 'and no attribute anywhere');
	sql(q{SELECT gputrace_drop_report('r')});
}
sql('DROP OWNED BY places_reader; DROP ROLE places_reader');

is(lines('check', $check[1], sql(q{SELECT format('SELECT * FROM gputrace_profile(%L)', hours(0, 3))})),
	'Where a regression lies is not known, since profiles have no attributes to search.', 'profiles get their own line');
sql(q{SELECT gputrace_drop_report('r'); SELECT gputrace_create_report('r', 'spans', schedule => 'none', baseline => 'pinned', pinned => hours(0, 3));
	DELETE FROM spans WHERE start_time < hour(3)});
run_hours(3);
is(lines(qw(report r)), 'Where a regression lies is not known if there are no spans of it from before.', 'and so does a baseline without spans');

my $hostile = "\$name\$$hostile_name\$name\$";
define(q{plant_pods(0, 3), harm(3, 4, '{"pod": "pod-0"}', 90)}, $trailing);
sql("UPDATE spans SET attributes = jsonb_build_object($hostile, $hostile || (attributes ->> 'pod')) WHERE service = 'catalog'");
run_hours(3);
my $shown = $hostile_name =~ s/([\e\n]|\xC2\x9B)/join '', map { sprintf '\\x%02x', ord } split '', $1/ger;
for my $command (\@check, [qw(report r)])
{
	like(lines(@$command), qr/^Where: \Q$shown=${shown}pod-0;/, "$command->[0]: a hostile key and value stay text in the terminal");
	like(lines(@$command, qw(-f markdown)), qr/^Where: \Q``` $shown=${shown}pod-0 ```;/, "$command->[0]: in Markdown");
	unlike(gputrace(@$command, qw(-f html))->{out}, qr/<script|<img|\e/, "$command->[0]: in HTML");
	is_deeply(group(@$command)->{where}[0]{attributes}, { map { decode_utf8($_) } $hostile_name, "${hostile_name}pod-0" }, "$command->[0]: and in JSON");
}

done_testing();
