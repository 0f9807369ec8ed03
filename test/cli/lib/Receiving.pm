# What the tests of gputrace receive share: a receiver on free ports of loopback, and clients for it.
# HTTP/1 is spoken on a bare socket, so that a test decides when each byte is sent. The rest goes through curl.
package Receiving;

use strict;
use warnings;
use Exporter 'import';
use IO::Socket::INET;
use IPC::Run qw(run start);
use Protobuf;
use Loading;
use Time::HiRes qw(sleep time);

our @EXPORT = qw(receiver batch json_batch json_span read_answer is_closed wait_until hold_lock wait_for_lock_waiter count);
our $protobuf = 'Content-Type: application/x-protobuf';
our $json = 'Content-Type: application/json';
push @EXPORT, qw($protobuf $json);

my %running;
my $started = 0;

# Not local to a call: a receiver may close a connection that a test is still writing to.
$SIG{PIPE} = 'IGNORE';

sub wait_until
{
	my ($what, $condition) = @_;
	for (my $until = time + 90; time < $until; sleep 0.02)
	{
		return 1 if $condition->();
	}
	die "waited in vain until $what";
}

sub count { return sql('SELECT count(*) FROM ' . ($_[0] // 'spans')) }

# A request in protobuf: for each number N, a span "op N" of N ms.
sub batch { return pb_request('shop', [ map { pb_span($_, "op $_", $_ * 1_000_000) } @_ ]) }

sub json_span
{
	my ($number, $start, $more) = @_;
	return sprintf '{"traceId":"%032x","spanId":"%016x","name":"op %d","startTimeUnixNano":"%s","endTimeUnixNano":"%s"%s}',
	  0xabc, $number, $number, ($start // '1790000000000000000') x 2, $more // '';
}

sub json_batch
{
	return '{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},'
	  . '"scopeSpans":[{"spans":[' . join(',', @_) . ']}]}]}';
}

# A session that has run the statement in a transaction. "finish" ends it.
sub hold_lock
{
	my $statements = "BEGIN; $_[0]; SELECT 'locked';\n";
	my $holder = start [qw(psql -XAtq -v ON_ERROR_STOP=1)], \$statements, \my $answer;
	$holder->pump until ($answer // '') =~ /locked/;
	return $holder;
}

sub wait_for_lock_waiter
{
	wait_until('COPY waits for a lock',
		sub { count("pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'COPY%'") > 0 });
}

# The time limit is long, so that a busy machine changes no answer. A later option overrides it.
sub receiver
{
	my $self = bless { files => 'receiver-' . ++$started };
	file("$self->{files}.$_", '') for qw(out err);
	$self->{pid} = fork // die $!;
	if ($self->{pid} == 0)
	{
		open STDOUT, '>>', "$self->{files}.out" and open STDERR, '>>', "$self->{files}.err" or die $!;
		exec qw(gputrace receive --http 127.0.0.1:0 --grpc 127.0.0.1:0 --connections 2 --timeout 90), @_ or die $!;
	}
	$running{ $self->{pid} } = 1;
	wait_until('the receiver listens', sub {
		die $self->messages if $self->messages =~ /^gputrace: error/m;
		@$self{qw(http grpc)} = read_file("$self->{files}.out") =~ m{HTTP on (\S+)\n.*gRPC on (\S+)\n};
		return $self->{grpc};
	});
	return $self;
}

sub messages { return read_file("$_[0]{files}.err") }
sub signal { return kill $_[1], $_[0]{pid} }

# Returns the exit status.
sub finish
{
	my ($self) = @_;
	waitpid $self->{pid}, 0;
	delete $running{ $self->{pid} };
	return $? & 127 ? 128 + ($? & 127) : $? >> 8;
}

sub stop
{
	my ($self, $signal) = @_;
	$self->signal($signal // 'TERM');
	return $self->finish;
}

# A new connection that has sent these bytes. Undefined if the port is closed.
sub open_with
{
	my ($self, $bytes) = @_;
	my $socket = IO::Socket::INET->new($self->{http} =~ s{.*//}{}r) or return;
	print {$socket} $bytes;
	return $socket;
}

sub head
{
	my (undef, $line, $length, @headers) = @_;
	return join "\r\n", "$line HTTP/1.1", 'Host: localhost', "Content-Length: $length", @headers, "\r\n";
}

sub take_headers
{
	my ($text) = @_;
	my %answer = map { /^([\w-]+): (.*?)\r?$/ ? (lc $1, $2) : () } split /\n/, $text;
	($answer{status}) = $text =~ m{.*^HTTP/\S+ (\d+)}ms;
	return \%answer;
}

# An answer is a hash of its headers, "status" and "body". The status is "closed" if there was none.
sub read_answer
{
	my ($socket) = @_;
	local $/ = "\r\n\r\n";
	my $answer = take_headers(<$socket> // return { status => 'closed' });
	read $socket, $answer->{body}, $answer->{'content-length'} // 0;
	return $answer;
}

sub is_closed { return !read $_[0], my $byte, 1 }

# Sends an export, and returns its socket without waiting for the answer.
sub begin_post
{
	my ($self, $body, @headers) = @_;
	return $self->open_with($self->head('POST /v1/traces', length $body, @headers ? @headers : $protobuf) . $body);
}

sub post { return read_answer(shift->begin_post(@_)) }

sub request
{
	my ($self, $line, $body, @headers) = @_;
	return read_answer($self->open_with($self->head($line, length($body // ''), @headers) . ($body // '')));
}

sub health { return $_[0]->request('GET /health')->{status} }

sub metric
{
	my ($self, $name) = @_;
	return $self->request('GET /metrics')->{body} =~ /^gputrace_receive_\Q$name\E (\S+)$/m ? $1 : die "no metric $name";
}

# The answer has the trailers among its headers.
sub curl
{
	my (undef, $url, $body, @options) = @_;
	run [ qw(curl -q -s --max-time 30 --noproxy * -D headers --data-binary @-), @options, $url ], \$body, \my $out;
	return { %{ take_headers(read_file('headers')) }, body => $out, curl => $? >> 8 };
}

# Its options are path, encoding (of a message that is compressed already), frame and curl.
sub grpc
{
	my ($self, $message, %options) = @_;
	return $self->curl(
		$self->{grpc} . ($options{path} // '/opentelemetry.proto.collector.trace.v1.TraceService/Export'),
		$options{frame} // pack('CN/a*', $options{encoding} ? 1 : 0, $message),
		$self->{grpc} =~ /^https/ ? '--http2' : '--http2-prior-knowledge',
		map({ ('-H', $_) } 'content-type: application/grpc', 'te: trailers',
			$options{encoding} ? "grpc-encoding: $options{encoding}" : ()),
		@{ $options{curl} // [] });
}

END { kill 'KILL', keys %running }

1;
