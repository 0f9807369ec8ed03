#!/usr/bin/perl
# gputrace receive: the table that it creates, its partitions, and tables of the user's own.
use strict;
use warnings;
use lib 'test/cli/lib';
use Receiving;
use Loading;
use Protobuf;
use Test::More;
use POSIX 'strftime';

my $today = int(time / 86400);

sub name_of { return strftime('spans_%Y%m%d', gmtime(($today + $_[0]) * 86400)) }
sub on_day { return json_span($_[0], ($today + $_[1]) * 86400 + ($_[2] // 0) . '000000000') }
sub home { return sql("SELECT tableoid::regclass FROM spans WHERE operation = 'op $_[0]'") }
sub send_spans { return shift->post(json_batch(@_), $json)->{body} }

# The days are UTC's, whatever the session's zone and style.
my $receiver = do { local @ENV{qw(PGTZ PGDATESTYLE)} = ('Pacific/Kiritimati', 'SQL, DMY'); receiver() };
is( sql(q{SELECT string_agg(attname, ' ' ORDER BY attnum), pg_get_partkeydef('spans'::regclass) FROM pg_attribute
		WHERE attrelid = 'spans'::regclass AND attnum > 0}),
	'trace_id span_id parent_span_id service operation kind start_time duration is_error attributes label sample_weight|RANGE (start_time)',
	'the table has the loader\'s columns and a weight, and is partitioned by time');
ok(table_exists(name_of(2)), 'days are made ahead');

is(send_spans($receiver, on_day(1, 0), on_day(2, 0, -1), on_day(3, 365), on_day(4, -40), json_span(5, 1000), json_span(6, 0),
		json_span(7, '18446744073709551615')), '{}', 'spans of any time are taken');
is(home(1), name_of(0), 'midnight starts a day');
is(home(2), name_of(-1), 'a late span gets its day made');
is(home(3), name_of(365), 'so does one from next year');
is(join(' ', map { home($_) } 4 .. 7), join(' ', ('spans_default') x 4), 'old spans, and those with no usable start, share a partition');
is(sql("SELECT start_time FROM spans WHERE operation = 'op 5'"), '1970-01-01 00:00:00.000001+00', '1970 is kept as it came');

my $plan = sql(qq{SET enable_seqscan = off; EXPLAIN SELECT * FROM spans
	WHERE start_time >= to_timestamp($today * 86400::bigint) AND start_time < to_timestamp($today * 86400::bigint + 3600)});
is_deeply([ keys %{ { map { $_ => 1 } $plan =~ /spans_(?:\d+|default)/g } } ], [ name_of(0) ], 'a window reads one partition');
like($plan, qr/Index Cond: .*start_time/, 'by an index');
unlike(sql(q{SET enable_seqscan = off; EXPLAIN SELECT * FROM spans WHERE trace_id = 'abc'}), qr/Seq Scan|Filter/, 'a trace is found by indexes');

send_spans($receiver, map { on_day(100 + $_, 400 + $_) } 1 .. 200);
is(count('spans WHERE start_time > now() + interval \'399 days\''), 200, 'a clock that runs wild loses no span');
cmp_ok(count("pg_inherits WHERE inhparent = 'spans'::regclass"), '<=', 36, 'and makes 32 future partitions at most');

my $reader = hold_lock('SELECT FROM spans');
is(send_spans($receiver, on_day(8, -5)) . home(8), '{}spans_default', 'a long query costs a new day its partition, but no span');
like($receiver->messages, qr/could not add the partition of/, 'with a warning');
$reader->finish;
$receiver->stop;
$receiver = receiver();
is(send_spans($receiver, on_day(9, -5)) . home(9), '{}spans_default', 'that day then stays where it is');

sql('DROP TABLE spans');
is(send_spans($receiver, on_day(9, -5)) . home(9), '{}' . name_of(-5), 'a table that was dropped is made again, and knows no batch');
$receiver->stop;

sql('CREATE SCHEMA "My traces"');
my $long = '"My traces"."' . "it's 100%s; " x 5 . '"';
$receiver = receiver('--table', $long, '--no-attributes');
send_spans($receiver, on_day(1, 0)) for 1, 2;
is(sql("SELECT tableoid::regclass::text ~ '_[0-9]{8}\"\$', attributes FROM $long"), 't|NULL', 'a long and awkward name works');
$receiver->stop;

# A role that may only insert

my $role = "gputrace_receiver_$$";
sql("CREATE ROLE $role LOGIN; GRANT INSERT ON spans TO $role");
my @brief = (qw(receive --http 127.0.0.1:0 --grpc off));
like(gputrace(@brief, -U => $role)->{err}, qr/error: permission denied for table spans_batches/, 'a missing privilege stops it at the start');
sql("GRANT SELECT, INSERT, DELETE ON spans_batches TO $role");
$receiver = receiver(-U => $role);
is(send_spans($receiver, on_day(10, -5), on_day(11, -9)) . home(10) . ' ' . home(11), '{}' . name_of(-5) . ' spans_default',
	'with the documented ones it stores spans, but adds no partition');
$receiver->stop;
sql("DROP OWNED BY $role; DROP ROLE $role");

# The user's own

gputrace(qw(load --table plain), file('trace', zipkin(1)));
sql('ALTER TABLE plain ADD id serial; CREATE UNIQUE INDEX ON plain (span_id)');
$receiver = receiver(qw(--table plain));
like($receiver->post(batch(1, 2))->{body}, qr/duplicate key/, 'an existing table is used as it is, with its constraints');
is(sql("SELECT string_agg(operation, ', ' ORDER BY id) FROM plain"), 'op 1, op 2', 'and its own columns');
$receiver->stop;

sql('CREATE TABLE monthly (LIKE plain) PARTITION BY RANGE (start_time); ALTER TABLE monthly DROP id');
$receiver = receiver(qw(--table monthly));
like($receiver->post(batch(1, 2))->{body}, qr/^\x0A.\x08\x02.*no partition/s, 'it adds no partition to a table that it did not create');
$receiver->stop;

sql('ALTER TABLE plain ALTER duration TYPE bigint');
like(gputrace(@brief, qw(--table plain))->{err}, qr/error: column "duration" of table plain is bigint/, 'an unfit table stops it at the start');

done_testing;
