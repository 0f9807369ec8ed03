#!/usr/bin/perl
# The demo's shop: gputrace blames what its release broke, and nothing else.
use strict;
use warnings;
use lib 'test/reports';
use JSON::PP 'decode_json';
use Reports;
use Test::More;

sql('DROP TABLE spans CASCADE;' . read_file("$checkout/scripts/demo.d/shop.sql"));
my $json = decode_json(gputrace(qw(check --format json), map { "SELECT * FROM spans WHERE label = '$_'" } qw(after before))->{out});

is_deeply([ map { "$_->{operation}: $_->{verdict}" } grep { $_->{is_regression} } @{ $json->{groups} } ],
	[ 'Reserve: more calls', 'Charge: failing', 'GetProduct: slower tail' ], 'the N+1 query, the failing payments and the slow pod');
is_deeply({ map { $_->{operation} => join ', ', map { $_->{operation} } @{ $_->{findings} } } @{ $json->{entry_points} } },
	{ 'POST /checkout' => 'Reserve, Charge', 'GET /product' => 'GetProduct' }, 'and the pages that wait for them');
is_deeply({ map { $_->{operation} => [ map { $_->{attributes} } @{ $_->{where} } ] } grep { $_->{is_regression} } @{ $json->{groups} } },
	{   Reserve => [ { 'service.version' => 42 } ],
		Charge => [ { 'customer.region' => 'eu-west' }, { 'service.version' => 42 } ],
		GetProduct => [ { 'k8s.pod.name' => 'catalog-5' }, { 'service.version' => 42 } ] }, 'the region, the pod and the new version');

done_testing();
