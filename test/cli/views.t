#!/usr/bin/perl
# The views of docs/views.md, taken from the page itself, over the tables of views.sql.
use strict;
use warnings;
use lib 'test/cli/lib';
use Loading;
use Test::More;

sql(read_file("$checkout/test/cli/views.sql"));
sql('CREATE EXTENSION gputrace');

my ($example, @blocks) = read_file("$checkout/docs/views.md") =~ /^```sql\n(.*?)^```/msg;
my %statements = map { /CREATE VIEW (\w+)_spans/ ? ($1 => $_) : die "no view in $_" } @blocks;
is_deeply([ sort keys %statements ], [qw(jaeger mlflow otel phoenix promscale query)], 'a view for each product');

for my $product (sort keys %statements)
{
	my $view = "$product.${product}_spans";
	my $service = $product eq 'mlflow' ? 'experiment 3' : 'shop';
	my $trace = '4bf92f3577b34da6a3ce929d0e0e4736';
	sql("SET search_path = $product; $statements{$product}");

	# A zone other than UTC shows a time that lost its own.
	is( sql(qq{SET timezone = 'Asia/Tokyo';
			SELECT trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error
			FROM $view ORDER BY start_time}),
		"$trace|00f067aa0ba902b7|NULL|$service|order|2026-09-21 23:13:20+09|10|f\n"
		  . "$trace|ffffffffffffff01|00f067aa0ba902b7|$service|pay|2026-09-21 23:13:20.001+09|2.5|t",
		"$product: the spans");

	# "order" scores (10 - 6) / 2 = 2, and "pay" (2.5 - 0.5) / 0.5 + (1 - 0.25) = 4.75.
	is( sql(qq{
			SELECT span_count, anomaly_count, invalid_count, max_score, max_trace_id, max_span_id
			FROM gputrace_score_summary('$view', \$\$
				SELECT '$service' AS service, * FROM (VALUES ('order', 6, 2, 0), ('pay', 0.5, 0.5, 0.25))
					AS groups (operation, duration_mean, duration_stddev, error_rate)\$\$)}),
		"2|1|0|4.75|$trace|ffffffffffffff01", "$product: their scores");
}

# Among n spans that are alike, one that differs is sqrt(n) deviations from the mean. The example wants 30 or more.
is( sql(qq{
		SET search_path = phoenix, public;
		INSERT INTO spans SELECT s.* FROM spans s, generate_series(1, 35) WHERE name = 'order';
		INSERT INTO spans VALUES (9, 7, 'slow', NULL, 'order', '2026-09-21 14:13:20', '2026-09-21 14:13:20.047', 'OK');
		$example}) =~ s/^\d+\|\w+\|//r,
	'slow|shop|order|2026-09-21 14:13:20+00|47|f|11|6|0|6|t|NULL', "the page's example");

for ([ '[["error", 0, "true"]]', 't' ], [ '[["otel.status_code", 0, "ERROR"]]', 't' ], [ 'null', 'f' ])
{
	is(sql("UPDATE jaeger.spans SET tags = '$_->[0]'; SELECT DISTINCT is_error FROM jaeger.jaeger_spans"),
		$_->[1], "jaeger: the tags $_->[0]");
}
is( sql(q{UPDATE otel.otel_traces SET "StatusCode" = 'STATUS_CODE_ERROR'; SELECT bool_and(is_error) FROM otel.otel_spans}),
	't', 'otel: the older status');
is( sql(q{ALTER TYPE ps_trace.status_code RENAME VALUE 'error' TO 'STATUS_CODE_ERROR';
		SELECT operation FROM promscale.promscale_spans WHERE is_error}),
	'pay', 'promscale: the older status');

done_testing;
