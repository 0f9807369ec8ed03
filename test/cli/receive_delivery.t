#!/usr/bin/perl
# gputrace receive: what it acknowledges is committed, and stored once, whatever happens to it or its client.
use strict;
use warnings;
use lib 'test/cli/lib';
use Receiving;
use Loading;
use Protobuf;
use Test::More;
use IO::Select;
use MIME::Base64;

sub rows { return count("spans WHERE operation = 'op $_[0]'") }
sub has_answer { return scalar IO::Select->new($_[0])->can_read(0) }

my $receiver = receiver();

my $lock = hold_lock('LOCK spans');
my $socket = $receiver->begin_post(batch(1));
wait_for_lock_waiter();
ok(!has_answer($socket), 'a batch that is not committed has no answer');
$lock->finish;
is(read_answer($socket)->{status} . ' ' . rows(1), '200 1', 'and gets it once it is');

# Sent again

is($receiver->post(batch(1))->{status}, 200, 'a batch that is sent again is acknowledged');
$receiver->post(through('gzip', batch(1)), $protobuf, 'Content-Encoding: gzip');
$receiver->grpc(batch(1));
is(rows(1), 1, 'and stored once, however it is compressed or carried');

$lock = hold_lock('LOCK spans');
$socket = $receiver->begin_post(batch(2));
wait_for_lock_waiter();
close $socket;
my @again = map { $receiver->begin_post(batch(2)) } 1 .. 3;
$lock->finish;
is(join(' ', map({ read_answer($_)->{status} } @again), rows(2)), '200 200 200 1',
	'so is one whose client gave up, and tried again while the first was under way');

$lock = hold_lock('LOCK spans');
$socket = $receiver->begin_post(batch(3));
wait_for_lock_waiter();
$receiver->stop('KILL');
$lock->finish;
is(read_answer($socket)->{status}, 'closed', 'a receiver that is killed has acknowledged nothing');
$receiver = receiver();
$receiver->post(batch($_)) for 1, 3;
is(rows(1) . rows(3), '11', 'the next one knows which batches were stored');

my $other = receiver(qw(--label other --timeout 1 --buffer 1 --connections 1));
$other->post(batch(1));
is(rows(1), 2, 'under another label a batch is new');

# The database is behind

$lock = hold_lock('LOCK spans');
$socket = $other->begin_post(batch(4));
wait_for_lock_waiter();
my $answer = $other->grpc(batch(5));
is($answer->{'grpc-status'}, 14, 'past --timeout, gRPC is told UNAVAILABLE');
is(decode_base64($answer->{'grpc-status-details-bin'} . '=='),
	pb_varint(1, 14) . pb_bytes(2, 'the database is behind')
	  . pb_bytes(3, pb_bytes(1, 'type.googleapis.com/google.rpc.RetryInfo'), pb_bytes(2, pb_bytes(1, pb_varint(1, 1)))),
	'with a RetryInfo of a second');
is(join(' ', @{ read_answer($socket) }{qw(status retry-after)}), '503 1', 'and HTTP is told 503 and Retry-After');
is($other->health, 503, 'the receiver is not healthy');
$lock->finish;
wait_until('both are acknowledged', sub { $other->post(batch(4))->{status} == 200 && $other->post(batch(5))->{status} == 200 });
is(rows(4) . rows(5) . ' ' . $other->health, '11 200', 'it recovers, and each is stored once');
$other->stop;

# A batch of 300 kB waits in its decoded form, which is about as large. 1 MiB has room for three, not four.
$other = receiver(qw(--buffer 1));
my @large = map { pb_request('shop', [ pb_span($_, 'op large', 1, pb_pair(9, 'text', pb_bytes(1, 'x' x 300_000))) ]) } 1 .. 8;
$lock = hold_lock('LOCK spans');
my @waiting;
for my $held (1 .. 3)
{
	push @waiting, $other->begin_post($large[ $held - 1 ]);
	wait_until('it is held', sub { $other->metric('buffered_bytes') > $held * 300_000 });
}
is(join(' ', map { @{ $other->post($_) }{qw(status retry-after)} } @large[ 3 .. 7 ]), join(' ', ('503 1') x 5),
	'when --buffer is full, further batches are told at once to try again');
cmp_ok($other->metric('buffered_bytes'), '<=', 2**20, 'and take no memory');
$lock->finish;
is(join(' ', map({ read_answer($_)->{status} } @waiting), map { $other->post($_)->{status} } @large[ 3 .. 7 ]),
	join(' ', (200) x 8), 'all are taken once the database moves');
is(rows('large'), 8, 'and stored');
$other->stop;

# A failure that is no span's fault

sql(q{CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE disk_full; END$$;
	CREATE TRIGGER full_disk BEFORE INSERT ON spans EXECUTE FUNCTION full_disk()});
is($receiver->post(batch(6))->{status}, 503, 'a full disk has the client try again');
like($receiver->messages, qr/warning: could not store spans: disk_full/, 'and is in the log');
sql('DROP TRIGGER full_disk ON spans');
is($receiver->post(batch(6))->{status} . ' ' . rows(6), '200 1', 'the failed attempt does not make the next a repeat');

sql('SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()');
is($receiver->post(batch(7))->{status} . ' ' . rows(7), '200 1', 'a connection that was lost while idle costs no retry');

# SIGTERM

$lock = hold_lock('LOCK spans');
my $taken = $receiver->begin_post(batch(8));
wait_for_lock_waiter();
my $request = $receiver->head('POST /v1/traces', length batch(9), $protobuf, 'Expect: 100-continue');
my $uploading = $receiver->open_with($request);
is(read_answer($uploading)->{status}, 100, 'an upload has begun');
my $idle = $receiver->open_with($receiver->head('GET /health', 0));
read_answer($idle);
$receiver->signal('TERM');
ok(is_closed($idle), 'SIGTERM closes idle connections');
ok(!$receiver->open_with(''), 'and the port');
print {$uploading} batch(9);
$lock->finish;
is(join(', ', map { "@{ read_answer($_) }{qw(status connection)}" } $taken, $uploading), '200 close, 200 close',
	'the batch that was waiting is acknowledged, and so is the upload');
close $_ for $idle, $taken, $uploading;
is($receiver->finish . ' ' . rows(8) . rows(9), '0 11', 'it exits with 0, and both are stored');

sql(q{UPDATE spans_batches SET received_at = now() - interval '25 hours'});
sql(q{INSERT INTO spans_batches VALUES (gen_random_uuid(), now() - interval '23 hours')});
receiver()->stop;
is(count('spans_batches'), 1, 'a batch is remembered for a day');

done_testing;
