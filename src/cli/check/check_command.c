/*
 * gputrace check.
 */
#include <stdlib.h>

#include "cli/support/commands.h"
#include "cli/load/read_options.h"
#include "cli/render/output.h"
#include "cli/check/operands.h"
#include "cli/check/read_comparison.h"

static const char description[] =
	"Usage: gputrace check [OPTION]... CURRENT BASELINE\n\n"
	"Prints what has regressed from BASELINE to CURRENT. Each is a table, a store, a query, or what\n"
	"\"gputrace load\" reads: a trace file, a folder, or - for standard input. Nothing is stored.\n";

static const char examples[] =
	"Examples:\n"
	"  gputrace check today last_week\n"
	"  gputrace check --format markdown branch.json main.json\n"
	"  gputrace check --format html run.json \"SELECT * FROM spans WHERE label = 'v41'\" >check.html\n\n"
	"The exit status is 0 for no regressions, 1 for some, and 2 for trouble, which includes\n"
	"having nothing to compare. See also \"man gputrace\".\n";

static bool
set_number(const Option *option, void *field, const char *value, Failure *failure)
{
	Nanos ignored;

	if (!decimal_parse(text_of(value), 0, &ignored))
		return fail(failure, "--%s takes a number, not \"%s\"", option->name, value);
	return option_set_string(option, field, value, failure);
}

static bool
set_measure(const Option *option, void *field, const char *value, Failure *failure)
{
	static const char *const measures[] = {"auto", "own time", "duration"};
	int choice;

	return option_set_choice(option, &choice, value, failure) &&
		   option_set_string(option, field, measures[choice - 1], failure);
}

static const Option sensitivity_options[] = {
	{"drift", 0, "FRACTION", "how much healthy times move; lower it to hear more",
	 offsetof(Comparison, drift), set_number},
	{"threshold", 0, "NUMBER", "standard errors that make a change real", offsetof(Comparison, threshold),
	 set_number},
	{"noise-floor", 0, "MS", "ignore changes far below this", offsetof(Comparison, noise_floor), set_number},
	{"measure", 0, "auto|own-time|duration", "what to compare", offsetof(Comparison, measure), set_measure},
	{0},
};

static const Option listing_options[] = {
	{"all", 'a', NULL, "also list every operation, with its statistics", 0, option_set_flag},
	{0},
};

int
check_command(int argc, char **argv, Failure *failure)
{
	OutputOptions output = {.format = OUTPUT_TEXT};
	Comparison comparison = {0};
	bool lists_all = false;
	ReadOptions read = {0};
	ConnectionOptions connection_options = {0};
	const OptionGroup groups[] = {
		output_option_group(&output),
		{"Listing", listing_options, &lists_all},
		{"Sensitivity (as in gputrace_regressions)", sensitivity_options, &comparison},
		read_option_group(&read),
		connection_option_group(&connection_options),
	};
	int first;

	if (!options_parse(&(Usage){description, examples, groups, G_N_ELEMENTS(groups)}, argc, argv, &first,
					   failure))
		return EXIT_TROUBLE;
	if (argc - first != 2)
		failure_set_cause(failure, "check takes CURRENT and BASELINE, but was given %d argument%s",
						  argc - first, argc - first == 1 ? "" : "s");
	else if (strcmp(argv[first], "-") == 0 && strcmp(argv[first + 1], "-") == 0)
		failure_set_cause(failure, "only one of CURRENT and BASELINE can be standard input");
	if (has_failed(failure))
	{
		failure_set_hint(failure, "Try \"gputrace check --help\".");
		return EXIT_TROUBLE;
	}

	PGconn *connection = connection_open(&connection_options, failure);
	Document document = {.current = argv[first], .baseline = argv[first + 1], .lists_all = lists_all};
	Extension extension = {0};
	bool ok = connection != NULL &&
			  operands_open(connection, argv[first], argv[first + 1], &read, &comparison.current,
							&comparison.baseline, failure) &&
			  extension_open(&extension, connection, failure) &&
			  read_comparison(&document, &extension, &comparison, output.format == OUTPUT_HTML, failure);

	connection_roll_back(connection);

	int status = ok ? output_document(&document, &output) : EXIT_TROUBLE;

	document_free(&document);
	g_free(extension.schema);
	PQfinish(connection);
	return status;
}
