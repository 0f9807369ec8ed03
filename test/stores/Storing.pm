# What the tests of stores that need a server of their own share.
package Storing;

use strict;
use warnings;
use Exporter 'import';
use IPC::Run 'start';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT = qw(start_server session $complete $partition_by_day);

# What differences() says of a store that has each span once.
our $complete = '0 missing, 0 extra';

# Makes "spans" a partitioned table, with the three days before today, and a default partition.
our $partition_by_day = q{
	ALTER TABLE spans RENAME TO truth;
	CREATE TABLE spans (LIKE truth INCLUDING ALL) PARTITION BY RANGE (start_time);
	CREATE TABLE spans_default PARTITION OF spans DEFAULT;
	SELECT format('CREATE TABLE spans_%s PARTITION OF spans FOR VALUES FROM (%L) TO (%L)', n,
	              now() - n * interval '24 hours' - '12 hours'::interval, now() - n * interval '24 hours' + '12 hours')
	FROM generate_series(1, 3) n \gexec
};

sub start_server
{
	my ($name, $settings) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);
	$node->init;
	$node->append_conf('postgresql.conf', "log_statement = none\nautovacuum = off\n" . ($settings // ''));
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION gputrace;' . slurp_file('test/stores/spans.sql'));
	return $node;
}

# A connection that stays open.
sub session
{
	my ($node) = @_;
	my $self = bless { input => '', output => '' };
	$self->{psql} = start [ qw(psql -XAtq), $node->connstr('postgres') ], \$self->{input}, '>&', \$self->{output};
	return $self;
}

sub begin_query
{
	my ($self, $sql) = @_;
	$self->{input} .= "$sql;\n\\echo <end>\n";
	$self->{psql}->pump_nb while length $self->{input};
}

# The rows, and any error.
sub answer
{
	my ($self) = @_;
	$self->{psql}->pump until $self->{output} =~ s/\A(.*?)\n?<end>\n//s;
	return $1;
}

sub query
{
	my ($self, $sql) = @_;
	$self->begin_query($sql);
	return $self->answer;
}

sub finish { $_[0]{psql}->finish }

1;
