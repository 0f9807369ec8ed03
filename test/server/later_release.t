# What a later release left behind, values or function declarations, gets a clear error and harms nothing.
use strict;
use warnings;
use lib 'test/server';
use Fixture;
use Test::More;

my $node = start_server('later_release');

# Input refuses such values, so a cast stands in for the standby or the downgrade that would bring them.
query($node, q{
	CREATE CAST (bytea AS gputrace_chunk) WITHOUT FUNCTION;
	CREATE CAST (bytea AS gputrace_sketch) WITHOUT FUNCTION;
	CREATE CAST (bytea AS gputrace_group_profile) WITHOUT FUNCTION;
	CREATE TABLE spans AS SELECT 'pay' AS operation, n AS duration, false AS is_error, now() AS start_time FROM generate_series(1, 100) n;
	CREATE TABLE packed AS SELECT chunk FROM gputrace_pack('spans');
	CREATE TABLE groups AS SELECT * FROM gputrace_aggregate('spans');
	CREATE TABLE profiles AS SELECT * FROM gputrace_profile('spans')});

my %types = (
	gputrace_chunk => {
		table => 'packed', column => 'chunk', version_offset => 36,
		readers => [
			map({ "gputrace_$_('later')" } qw(score anomalies score_summary timeline histogram aggregate analyze pack unpack own_time profile)),
			map({ ("gputrace_$_('later', 'spans')", "gputrace_$_('spans', 'later')") } qw(score compare compare_summary regressions calls entry_points)),
			q{gputrace_aggregate(gputrace_window('later', '2000-01-01', '2000-01-02'))} ] },
	gputrace_sketch => {
		table => 'groups', column => 'duration_sketch', version_offset => 0,
		readers => [ q{gputrace_aggregate('later')}, 'later, gputrace_percentile(duration_sketch, 0.5)' ] },
	gputrace_group_profile => {
		table => 'profiles', column => 'profile', version_offset => 0,
		readers => [
			q{gputrace_profile('later')},
			map({ ("gputrace_$_('later', 'profiles')", "gputrace_$_('spans', 'later')") } qw(regressions calls entry_points)),
			'later, gputrace_profile_summary(profile)' ] });

for my $type (sort keys %types)
{
	my ($table, $column, $offset, $readers) = @{ $types{$type} }{qw(table column version_offset readers)};
	my $store = sub {
		query($node, "DROP TABLE IF EXISTS later; CREATE TABLE later AS TABLE $table; UPDATE later SET $column = ($_[0])::$type");
	};
	my $errors = sub { error_of($node, $_[0]) };
	my $later = "set_byte(${column}::text::bytea, $offset, 200)";

	# A later format may be shorter than today's header.
	for my $value ($later, "substr($later, 1, $offset + 1)")
	{
		$store->($value);
		like($errors->("SELECT count(*) FROM $_"), qr/a $type has the unknown format version 200/, "$_ refuses $value") for @$readers;
	}
	is(query($node, "SELECT get_byte(${column}::text::bytea, $offset) FROM later"), 200, "a later $type can still be dumped");

	$store->("substr(${column}::text::bytea, 1, $offset + 3)");
	like($errors->("SELECT count(*) FROM $_"), qr/a stored $type is damaged/, "$_ refuses a $type that is cut short") for @$readers;
}

query($node, q{
	CREATE FUNCTION more_arguments(source text, unknown integer) RETURNS TABLE (service text, operation text) AS 'gputrace', 'gputrace_aggregate' LANGUAGE c;
	CREATE FUNCTION fewer_arguments(spans text) RETURNS TABLE (span_index bigint, trace_id text) AS 'gputrace', 'gputrace_score' LANGUAGE c;
	CREATE FUNCTION more_columns(profile gputrace_group_profile, OUT a text, OUT b bigint, OUT c bigint, OUT d bigint, OUT e bigint,
		OUT f float8, OUT g gputrace_sketch, OUT h text, OUT i text, OUT unknown text)
	RETURNS SETOF record AS 'gputrace', 'gputrace_profile_summary' LANGUAGE c});
like(error_of($node, q{SELECT more_arguments('spans', 1)}), qr/library is older .* more_arguments.*reconnect/s, 'an unknown argument is not ignored');
like(error_of($node, q{SELECT more_columns(profile) FROM profiles}), qr/library is older .* more_columns/, 'an unknown column is not left unset');
like(error_of($node, q{SELECT fewer_arguments('spans')}), qr/library is newer .* fewer_arguments.*ALTER EXTENSION/s, 'a missing argument is not read');

done_testing();
