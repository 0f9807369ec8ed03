# What the tests of reports share. Using it gives the test a database of its own, with the extension and spans.sql.
package Reports;

use strict;
use warnings;
use lib 'test/cli/lib';
use Exporter 'import';
use IPC::Run 'run';
use Loading;

our @EXPORT = (@Loading::EXPORT, qw(psql_output define run_hours findings $hostile_name));

# It tries to be markup, a mention, a link, a table's cell, SQL and a terminal's escapes.
our $hostile_name = qq{</title><script>alert(1)</script><img src="x"> `a``b` \@team [x](y) *z* \\| '; -- \e[31m\xC2\x9B2J\n# end};

# All that psql prints, errors and notifications too.
sub psql_output
{
	run [qw(psql -XAtq)], \$_[0], '>&', \my $output;
	return $output;
}

# Starts again with only a report "r" over "spans", and only the spans that a query plants.
sub define
{
	my ($planting, $arguments) = @_;
	sql(qq{
		SELECT gputrace_drop_report(name) FROM gputrace_reports;
		TRUNCATE spans;
		SELECT $planting;
		SELECT gputrace_create_report('r', 'spans', schedule => 'none', $arguments)});
}

# Runs each hour in turn, and returns their statuses.
sub run_hours
{
	return join ', ', split /\n/, sql(join '', map { "SELECT status FROM gputrace_run_report('r', hour($_));" } @_);
}

sub findings
{
	my $columns = shift // 'operation, state, hour_of(first_window), hour_of(last_window), hour_of(resolved_window)';
	return join '; ', split /\n/, sql("SELECT $columns FROM gputrace_report_findings ORDER BY id");
}

sql('CREATE EXTENSION gputrace;' . read_file("$checkout/test/reports/spans.sql"));

1;
