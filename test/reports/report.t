#!/usr/bin/perl
# gputrace report: which run it shows, its findings' states, and its exit statuses.
use strict;
use warnings;
use lib 'test/reports';
use JSON::PP 'decode_json';
use Reports;
use Test::More;

sub outcome
{
	my $result = gputrace('report', @_);
	return "$result->{status} " . (split /\n/, $result->{out} || $result->{err})[0];
}

sub states
{
	my $json = decode_json(gputrace(qw(report -f json r), @_)->{out});
	return join ', ', map { "$_->{operation} $_->{state}" . ($_->{is_muted} ? ' muted' : '') } @{ $json->{groups} };
}

define(q{plant(0, 9, 'bank', 'pay', 10), plant(0, 9, 'shop', 'cart', 10), plant(0, 9, 'shop', 'browse', 10),
	plant(4, 9, 'bank', 'pay', 40), plant(4, 4, 'shop', 'browse', 50), plant(5, 9, 'shop', 'cart', 30)}, q{baseline_length => '3 hours'});
is(outcome('r'), '2 gputrace: error: report "r" has not run yet', 'a report that has not run');
is(outcome('x'), qq{2 gputrace: error: role "$ENV{PGUSER}" has no report "x"}, 'one that does not exist');
like(outcome(), qr/^2 .*takes one NAME/, 'none');
run_hours(3);
is(outcome('r'), '0 No regressions', 'a healthy run');

run_hours(4, 5);
my $text = gputrace(qw(report r));
is("$text->{status} $text->{err}" . $text->{out} =~ s/^ +(Mean \d|Example).*\n//gmr, '1 ' . <<'END', 'the latest run');
2 regressions in 2 services

  Report: r
  Window: 2024-05-06 05:00 to 2024-05-06 06:00 UTC
  Source: spans
  Baseline: the 3 hours before
  Read: 300 spans of 3 operations, by duration

Where a regression lies is not known, since the spans have no attributes to search.

Services by cost:
  bank: 30 ms, 1 regression
  shop: 20 ms, 1 regression

Regressions:
  bank / pay: slower, cost 30 ms (finding 2, ongoing since 2024-05-06 04:00 UTC)
      Mean duration rose from 10 ms to 40 ms over 100 spans.
      Began: 2024-05-06 04:00:00 UTC
  shop / cart: slower, cost 20 ms (finding 3, new)
      Mean duration rose from 10 ms to 30 ms over 100 spans.
      Began: 2024-05-06 05:00:00 UTC

Resolved:
  shop / browse: unchanged (finding 1, resolved, opened 2024-05-06 04:00 UTC)
      Mean duration went from 10 ms to 10 ms, which chance and drift can explain.
END
is_deeply([ @{ decode_json(gputrace(qw(report -f json r))->{out}) }{qw(report status window_start window_end error is_overdue)} ],
	[ 'r', 'regressed', '2024-05-06T05:00:00+00:00', '2024-05-06T06:00:00+00:00', undef, JSON::PP::false ], 'as JSON');
is(states('--at', '2024-05-06 04:59'), 'browse new, pay new', 'an earlier run has the findings as they stood');
like(outcome(qw(r --at 2024-05-06T01:00)), qr/^2 .*has not run for 2024-05-06T01:00/, 'a window that was only read is no run');
like(outcome(qw(r --at teatime)), qr/^2 .*invalid input syntax/, 'nor is a word a time');

sql('SELECT gputrace_mute_finding(2)');
is(outcome('r') . states(), '1 1 regression in 1 servicepay ongoing muted, cart new, browse resolved', 'a muted finding does not count');
sql('SELECT gputrace_accept_finding(3)');
is(outcome('r'), '0 No regressions but those muted or accepted', 'nor does an accepted one');

sql('SELECT gputrace_mute_finding(2, NULL); ALTER TABLE spans RENAME TO hidden');
run_hours(6);
is(outcome('r') . states(), '2 The run failedpay ongoing', 'a failed run is trouble, and hides no open finding');
like(gputrace(qw(report r -f), $_)->{out}, qr/spans\S* does not exist/, "$_ gives its cause") for qw(text markdown json html);
sql('ALTER TABLE hidden RENAME TO spans');
run_hours(10);
like(outcome('r'), qr/^2 No data/, 'so is one with no data');

define(q{plant(0, 3, 'bank', 'pay', 10)}, q{baseline_length => '3 hours', since => hour(3)});
run_hours(3);
like(gputrace(qw(report r))->{out}, qr/out of date: a later window has been due since 2024-05-06 05:05 UTC/, 'a scheduler has stopped');
is(outcome('r') . outcome(qw(r --at 2024-05-06T03:00)), '2 No regressions0 No regressions', 'which is trouble, unless the window was asked for');

done_testing();
