/*
 * gputrace report.
 */
#include <stdlib.h>

#include "cli/support/commands.h"
#include "cli/render/output.h"
#include "cli/report/read_run.h"

static const char description[] = "Usage: gputrace report [OPTION]... NAME\n\n"
								  "Prints the latest run of one of your scheduled reports. The SQL function\n"
								  "gputrace_create_report defines one.\n";

static const char examples[] =
	"Examples:\n"
	"  gputrace report hourly\n"
	"  gputrace report --at '2025-03-08 09:30' --format json hourly\n"
	"  gputrace report --format html --trace-url 'http://localhost:16686/trace/{trace_id}' hourly "
	">report.html\n\n"
	"The exit status is 0 for no regressions, 1 for some that are not muted, and 2 for trouble,\n"
	"which includes a run that failed, had no data or is out of date. See also \"man gputrace\".\n";

static const Option run_options[] = {
	{"at", 0, "TIME", "the run of the window that holds this time", 0, option_set_string},
	{0},
};

int
report_command(int argc, char **argv, Failure *failure)
{
	const char *at = NULL;
	OutputOptions output = {.format = OUTPUT_TEXT};
	ConnectionOptions connection_options = {0};
	const OptionGroup groups[] = {
		{"Run", run_options, &at},
		output_option_group(&output),
		connection_option_group(&connection_options),
	};
	int first;

	if (!options_parse(&(Usage){description, examples, groups, G_N_ELEMENTS(groups)}, argc, argv, &first,
					   failure))
		return EXIT_TROUBLE;
	if (argc - first != 1)
	{
		failure_set_cause(failure, "report takes one NAME, but was given %d", argc - first);
		failure_set_hint(failure, "Try \"gputrace report --help\".");
		return EXIT_TROUBLE;
	}

	PGconn *connection = connection_open(&connection_options, failure);
	Document document = {0};
	Extension extension = {0};
	bool ok =
		connection != NULL &&
		connection_run(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", 0, NULL, failure) &&
		extension_open(&extension, connection, failure) &&
		read_run(&document, &extension, argv[first], at, output.format == OUTPUT_HTML, failure);

	connection_roll_back(connection);

	int status = ok ? output_document(&document, &output) : EXIT_TROUBLE;

	document_free(&document);
	g_free(extension.schema);
	PQfinish(connection);
	return status;
}
