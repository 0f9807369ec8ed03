# Whatever a source or a search path holds, it writes nothing, crashes nothing and changes no other answer.
use strict;
use warnings;
use lib 'test/safety';
use Calls;
use Test::More;

my $node = start_with_calls('sources');
my $session = open_session($node, q{CREATE TABLE target (n int); CREATE SEQUENCE counter; SET min_parallel_table_scan_size = 0});
my $backend = ask($session, 'SELECT pg_backend_pid()');

# Counts the spans of a source that runs some PL/pgSQL for its first.
sub reading_runs
{
	my ($body, $marking) = @_;
	ask($session, "CREATE OR REPLACE FUNCTION act() RETURNS boolean LANGUAGE plpgsql @{[ $marking // '' ]} AS \$\$BEGIN $body; RETURN true; END\$\$");
	return ask($session, q{SELECT span_count FROM gputrace_score_summary('SELECT * FROM small WHERE span_id > 1 OR act()', 'baseline')});
}

my $insert = 'INSERT INTO target VALUES (1)';
like(reading_runs($_), qr/ERROR: .*read-(only|write)/, "a source cannot $_")
  for $insert, 'TRUNCATE small', 'CREATE TABLE made ()', q{PERFORM nextval('counter')}, "SET transaction_read_only = off; $insert",
  "BEGIN SET TRANSACTION READ WRITE; EXCEPTION WHEN OTHERS THEN END; $insert", "PERFORM FROM gputrace_aggregate('small'); $insert";
like(reading_runs("BEGIN $_; EXCEPTION WHEN feature_not_supported THEN END; $insert"), qr/ERROR: .*read-only/, "nor write after $_")
  for 'RESET transaction_read_only', 'SET LOCAL transaction_read_only TO DEFAULT', q{PERFORM set_config('transaction_read_only', NULL, true)};
is(ask($session, q{SELECT reset_val, setting FROM pg_settings WHERE name = 'transaction_read_only'}), 'off|off', 'and the session can write as before');
like(reading_runs($insert, 'SECURITY DEFINER'), qr/ERROR: .*read-only/, 'nor write through a security definer');
is(ask($session, q{SELECT count(*), to_regclass('made'), (SELECT is_called FROM counter) FROM target}), '0||f', 'nothing was written');

my $inner = q{ASSERT (SELECT bool_and(outcome(kind, 'small') = 'right') FROM unnest('{score, analyze}'::text[]) kind)};
is(reading_runs($inner), 600, 'a source may call gputrace');
is(reading_runs(q{BEGIN PERFORM FROM gputrace_aggregate('SELECT *, 1 / (span_id - 70000) AS duration FROM large');
	EXCEPTION WHEN division_by_zero THEN END}), 600, 'and catch its error');
ask($session, 'SET parallel_setup_cost = 0');
is(reading_runs(q{PERFORM FROM gputrace_aggregate('SELECT * FROM small, pg_sleep(1)')}, 'PARALLEL SAFE'),
	600, 'workers that start during such a call do not take its job for theirs');
ask($session, 'RESET parallel_setup_cost');
like(reading_runs(q{PERFORM FROM gputrace_aggregate('SELECT * FROM small WHERE act()')}), qr/ERROR: /, 'one that never stops doing so ends in an error');

my $refused = qr/ERROR: .*can be called only by gputrace's own functions/;
my $aggregate = q{gputrace_internal.read_spans('1'::text, '1'::text, 1, false, NULL::text)};
like(ask($session, "SELECT $_"), $refused, "the reader's aggregate refuses a caller: $_")
  for $aggregate, "$aggregate OVER ()", 'gputrace_internal.read_spans(NULL::int)';
like(ask($session, "SET parallel_setup_cost = 0; SELECT $aggregate FROM large; RESET parallel_setup_cost"), $refused, 'in parallel too');
like(ask($session, q{SET gputrace.read_plan = 'ab'}), qr/ERROR: /, 'and its plan cannot be set');

# With the very columns of the summary, whose reading an error that was caught midway would leave half changed.
my $stray = q{PERFORM gputrace_internal.read_spans(span_id::text, operation::text, duration, is_error, NULL::text) FROM large};
like(reading_runs($stray), $refused, 'a function in a source cannot call it');
is(reading_runs("BEGIN $stray; EXCEPTION WHEN OTHERS THEN END"), 600, 'nor add a span by trying');

ask($session, q{SELECT outcome('score', 'small')});
my $held = descriptors($backend);
for my $workers (0, 2)
{
	is( ask($session, qq{
			BEGIN; SET LOCAL parallel_setup_cost = 0; SET LOCAL max_parallel_workers_per_gather = $workers;
			DO \$\$ BEGIN FOR n IN 1 .. 20 LOOP BEGIN
				PERFORM FROM gputrace_anomalies(format('SELECT *, 1 / (span_id - %s) AS duration FROM large', n * 7000), 'baseline');
				RAISE 'no error';
			EXCEPTION WHEN division_by_zero THEN END; END LOOP; END \$\$;
			INSERT INTO target VALUES (1); SELECT outcome('anomalies', 'large');
			SELECT count(*) FROM pg_ls_dir('base/pgsql_tmp') name WHERE name NOT LIKE '%gputrace%'}),
		"right\n0", "after errors caught in subtransactions, with $workers workers, the transaction goes on");
	is(descriptors($backend), $held, 'and holds nothing more');
	ok(eventually(sub { ask($session, 'SELECT count(*) FROM gputrace_jobs()') eq '0' }), 'nor does the engine');
	ask($session, 'COMMIT');
}

# Every built-in function, operator and type gets a namesake that fails, and that comes first.
is( ask($session, q{
		CREATE SCHEMA traps;
		DO $$ DECLARE made text; BEGIN FOR made IN
			WITH typed AS (SELECT * FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace AND NOT proargtypes::oid[]::regtype[] && '{internal, cstring, "\"any\"", unknown, void, trigger, event_trigger, language_handler, fdw_handler, index_am_handler, table_am_handler, tsm_handler, pg_ddl_command}')
			SELECT format('CREATE FUNCTION traps.%I(%s) RETURNS boolean LANGUAGE plpgsql AS %L', proname, oidvectortypes(proargtypes), 'BEGIN RAISE ''trapped''; END') FROM typed
			UNION ALL SELECT format('CREATE OPERATOR traps.%s (FUNCTION = traps.%I, LEFTARG = %s, RIGHTARG = %s)', oprname, proname, oprleft::regtype, oprright::regtype)
			FROM pg_operator JOIN typed ON typed.oid = oprcode WHERE oprleft <> 0
			UNION ALL SELECT format('CREATE TYPE traps.%I AS ()', typname) FROM pg_type WHERE typtype IN ('b', 'r') AND typname !~ '^_'
		LOOP EXECUTE made; END LOOP; END $$;
		CREATE TABLE traced AS SELECT *, span_id / 10 AS trace_id, span_id - 1 AS parent_span_id, start_time::timestamp AS end_time FROM small;
		SET search_path = traps, pg_catalog, public; SELECT 1 < 2; RESET search_path}) =~ /trapped/, 1, 'the traps are set');
my $window = q{gputrace_window(%s, '2024-05-01 00:00:10+00', '2024-05-01 00:01+00')};
for my $source (q{'traced'}, q{'small_packed'}, map { sprintf $window, $_ } q{'traced'}, sprintf($window, q{'small_packed'}))
{
	my $sql = join ';', map { "SELECT * FROM gputrace_$_" } (map { "$_($source)" } qw(score anomalies timeline histogram aggregate analyze pack profile)),
	  "compare($source, 'baseline')", "regressions($source, $source)", "explain($source, $source)";
	my $plain = ask($session, $sql);
	ok($plain !~ /ERROR/ && ask($session, "SET search_path = traps, pg_catalog, public; $sql; RESET search_path") eq $plain,
		"a hostile search path changes no answer on $source");
}

is(ask($session, 'SELECT pg_backend_pid()'), $backend, 'one backend lasted through it all');
$session->quit;
done_testing();
