#!/usr/bin/perl
# What check and report say of whole traces: entry points, calls, notes and near misses.
use strict;
use warnings;
use lib 'test/reports';
use Encode 'decode_utf8';
use JSON::PP 'decode_json';
use Reports;
use Test::More;

sql(read_file("$checkout/test/reports/traces.sql"));

sub json { return decode_json(gputrace(@_, qw(--format json))->{out}) }
sub named { return (grep { $_->{operation} eq $_[1] } @{ $_[0] })[0] }
sub text { return gputrace(@_)->{out} =~ s/^ +(Mean \d|Example|Where:|Began:).*\n//gmr =~ s/ \(finding \d+, new\)//gr }
sub section { return $_[1] =~ /^\Q$_[0]\E:\n(.*?)(?:^\n|\z)/ms ? $1 : '' }

# The cart goes from 1 query of 10 ms to 8. Two entry points share "look up", which goes from 10 ms to 40 and 30. A fifth of
# the payments fail. The home page goes from 4 calls to 1.
sql(q{
	SELECT serve(0, 2, 'GET /cart', 'front', 'query', 10, attributes => '{"db.query.text": "SELECT items"}'),
		serve(3, 3, 'GET /cart', 'front', 'query', 10, 8, attributes => '{"db.query.text": "SELECT items"}'),
		serve(0, 2, 'GET /a', 'index', 'look up', 10), serve(3, 3, 'GET /a', 'index', 'look up', 50),
		serve(0, 2, 'GET /b', 'index', 'look up', 10), serve(3, 3, 'GET /b', 'index', 'look up', 40),
		serve(0, 2, 'POST /pay', 'bank', 'charge', 10),
		serve(3, 3, 'POST /pay', 'bank', 'charge', 10, 1, 40, '{"otel.status_description": "card declined"}'),
		serve(0, 2, 'GET /', 'ads', 'pick', 5, 4), serve(3, 3, 'GET /', 'ads', 'pick', 5)});

my $entry_points = <<'END';
  front / GET /cart: slower
      Mean duration rose from 12 ms to 82 ms, by 583%, over 200 spans.
    - front / GET /cart: more calls, adds 70 ms to a request
          It waits for 8 calls of query ("SELECT items"), where it made 1, which adds 70 ms to each of 200 spans.
          Calls of front / query: 1 to 8 for each span (more calls)
  front / GET /a: slower
      Mean duration rose from 12 ms to 52 ms, by 333%, over 200 spans.
    - index / look up: slower, adds 40 ms to a request
          Mean own time rose from 10 ms to 45 ms over 400 spans.
  front / GET /b: slower
      Mean duration rose from 12 ms to 42 ms, by 250%, over 200 spans.
    - index / look up: slower, adds 30 ms to a request
  front / POST /pay: failing
      The error rate rose from 0% to 20%, over 200 spans.
    - bank / charge: failing, adds errors to 20% of requests
          The error rate rose from 0% to 20% over 200 spans. Its most common failure is "card declined".
END
my $text = text(qw(check after before));
like($text, qr/\A3 regressions in 3 services\n\n(  .*\n)+\nEntry points that got worse:/, 'entry points come first');
is(section('Entry points that got worse', $text), $entry_points, 'each with its findings, which are told in full once');
unlike($text, qr/^(Other r|R)egressions:/m, 'and not again');
like(section('Notes', $text), qr{\A  front / GET /: fewer calls\n.*1 call of pick.*made 4\.\n\z}, 'fewer calls are a note');

file("$_.csv", sql("COPY (SELECT trace_id, '1' || span_id AS span_id, '1' || parent_span_id AS parent_span_id, service, operation, kind, start_time,
	duration AS duration_ms, is_error, attributes FROM $_) TO STDOUT (FORMAT csv, HEADER)") . "\n") for qw(after before);
is(section('Entry points that got worse', text(qw(check after.csv before.csv))), $entry_points, 'files keep their attributes');

sql(q{SELECT gputrace_create_report('r', 'traces', schedule => 'none', baseline_length => '3 hours')});
run_hours(3);
is(section('Entry points that got worse', text(qw(report r))), $entry_points, 'a report says the same');

for my $command ([qw(check after before)], [qw(report r)])
{
	my $json = json(@$command);
	my $entries = $json->{entry_points};
	is_deeply([ map { "$_->{operation}: $_->{findings}[0]{operation}" } @$entries ],
		[ 'GET /cart: GET /cart', 'GET /a: look up', 'GET /b: look up', 'POST /pay: charge' ], "$command->[0]: JSON has the entry points");
	is_deeply([ map { [ @$_{qw(callee_operation baseline_calls current_calls verdict)} ] } @{ named($json->{groups}, 'GET /cart')->{calls} } ],
		[ [ 'query', 1, 8, 'more calls' ] ], "$command->[0]: and a group's calls");
	is_deeply(named($json->{groups}, 'charge')->{calls}, [], "$command->[0]: which may be none");
}

sql(q{SELECT gputrace_mute_finding(id) FROM gputrace_report_findings});
my $muted = gputrace(qw(report r));
like("$muted->{status} $muted->{out}", qr/\A0 No regressions but those muted or accepted; 4 entry points got worse\n.*to a request, muted\n/s,
	'muted findings still account for their entry points');

# Of the 9 operations, 5 say nothing.
is(scalar(() = section('All operations', gputrace(qw(check --all after before))->{out}) =~ /, z slow .*\n +Mean .*; Spans \d/g), 9,
	'--all lists every operation');
is_deeply([ map { scalar @$_ } map { @{ json(qw(check after before), @$_) }{qw(groups entry_points)} } [], ['--all'] ], [ 4, 4, 9, 5 ],
	'and in JSON every entry point too');

# A near miss has 60% of the threshold.
my $z = named(json(qw(check after before))->{groups}, 'charge')->{z_error};
my @pay = map { "SELECT * FROM $_ WHERE service = 'bank'" } qw(after before);
my @near = ('check', @pay, qw(--measure duration --threshold));
like(section('Near misses', text(@near, $z / 0.65)), qr{\A  bank / charge: unchanged, z [\d.]+ for failing, of the [\d.]+ needed\n}, 'a near miss');
is_deeply([ map { scalar @{ json(@near, $z / $_)->{near_misses} } } 1.1, 0.65, 0.55 ], [ 0, 1, 0 ], 'is neither a regression nor far from one');

my $orphans = gputrace('check', @pay);
like($orphans->{err}, qr/\Agputrace: warning: many spans lack their parents.*\ngputrace: detail: .*100%.*\ngputrace: hint: .*whole traces.*\n\z/,
	"the server's warning is given once, and whole");
like($orphans->{out}, qr{^ +(- )?bank / charge: failing}m, 'and the finding still is');

sql(q{
	CREATE FUNCTION counted() RETURNS SETOF traces LANGUAGE plpgsql
	AS $$ BEGIN RAISE WARNING 'read'; RETURN QUERY TABLE after; END $$});
is(gputrace(qw(check -f html), 'SELECT * FROM counted()', 'before')->{err}, "gputrace: warning: read\n", 'a source warns once');
my @roots = map { "SELECT * FROM $_ WHERE parent_span_id IS NULL" } qw(after before);
is(json('check', @$_)->{measure}, 'duration', 'without parents on both sides, durations are compared') for [@roots], [ 'after', $roots[1] ];

# With each failure standing for 4 spans, 160 of 320 fail.
my $weighted = 'SELECT trace_id, span_id, parent_span_id, service, operation, start_time, duration, is_error, '
  . 'CASE WHEN is_error THEN 4 ELSE 1 END AS sample_weight FROM after';
is(named(json('check', $weighted, 'before')->{groups}, 'charge')->{current_error_rate}, 0.5, 'sampling weights count');

# An internal span whose parent is lost is no entry point, and lies under none.
my @with_job = map { "SELECT * FROM $_->[0] UNION ALL SELECT 'job' || n, '1', 'lost', 'jobs', 'sweep', 'internal', now(), $_->[1], false, NULL, NULL "
	  . 'FROM generate_series(1, 50) n' } [ 'after', 90 ], [ 'before', 10 ];
like(section('Other regressions', text('check', @with_job)), qr{\A  jobs / sweep: slower, cost 80 ms\n.*\n\z}, 'a finding under no entry point follows');

# Each of 20 steps takes 60% longer. One step's times vary too much for that to show, but their sum varies far less.
sql(q{
	CREATE TABLE steps AS
	SELECT h, h || '-' || n AS trace_id, step::text AS span_id, '0' AS parent_span_id, 'step ' || chr(64 + step) AS operation,
		hour(h) + (sum(ms) OVER (PARTITION BY h, n ORDER BY step) - ms) * interval '1 ms' AS start_time, ms AS duration, false AS is_error
	FROM generate_series(0, 1) h, generate_series(1, 60) n, generate_series(1, 20) step,
		LATERAL (SELECT 1.6 ^ h * 10 * exp((hashint4(100 * n + step) & 1023) / 400.0)::float8) t (ms);
	INSERT INTO steps SELECT h, trace_id, '0', NULL, 'GET /all', hour(h), sum(duration), false FROM steps GROUP BY h, trace_id});
like(section('Entry points that got worse', text('check', map { "SELECT * FROM steps WHERE h = $_" } 1, 0)),
	qr{\A  GET /all: slower\n.*by 60%.*\n +No single operation below it passes a test\.\n\z}, 'an entry point is shown with no finding below it');

sql(q{TRUNCATE traces; SELECT serve(0, 0, 'GET /', 'bank', 'charge', 10, 3), serve(3, 3, 'GET /', 'bank', 'charge', 10, 3, 100)});
like(text(qw(check after before)), qr/charge: failing, adds 1\.5 errors to a request/, 'half the requests gain three errors each');

# Explanations quote only the start of a long text, so each attempt is short.
my @attempts = ('</p><script>alert(1)</script><img src="x">', '`a``b` @team :smile: [x](y) *z* www.example.com #12 &lt;', "a\e[31m\xC2\x9B2J\n# end");
for my $attempt (@attempts)
{
	sql(qq{
		TRUNCATE traces;
		SELECT serve(0, 0, 'GET /cart', 'front', 'query', 10, 1, 0, statement), serve(3, 3, 'GET /cart', 'front', 'query', 10, 8, 0, statement),
			serve(0, 0, 'POST /pay', 'bank', attempt, 10), serve(3, 3, 'POST /pay', 'bank', attempt, 10, 4),
			serve(0, 0, 'PUT /file', 'disk', 'write', 10),
			serve(3, 3, 'PUT /file', 'disk', 'write', 10, 1, 40, jsonb_build_object('otel.status_description', attempt))
		FROM (SELECT \$text\$$attempt\$text\$) t (attempt), jsonb_build_object('db.query.text', attempt) statement});
	my %out = map { $_ => gputrace(qw(check --all after before -f), $_)->{out} } qw(text markdown json html);
	my $shown = $attempt =~ s/([\e\xC2\x9B\n])/sprintf '\\x%02x', ord $1/ger;
	unlike($out{$_}, qr/[\x00-\x09\x0B-\x1F]|\xC2\x9B|^# end/m, "$_ has no control character") for sort keys %out;
	like($out{text}, qr/failure is "\Q$shown\E"/, 'text shows a message');
	like(named(decode_json($out{json})->{groups}, 'write')->{explanation}, qr/\Q${\ decode_utf8($attempt)}\E/, 'JSON has it as it is');
	unlike($out{html}, qr/<script|<img|&lt;/, 'HTML makes no element or entity of it');

	my $rendered = through('cmark-gfm --unsafe -e table -e autolink -e strikethrough', $out{markdown});
	my %tags = map { $_ => 1 } $rendered =~ /<(\w+)/g;
	is(join(' ', sort keys %tags), 'br code h2 h3 li strong ul', 'nor does Markdown');
	unlike($rendered =~ s{<code>.*?</code>}{}gr, qr/\@team|:smile:|#\d|alert/, 'which leaves none of it outside code spans');
}

SKIP:
{
	skip 'version 0.1.0 cannot be installed here', 2 unless sql(q{SELECT count(*) FROM pg_available_extension_versions WHERE (name, version) = ('gputrace', '0.1.0')});
	sql(q{DROP EXTENSION gputrace CASCADE; CREATE EXTENSION gputrace VERSION '0.1.0';
		SELECT gputrace_create_report('r', 'traces', schedule => 'none', baseline_length => '3 hours')});
	run_hours(3);
	like(section('Regressions', text(@$_)), qr{disk / write: failing}, "$_->[0] works on version 0.1.0") for [qw(check after before)], [qw(report r)];
}

done_testing();
