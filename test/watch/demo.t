#!/usr/bin/perl
# What scripts/demo --live starts once it has a database. test/sdk/getting-started takes the same on to an alert.
use strict;
use warnings;
use lib 'test/cli/lib';
use IPC::Run 'start';
use Receiving;
use Loading;
use Test::More;

# The demo must not take up what is meant for a real receiver and watcher.
$ENV{GPUTRACE_RECEIVE_TOKEN} = 's3cret';
$ENV{GPUTRACE_SLACK_URL} = 'no URL';

sub clients { return count(q{pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'gputrace%'}) }

sql('CREATE EXTENSION gputrace');
my $demo = start ["$checkout/scripts/demo.d/live"], \'', '>&', file('terminal', '');
END { $demo->kill_kill if $demo }
wait_until('it is up', sub { read_file('terminal') =~ /Ctrl-C/ });
my ($endpoint) = read_file('terminal') =~ m{OTEL_EXPORTER_OTLP_ENDPOINT=(http://127\.0\.0\.1:\d+) } or die read_file('terminal');

through("curl -sf --noproxy * -H Content-Type:application/json --data-binary \@- $endpoint/v1/traces", json_batch(json_span(1)));
is(count(q{gputrace_spans('traces')}), 1, 'a span sent to the address that it prints is in the store');
ok(wait_until('the store has run', sub { count('gputrace_stores WHERE last_run IS NOT NULL') }), 'which a watcher runs');
is(sql('SELECT name, source, window_length FROM gputrace_reports'), 'live|traces|00:00:10', 'and a report reads');
cmp_ok(clients(), '>', 0, 'its programs are connected');

$demo->signal('TERM');
$demo->finish;
is($demo->full_result(0), 0, 'a signal ends it');
ok(wait_until('they are gone', sub { clients() == 0 }), 'and them');
undef $demo;

done_testing();
