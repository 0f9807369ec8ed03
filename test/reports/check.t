#!/usr/bin/perl
# gputrace check: its operands, exit statuses and formats.
use strict;
use warnings;
use lib 'test/reports';
use Encode 'decode_utf8';
use JSON::PP 'decode_json';
use Reports;
use Test::More;

# From hour 0 to hour 1, "pay" gains 30 ms, "refund" 20, and 40% of "cart" fails, which is charged 40 ms.
sql(q{
	SELECT plant(0, 2, 'bank', 'pay', 10), plant(0, 2, 'bank', 'refund', 5), plant(0, 2, 'shop', 'cart', 10),
		plant(0, 2, 'shop', 'browse', 5, 1000), plant(1, 1, 'bank', 'pay', 40), plant(1, 1, 'bank', 'refund', 25),
		plant(1, 1, 'shop', 'cart', 10, 100, 40), plant(1, 1, 'shop', 'search', 7);
	CREATE VIEW before AS SELECT * FROM spans WHERE start_time < hour(1);
	CREATE VIEW after AS SELECT * FROM spans WHERE start_time >= hour(1) AND start_time < hour(2);
	CREATE VIEW mended AS SELECT * FROM spans WHERE start_time >= hour(2)});

sub outcome
{
	my $result = gputrace('check', @_);
	return "$result->{status} " . (split /\n/, $result->{out} || $result->{err})[0];
}

sub json { return decode_json(gputrace(qw(check --format json), @_)->{out}) }

# Percentiles are only within 1%.
my $text = gputrace(qw(check after before));
is("$text->{status} $text->{err}" . $text->{out} =~ s/ p50 .*; Errors/ Errors/gr =~ s/^ +Began: 2024-05-06 01:00:00 UTC or earlier\n//gmr, '1 ' . <<'END', 'text');
3 regressions in 2 services

  Current: after
  Baseline: before
  Read: 1,400 spans of 5 operations, by duration

Where a regression lies is not known, since the spans have no attributes to search.

Services by cost:
  bank: 50 ms, 2 regressions
  shop: 40 ms, 1 regression

Regressions:
  shop / cart: failing, cost 40 ms
      The error rate rose from 0% to 40% over 100 spans.
      Mean 10 ms to 10 ms; Errors 0% to 40%; Spans 100 to 100
      Example trace: t1-004
  bank / pay: slower, cost 30 ms
      Mean duration rose from 10 ms to 40 ms over 100 spans.
      Mean 10 ms to 40 ms; Errors 0% to 0%; Spans 100 to 100
      Example trace: t1-004
  bank / refund: slower, cost 20 ms
      Mean duration rose from 5 ms to 25 ms over 100 spans.
      Mean 5 ms to 25 ms; Errors 0% to 0%; Spans 100 to 100
      Example trace: t1-004

Other changes:
  shop / search: new
      It is not in the baseline, and has 100 spans now, with a mean duration of 7 ms and an error rate of 0%.
END

my $json = json(qw(after before --trace-url http://jaeger.example/trace/{trace_id}));
is_deeply([ @$json{qw(status measure span_count group_count regression_count)} ], [ 'regressed', 'duration', 1400, 5, 3 ], 'JSON');
is_deeply($json->{services},
	[ { service => 'bank', cost => 50, regression_count => 2 }, { service => 'shop', cost => 40, regression_count => 1 } ],
	'its services');
is_deeply([ @{ $json->{groups}[1] }{qw(operation is_regression current_mean example_trace_url)} ],
	[ 'pay', JSON::PP::true, 40, 'http://jaeger.example/trace/t1-004' ], 'its groups');
is_deeply([ @{ $json->{groups}[3] }{qw(operation baseline_mean)} ], [ 'search', undef ], 'with null for what is absent');

is(outcome(qw(mended before)), '0 No regressions', 'no regressions');
is(outcome(qw(after before --threshold 100)), '0 No regressions', '--threshold');
is(outcome(qw(after before --drift 2)), '0 No regressions', '--drift');
is(outcome(qw(after before --noise-floor 1e4 --measure duration)), '1 1 regression in 1 service', '--noise-floor leaves the errors');
is(outcome(q{SELECT * FROM mended WHERE service = 'shop'}, 'before'), '0 No regressions, but spans are missing', 'a silent service');
is(outcome('TABLE mended LIMIT 2', q{SELECT * FROM before WHERE trace_id = 't0-000'}), '0 Too few spans to tell', 'few spans');
like(outcome('TABLE mended LIMIT 0', 'before', '-f', $_), qr/^2 /, "no data is trouble, as $_") for qw(text markdown json html);
like(outcome('mended', 'TABLE before LIMIT 0'), qr/^2 No baseline/, 'and so is no baseline');

my %csv = map { $_ => sql("COPY (TABLE $_) TO STDOUT (FORMAT csv, HEADER)") . "\n" } qw(after before);
file("$_.csv", $csv{$_}) for keys %csv;
my @csv = qw(--duration-unit ms);

# "-" is standard input whatever tables there are, and a file may be named by a number that is no table's OID.
sql('CREATE TABLE "-" ()');
file('20240506', $csv{before});
is(outcome(@csv, @$_), '1 3 regressions in 2 services', "operands: @$_[0, 1]" =~ s/\s+/ /gr)
  for [qw(after.csv before.csv)], [qw(after before.csv)], [ '-', 'before', \$csv{after} ], [ 'after.csv', "TABLE\nbefore;" ],
  [qw(after 20240506)];
is(sql(q{SELECT count(*) FROM pg_class WHERE relname ~ '_file$' AND relpersistence <> 't'}), 0, 'files leave no table');
{
	local $ENV{PGOPTIONS} = '-c default_transaction_read_only=on -c search_path=pg_catalog';
	like(outcome(qw(public.after public.before -f html)), qr/^1 <!DOCTYPE/, 'tables need no writing, nor the extension on the path');
}

file('mended', $csv{before});
file('junk.json', '{"resourceSpans": [}');
for (
	[ ['after'], 'was given 1 argument' ],
	[ [qw(- -)], 'only one of' ],
	[ [qw(missing.json before)], '"missing.json" is not a table, a query or a file: No such file' ],
	[ [qw(a.b.c.d.json before)], 'is not a table, a query or a file' ],
	[ [qw(mended before)], 'both a file and a table' ],
	[ [qw(junk.json before)], 'junk.json' ],
	[ [ 'SELECT 1 AS operation', 'before' ], 'has no column' ],
	[ [qw(after before --format pdf)], 'not "pdf"' ],
	[ [qw(after before --drift much)], '--drift takes a number' ],
	[ [qw(after before --threshold -1)], 'threshold' ],
	[ [qw(after before --measure own-time)], 'span_id' ],
	[ [qw(after before --trace-url javascript:{trace_id})], 'takes an http or https URL' ],
	[ [qw(after before --trace-url http://jaeger.example/)], 'that holds {trace_id}' ],
	[ [qw(pg_class pg_class -d template1)], 'does not have the extension' ])
{
	like(outcome(@{ $_->[0] }), qr/^2 gputrace: error: .*\Q$_->[1]/, "refused: @{$_->[0]}");
}

sql(qq{
	CREATE VIEW many AS SELECT n AS operation, false AS is_error FROM generate_series(1, 53) n, generate_series(1, 20);
	CREATE VIEW hostile AS SELECT name AS service, name AS operation, name AS trace_id, false AS is_error
	FROM (SELECT \$name\$$hostile_name\$name\$) v (name), generate_series(1, 20)});

sub slowed { return map { "SELECT *, $_ AS duration FROM $_[0]" } 90, 10 }

like(gputrace('check', slowed('many'))->{out}, qr/^53 regressions .*^And 3 more/ms, 'a long list says what it leaves out');
is(scalar @{ json(slowed('many'))->{groups} }, 53, 'JSON leaves out nothing');

my @hostile = (slowed('hostile'), '--trace-url', 'https://tempo.example/x?a=1&copy;={"id":"{trace_id}"} (b)');
unlike(gputrace('check', '-f', $_, @hostile)->{out}, qr/[\x00-\x09\x0B-\x1F]|\xC2\x9B|^# end/m, "$_ has no control character")
  for qw(text markdown json html);
is(json(@hostile)->{groups}[0]{operation}, decode_utf8($hostile_name), 'JSON has a name as it is');

my $shown = $hostile_name =~ s/([\e\xC2\x9B\n])/sprintf '\\x%02x', ord $1/ger;
my $rendered = through('cmark-gfm --unsafe -e table -e autolink -e strikethrough', gputrace(qw(check -f markdown), @hostile)->{out});
my %entities = (lt => '<', gt => '>', quot => '"', amp => '&');
my %tags = map { $_ => 1 } $rendered =~ /<(\w+)/g;
is(join(' ', sort keys %tags), 'a br code h2 h3 li p strong ul', 'Markdown makes no element of a name');
is(scalar(grep { s/&(\w+);/$entities{$1}/gr eq $shown } $rendered =~ m{<code>(.*?)</code>}g), 4, 'and shows each as it is');
like($rendered, qr{<a href="https://tempo\.example/x\?a=1&amp;copy;=%7B%22id%22:%22%3C%2Ftitle%3E[\w%.~-]+%22%7D%20%28b%29">},
	'its link is the template, with the id encoded');

my $manual = read_file("$checkout/src/cli/gputrace.1") =~ s/\\-/-/gr;
is_deeply([ grep { $manual !~ /\Q$_\E\b/ } gputrace($_, '--help')->{out} =~ /^  (?:-\w,|   ) (--[\w-]+)/mg ], [],
	"the manual page has the options of $_") for qw(check report);

done_testing();
