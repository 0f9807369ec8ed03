#!/usr/bin/perl
# The README: its finding is one that the demo prints, its SQL runs, and its index has every page.
use strict;
use warnings;
use lib 'test/reports';
use Reports;
use Test::More;

my $readme = read_file("$checkout/README.md");
my ($finding) = $readme =~ /^```\n(.*?)^```$/ms;
my ($statements) = $readme =~ /^```sql\n(.*?)^```$/ms;

sql("DROP TABLE spans CASCADE;\n\\set cluster NULL\n" . join '', map { read_file("$checkout/scripts/demo.d/$_.sql") } qw(shop report));
my $lines = join '.*\n *', map { quotemeta s/^ +//r } split /\n/, $finding;
like(gputrace(qw(report shop))->{out}, qr/$lines/, 'the finding is the demo\'s');

my $answers = sql("CREATE SCHEMA own;
	CREATE VIEW own.spans AS SELECT * FROM spans WHERE label = 'after';
	CREATE VIEW own.last_week AS SELECT * FROM spans WHERE label = 'before';
	SET search_path = own, public;" . $statements =~ s/CREATE EXTENSION/$& IF NOT EXISTS/r);
like($answers, qr/^payment\|Charge\|The error rate rose.*^\{"customer.region": "eu-west"\}.*\|GetProduct\|/ms, 'each query answers');

my ($index) = $readme =~ /^## Documentation(.*?)^## /ms;
my %linked = map { $_ => 1 } $index =~ m{\(docs/([^)#]+)}g;
is_deeply([ sort keys %linked ], [ sort map { s{.*/}{}r } glob "$checkout/docs/*.md" ], 'the index links each page, and no other');

done_testing();
