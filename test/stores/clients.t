#!/usr/bin/perl
# A store serves the table that gputrace receive makes, and is a source for reports and for the client's commands.
use strict;
use warnings;
use lib 'test/cli/lib';
use Receiving;
use Loading;
use Test::More;

sql('CREATE EXTENSION gputrace');

my $receiver = receiver();
my $number = 0;

sub send_from_days_ago
{
	my $spans = json_batch(map { json_span(++$number, (time - $_ * 86400) . '000000000') } @_);
	$receiver->post($spans, $json)->{status} == 200 or die $receiver->messages;
}

my $run = q{SELECT packed_spans, dropped_rows FROM gputrace_run_store('traces')};
my $spans = q{SELECT count(*), count(DISTINCT span_id) FROM gputrace_spans('traces')};
my $old_days = q{SELECT count(*) FROM pg_class WHERE relname ~ '^spans_\d+$' AND relname < to_char(now() - interval '3 days', '"spans_"YYYYMMDD')};

send_from_days_ago(0, 1, 5, 400, -400);
sql(q{SELECT gputrace_create_store('traces', 'spans', keep_rows => '2 days', schedule => 'none')});
is(sql("$run; $spans"), "3|2\n5|5", 'received spans are packed');
send_from_days_ago(0, 1, 9, 400);
is(sql("$spans; $old_days"), "9|9\n2", 'late ones count at once, also in a new partition');
is(sql("$run; $spans"), "3|2\n9|9", 'and once after a run');

# A snapshot of autovacuum's or of the receiver's can put it off.
wait_until('the emptied days are dropped', sub { sql("SELECT FROM gputrace_run_store('traces'); $old_days") == 0 });
send_from_days_ago(5);
is(sql("$spans; $run; $spans"), "10|10\n1|1\n10|10", 'a day that was dropped can still get a span');
is(gputrace(qw(trace traces abc --format json))->{out} =~ s/"operationName"//g, 10, 'gputrace trace finds a trace in chunks and rows');
is($receiver->stop, 0, 'the receiver is none the worse');

# Queries take 10 to 16 ms, but in the last hour four times as long for tenant 0. The hour before the last is packed,
# and of the last, every second trace is late.
sql(q{SELECT gputrace_drop_store('traces'); DROP TABLE spans; } . read_file("$checkout/test/stores/spans.sql") . q{
	CREATE TABLE clock AS SELECT date_trunc('hour', now()) - interval '3 hours' AS hour;
	SELECT plant('usual', 600, now() - hour + '30 minutes'), plant('slow', 600, now() - hour - '30 minutes') FROM clock;
	UPDATE spans SET duration = duration * 4 WHERE operation = 'query' AND substring(trace_id FROM 'slow (.*)')::integer % 3 = 0;
	CREATE TABLE late AS SELECT * FROM spans WHERE trace_id ~ 'slow.*[02468]$' AND operation = 'query';
	DELETE FROM spans WHERE span_id IN (SELECT span_id FROM late);
	SELECT gputrace_create_store('traces', 'spans', schedule => 'none');
	SELECT gputrace_run_store('traces');
	INSERT INTO spans TABLE late});

my %windows = map { $_ => [ split /\|/, sql("SELECT gputrace_window('$_', hour, NULL), gputrace_window('$_', NULL, hour) FROM clock") ] } qw(traces spans);

# What a query gives for a source's name, and for its last hour and the one before.
sub on { my ($source, $query) = @_; return sql(sprintf $query, map { "\$s\$$_\$s\$" } $source, @{ $windows{$source} }) }

sub gives_on_both
{
	my ($what, $query, $expected) = @_;
	like(on('traces', $query), $expected, "$what on a store");
	is(on('traces', $query), on('spans', $query), "$what is the same on the rows");
}

gives_on_both('gputrace_regressions', 'SELECT operation, verdict, explanation FROM gputrace_regressions(%2$s, %3$s) WHERE is_regression', qr/^query\|slower/);
gives_on_both('gputrace_explain', q{SELECT attributes, span_count, bad_count FROM gputrace_explain(%2$s, %3$s, 'shop', 'query')},
	qr/^\{"tenant": "0"\}\|200\|200$/);
gives_on_both('gputrace_trace', q{SELECT operation, own_time, usual_own_time FROM gputrace_trace(%2$s, 'slow 6', %3$s)}, qr/^query\|64\|/m);
gives_on_both('a report', q{
		BEGIN;
		SELECT FROM clock, gputrace_create_report('r', %1$s, baseline_length => '1 hour', schedule => 'none', since => hour);
		SELECT status, span_count FROM clock, gputrace_run_report('r', hour);
		SELECT operation, verdict, explanation FROM gputrace_report_findings;
		ROLLBACK}, qr/^regressed\|1800\nquery\|slower/);

my ($of_store, $of_rows) = map { gputrace('check', @{ $windows{$_} }) } qw(traces spans);
is_deeply([ @$of_store{qw(status err)} ], [ 1, '' ], 'gputrace check finds the regression in windows of a store');
is($of_store->{out} =~ s/SELECT .*//gr, $of_rows->{out} =~ s/SELECT .*//gr, 'and says what it says of the rows');
is(gputrace(qw(check traces spans))->{status}, 0, 'it takes a store by its name');

file('traces/one.json', zipkin(1));
like(gputrace(qw(check traces spans))->{err}, qr/"traces" is both a file and a store.*'"traces"' for the store/s, 'a folder of that name is ambiguous');
is(gputrace(qw(check "traces" spans))->{status}, 0, 'and the hint is right');

done_testing();
