#!/usr/bin/perl
# The HTML, as Chromium shows it.
use strict;
use warnings;
use lib 'test/reports';
use Browser;
use Reports;
use Test::More;

plan skip_all => 'skipped: chromedriver is not installed' unless grep { -x "$_/chromedriver" } split /:/, $ENV{PATH};

my $hostile = "\$name\$$hostile_name\$name\$";
define(qq{plant(0, 9, 'bank', 'pay', 10), plant(7, 9, 'bank', 'pay', 100), plant(0, 9, 'shop', 'cart', 10),
	plant(9, 9, 'shop', 'cart', 10, 100, 60), plant(0, 9, $hostile, $hostile, 5), plant(9, 9, $hostile, $hostile, 35),
	plant(0, 9, repeat('w', 300), repeat('W', 300), 0), plant(9, 9, repeat('w', 300), repeat('W', 300), 9),
	plant(0, 8, 'mail', 'send', 5), plant(0, 9, 'shop', 'browse', 5), plant(8, 8, 'shop', 'browse', 50)}, q{baseline_length => '3 hours'});
sql("UPDATE spans SET trace_id = operation WHERE operation = $hostile; DELETE FROM spans WHERE start_time BETWEEN hour(5) AND hour(5.9)");
run_hours(3 .. 9);

my @html = qw(--format html --trace-url https://jaeger.example/trace/{trace_id}?a=1&lt=2);
file('report.html', gputrace(qw(report r), @html)->{out});
file('check.html', gputrace('check', @html, map { "SELECT * FROM spans WHERE $_ -- <b>" } 'start_time >= hour(9)', 'start_time < hour(3)')->{out});

# Whole traces: a slow lookup whose attributes are hostile, and single traces of odd shapes.
sql(read_file("$checkout/test/reports/$_.sql")) for qw(pods waterfalls);
define(q{plant_pods(0, 3), harm(3, 4, '{"pod": "pod-0"}', 90), harm(3, 4, '{"tenant": "tenant-3"}', 0, true)}, q{baseline_length => '3 hours'});
sql("UPDATE spans SET attributes = attributes - '{pod, address}'::text[] || jsonb_build_object($hostile, $hostile || repeat(attributes ->> 'pod', 30))
	WHERE service = 'catalog'");
run_hours(3);
file('report-clues.html', gputrace(qw(report r), @html)->{out});
file('check-clues.html', gputrace('check', @html, split /\n/, sql('VALUES (hours(3, 4)), (hours(0, 3))'))->{out});
file("$_.html", gputrace(qw(trace --format html --baseline usual waterfalls), $_)->{out}) for qw(order untidy);

my $browser = Browser->new;
END { local $?; $browser->quit if $browser }

sub each_of { return $browser->evaluate("return [...document.querySelectorAll('$_[0]')].map(e => $_[1])") }

# The least contrast of any text with what lies behind it, as WCAG defines that, and the page's own luminance.
my $colours = <<'END';
const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(c => c / 255)
	.map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
	.reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
const behind = e => { const c = getComputedStyle(e).backgroundColor; return c == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : c; };
const contrast = e => {
	const pair = [getComputedStyle(e)[e.ownerSVGElement ? 'fill' : 'color'], behind(e)].map(c => luminance(c) + 0.05);
	return Math.max(...pair) / Math.min(...pair);
};
const texts = [...document.querySelectorAll('main :not(title)')].filter(e => [...e.childNodes].some(n => n.data?.trim()));
return [Math.min(...texts.map(contrast)), luminance(behind(document.body))];
END

my $shown = $hostile_name =~ s/([\e\xC2\x9B\n])/sprintf '\\x%02x', ord $1/ger;

sub is_legible
{
	my ($page) = @_;
	for ([ 1200, 'light' ], [ 1200, 'dark' ], [ 340, 'light' ], [ 340, 'dark' ])
	{
		my ($width, $scheme) = @$_;
		my $name = "$page, $width px, $scheme";
		$browser->show("$page.html", $width, $scheme);
		each_of('details', 'e.open = true');
		my ($contrast, $luminance) = @{ $browser->evaluate($colours) };
		is($luminance > 0.5 ? 'light' : 'dark', $scheme, "$name: follows the scheme");
		cmp_ok($contrast, '>=', 4.5, "$name: all text stands out");
		is($browser->evaluate('return document.documentElement.scrollWidth'), $width, "$name: nothing sticks out");
		is_deeply([ grep { $_ < 9 } @{ each_of('svg text', 'e.getBoundingClientRect().height') } ], [], "$name: plots can be read");
	}
	is_deeply([ map { s{^file:.*/}{}r } grep { !/^data:/ } $browser->requests ], ["$page.html"], "$page: asks for nothing else");
	is_deeply([ $browser->console ], [], "$page: the browser has no complaint");
	is_deeply(each_of('script, img, main b:not(.services b)', 'e.outerHTML'), [], "$page: names make no elements");
}

for my $page (qw(report check))
{
	is_legible($page);
	is_deeply(each_of('.services li', 'e.firstChild.textContent + ": " + e.lastChild.textContent'),
		[ 'bank: 90 ms', 'shop: 60 ms', "$shown: 30 ms", 'w' x 300 . ': 9 ms' ], "$page: services by cost");
	is_deeply(each_of('.full .operation', 'e.textContent'), [ 'pay', 'cart', $shown, 'W' x 300 ], "$page: regressions by cost");
	is(each_of('.full .why', 'e.textContent')->[0], 'Mean duration rose from 10 ms to 100 ms over 100 spans.', "$page: with their sentences");
	my $links = each_of('a', 'e.href');
	is($links->[0], 'https://jaeger.example/trace/t9-004?a=1&lt=2', "$page: an example trace is a link");
	like($links->[2], qr{^https://jaeger\.example/trace/%3C%2Ftitle[\w%.~-]+\?a=1&lt=2$}, "$page: whatever its id");

	# "pay" took 8 to 12 ms and takes 80 to 120, so each side covers its own tick and not the other's.
	is_deeply($browser->evaluate(<<'END'), [ '10 ms', '100 ms' ], "$page: distributions lie where their axis says");
const plot = document.querySelector('.distribution');
const filled = (side, x) => [-9, 0, 9].some(near => plot.querySelector('path.' + side).isPointInFill(new DOMPoint(x + near, 100)));
return ['before', 'now'].map(side => [...plot.querySelectorAll('text')]
	.filter(tick => filled(side, +tick.getAttribute('x'))).map(tick => tick.textContent).join());
END
}

$browser->show('report.html', 1200, 'light');
is_deeply(each_of('h2', 'e.textContent'), [ 'Services by cost', 'Regressions', 'Resolved', 'Missing spans' ], 'a report\'s sections');
is("@{ each_of('.runs rect', 'e.classList[0]') }", 'good good unsure good bad bad bad', 'its runs, with no data apart from health');
is_deeply(each_of('.history figcaption', 'e.firstChild.textContent'), [ map { "$_, by window" } 'Time', 'Error rate', 'Time', 'Time' ],
	'each finding\'s history');

my $line = each_of('.history path.median', 'e.getAttribute("d")')->[0];
my @heights = $line =~ /[ML][\d.]+ ([\d.]+)/g;
is($line =~ tr/ML//cdr, 'MLLLLMLLL', 'which breaks at the empty window');
is(join('', map { $_ < $heights[0] ? '^' : '_' } @heights), '______^^^', 'and rises where the regression began');

for my $page (qw(report-clues check-clues))
{
	is_legible($page);
	like(each_of('.clue code', 'e.textContent')->[0], qr/^\Q$shown=$shown\Epod-0/, "$page: where it lies is text");
	is_deeply(each_of('.example .name', 'e.textContent + " " + getComputedStyle(e).fontWeight'), [ 'GET /item 400', 'lookup 700' ],
		"$page: the example trace is drawn, and the finding's span stands out");
	like(each_of('.example .subject summary', 'e.innerText')->[0], qr/\d+ times the usual\s+1\d\d ms\s+1\d\d ms\s+(10|9\.\d)[.\d]* ms$/,
		"$page: with its own time against the usual");
	is(each_of('.example .subject dt', 'e.textContent')->[2], $shown, "$page: and its attributes, as text");
}

is_legible('untidy');

# In units of 10 ms, of the trace's 300.
for my $width (1200, 340)
{
	$browser->show('order.html', $width, 'light');
	is_deeply(each_of('.line .track i', '(b => [b(e).left - b(e.parentNode).left, b(e).width]'
			  . '.map(x => Math.round(30 * x / b(e.parentNode).width)).join("+"))(x => x.getBoundingClientRect()) + " " + e.className'),
		[ '0+30 critical', '1+5 ', '2+14 critical', '3+12 critical', '18+10 critical' ], "$width px: bars lie where their spans ran");
}
is_deeply(each_of('.failed .name, .slow .name', 'e.textContent'), [ 'query', 'pay' ], 'the slow span and the failed one are marked');
is("@{ each_of('.slow dd', '+e.checkVisibility()') }" =~ tr/1//, 0, 'a line hides its attributes');
each_of('.slow summary', 'e.click()');
is(each_of('.slow dd', 'e.checkVisibility() && e.textContent')->[-1], 'SELECT 1', 'until it is clicked');

done_testing();
