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
	[ 'SELECT stock: slower', 'Charge: failing', 'GET /product: new dependency' ], 'the slow query, the failing payments and the added call');
is_deeply({ map { $_->{operation} => join ', ', map { $_->{operation} } @{ $_->{findings} } } @{ $json->{entry_points} } },
	{ 'POST /checkout' => 'SELECT stock, Charge', 'GET /product' => 'GET /product' }, 'and the pages that wait for them');

done_testing();
