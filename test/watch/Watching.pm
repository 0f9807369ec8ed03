# What the tests of gputrace watch share: a report over the last hours, and servers on loopback to send to.
package Watching;

use strict;
use warnings;
use lib 'test/reports';
use Exporter 'import';
use IO::Socket::INET;
use IPC::Run 'start';
use JSON::PP;
use POSIX '_exit';
use Reports;
use Time::HiRes qw(sleep time);

our @EXPORT = (@Reports::EXPORT, qw(wait_for begin_report go_through mock answer_with requests bodies start_watcher
	start_alertmanager stop));

delete @ENV{ grep { /^GPUTRACE_\w+_URL$|_proxy$/i } keys %ENV };
my @children;

sub wait_for
{
	my ($what, $condition) = @_;
	my $deadline = time + 180;
	until ($condition->())
	{
		die "timed out waiting for $what" if time > $deadline;
		sleep 0.1;
	}
	return 1;
}

# Hour 0 began a day ago or more, and by the report's clocks on the hour.
sql(sprintf q{
	CREATE OR REPLACE FUNCTION hour(n float8) RETURNS timestamptz RETURN to_timestamp(%d + 3600 * n);
	CREATE FUNCTION delay_for(last int) RETURNS interval RETURN now() - hour(last + 1.1)}, 3600 * (int(time / 3600) - 24));

# Starts again with a report "r" of which no window is due. Its first is hour 4. "browse" and "pay" are steady,
# unless the planting says otherwise.
sub begin_report
{
	my ($planting) = @_;
	define("plant(0, 12, 'shop', 'browse', 5), plant(0, 12, 'shop', 'pay', 10), $planting",
		q{baseline_length => '4 hours', since => hour(4), delay => delay_for(3)});
}

# Makes the windows up to this hour due.
sub go_through { sql("SELECT gputrace_alter_report('r', delay => delay_for($_[0]))") }

sub serve
{
	my ($listener, $name) = @_;
	while (my $client = $listener->accept)
	{
		my $head = do { local $/ = "\r\n\r\n"; <$client> } // next;
		read($client, my $body, ($head =~ /^Content-Length: (\d+)/mi)[0] // 0);
		my $rule = decode_json(read_file("$name.rule"));
		my $applies = $body =~ ($rule->{if} // '^') && (!$rule->{once} || unlink "$name.once");
		my $status = $applies ? $rule->{status} : 200;

		open my $log, '>>', "$name.log" or die $!;
		syswrite $log, encode_json({ time => time, head => $head, body => $body, status => $status }) . "\n";
		sleep 0.05 while $status eq 'silence' && read_file("$name.rule") =~ /silence/;
		next if $status !~ /^\d+$/;
		my ($header, $answer) = $applies ? @$rule{qw(header answer)} : ();
		print {$client} join("\r\n", "HTTP/1.1 $status Whatever", 'Connection: close', $header // (), '', $answer // 'ok');
	}
}

# Starts a server that notes each request and takes it. Returns its URL, whose path is a secret.
sub mock
{
	my ($name) = @_;
	my $listener = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 16) or die $!;
	answer_with($name, 200);
	my $pid = fork // die $!;
	if ($pid == 0)
	{
		$SIG{PIPE} = 'IGNORE';
		eval { serve($listener, $name) };
		_exit(1);
	}
	push @children, $pid;
	return 'http://127.0.0.1:' . $listener->sockport . '/hooks/s3cret';
}

# The status may be 'hang up' or 'silence'. The rest may give a header, an answer, a pattern "if" for the bodies
# that it applies to, and "once".
sub answer_with
{
	my ($name, $status, %rest) = @_;
	file("$name.once", '');
	rename file("$name.new", encode_json({ status => $status, %rest })), "$name.rule" or die $!;
}

sub requests { return -e "$_[0].log" ? map { decode_json($_) } read_file("$_[0].log") =~ /(.*)\n/g : () }

# The bodies that a mock has taken since this was last called.
my %seen;

sub bodies
{
	my ($name) = @_;
	my @all = requests($name);
	my @new = @all[ $seen{$name} // 0 .. $#all ];
	$seen{$name} = @all;
	return map { decode_json($_->{body}) } grep { $_->{status} eq '200' } @new;
}

# Its output goes to the file "watcher.log".
sub start_watcher
{
	my $watcher = start [ qw(gputrace watch --interval 1), @_ ], \'', '>&', file('watcher.log', '');
	push @children, $watcher->{KIDS}[0]{PID};
	return $watcher;
}

# Returns the exit status.
sub stop
{
	my ($harness, $signal) = @_;
	@children = grep { $_ != $harness->{KIDS}[0]{PID} } @children;
	$harness->signal($signal // 'TERM');
	$harness->finish;
	return $harness->full_result(0);
}

# It notifies the URL of each alert at once, and forgets its alerts when it stops. Returns it, and its address.
# The rest goes into its route.
sub start_alertmanager
{
	my ($pager, $address, %rest) = @_;
	file('alertmanager.yml', encode_json({
		route => { receiver => 'pager', group_by => ['...'], group_wait => '0s', group_interval => '1s', %rest },
		receivers => [ { name => 'pager', webhook_configs => [ { url => $pager } ] } ] }));
	my $server = start [ qw(prometheus-alertmanager --config.file=alertmanager.yml --storage.path=alertmanager
		--cluster.listen-address=), '--web.listen-address=' . ($address // '127.0.0.1:0') ], \'', '>&', file('alertmanager.log', '');
	push @children, $server->{KIDS}[0]{PID};
	wait_for('Alertmanager', sub { read_file('alertmanager.log') =~ /Listening on" address=(\S+)/ and $address = $1 });
	return ($server, $address);
}

END { kill 'KILL', @children }

1;
