# Headless Chromium, through its WebDriver. No host name resolves in it.
package Browser;

use strict;
use warnings;
use Cwd 'abs_path';
use File::Temp 'tempdir';
use HTTP::Tiny;
use IPC::Run qw(start timeout);
use JSON::PP;

sub new
{
	my ($class) = @_;
	my $driver = start [qw(chromedriver --port=0)], \undef, '>&', \(my $log = ''), my $patience = timeout(60);
	$driver->pump until $log =~ /successfully on port (\d+)/;
	my ($port) = $log =~ /successfully on port (\d+)/;
	$patience->reset;

	my $self = bless { driver => $driver, url => "http://127.0.0.1:$port/session" }, $class;
	my @arguments = (qw(--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --hide-scrollbars),
		'--host-resolver-rules=MAP * ~NOTFOUND', '--user-data-dir=' . tempdir(CLEANUP => 1));
	my $wishes = { 'goog:chromeOptions' => { args => \@arguments }, 'goog:loggingPrefs' => { browser => 'ALL', performance => 'ALL' } };
	$self->{url} .= '/' . $self->call('', { capabilities => { alwaysMatch => $wishes } })->{sessionId};
	return $self;
}

sub call
{
	my ($self, $path, $body, $method) = @_;
	my $reply = HTTP::Tiny->new(proxy => undef, http_proxy => undef)
	  ->request($method // 'POST', "$self->{url}$path", { content => encode_json($body) });
	die "$path: $reply->{content}" unless $reply->{success};
	return decode_json($reply->{content})->{value};
}

sub devtools { return $_[0]->call('/goog/cdp/execute', { cmd => $_[1], params => $_[2] }) }
sub evaluate { return $_[0]->call('/execute/sync', { script => $_[1], args => [] }) }

# Each gives what is new since it was last called.
sub console { return map { $_->{message} } @{ $_[0]->call('/se/log', { type => 'browser' }) } }

sub requests
{
	return map { $_->{params}{request}{url} } grep { $_->{method} eq 'Network.requestWillBeSent' }
	  map { JSON::PP->new->decode($_->{message})->{message} } @{ $_[0]->call('/se/log', { type => 'performance' }) };
}

# The scheme is light or dark.
sub show
{
	my ($self, $file, $width, $scheme) = @_;
	$self->call('/url', { url => 'about:blank' });
	$self->requests;
	$self->devtools('Emulation.setDeviceMetricsOverride',
		{ width => $width, height => 800, deviceScaleFactor => 1, mobile => $width < 600 ? JSON::PP::true : JSON::PP::false });
	$self->devtools('Emulation.setEmulatedMedia', { features => [ { name => 'prefers-color-scheme', value => $scheme } ] });
	$self->call('/url', { url => 'file://' . abs_path($file) });
}

sub quit
{
	my ($self) = @_;
	eval { $self->call('', {}, 'DELETE') };
	$self->{driver}->kill_kill;
}

1;
