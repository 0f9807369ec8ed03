/*
 * gputrace check.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "ingest/base/memory.h"
#include "cli/support/commands.h"
#include "cli/load/loader.h"
#include "cli/load/read_options.h"
#include "cli/render/output.h"
#include "cli/check/read_comparison.h"

#define INSUFFICIENT_PRIVILEGE "42501"

static const char description[] =
	"Usage: gputrace check [OPTION]... CURRENT BASELINE\n\n"
	"Prints what has regressed from BASELINE to CURRENT. Each is a table, a query, or what\n"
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

/* The server refuses some words as names, and those are no table's. It has a better error for a closed
 * schema. */
static bool
is_table(PGconn *connection, const char *word)
{
	/* From version 16 on, to_regclass() passes any number through, whether or not a table has that OID. */
	static const char query[] =
		"SELECT FROM pg_catalog.pg_class WHERE oid OPERATOR(pg_catalog.=) pg_catalog.to_regclass($1)";
	PGresult *result = PQexecParams(connection, query, 1, NULL, &word, NULL, NULL, 0);
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	bool found = PQntuples(result) == 1 || (state != NULL && strcmp(state, INSUFFICIENT_PRIVILEGE) == 0);

	PQclear(result);
	return found;
}

/* Makes an operand a source. A file goes into the temporary table. */
static bool
resolve(PGconn *connection, char *operand, const char *table, const ReadOptions *read, const char **source,
		Failure *failure)
{
	bool is_standard_input = strcmp(operand, "-") == 0;
	bool is_file = is_standard_input || access(operand, F_OK) == 0;
	int file_error = errno;

	if (is_file && !is_standard_input && is_table(connection, operand))
	{
		failure_set_cause(failure, "\"%s\" is both a file and a table", operand);
		return fail_hint(failure, "Write \"./%s\" for the file, or \"TABLE %s\" for the table.", operand,
						 operand);
	}
	if (!is_file)
	{
		*source = operand;
		return strpbrk(operand, " \t\r\n(") != NULL || is_table(connection, operand) ||
			   fail(failure, "\"%s\" is not a table, a query or a file: %s", operand, strerror(file_error));
	}

	LoadOptions options = {.table = table, .force = true, .read = *read};
	LoadResult result = {0};

	options.read.no_attributes = true;

	bool ok = load_files(connection, &options, &operand, 1, &result, failure);

	if (ok)
		load_print_warnings(&result);
	load_result_free(&result);
	*source = table;
	return ok;
}

int
check_command(int argc, char **argv, Failure *failure)
{
	OutputOptions output = {.format = OUTPUT_TEXT};
	Comparison comparison = {0};
	ReadOptions read = {0};
	ConnectionOptions connection_options = {0};
	const OptionGroup groups[] = {
		output_option_group(&output),
		{"Sensitivity (as in gputrace_regressions)", sensitivity_options, &comparison},
		read_option_group(&read),
		connection_option_group(&connection_options),
	};
	int first;

	if (!options_parse(&(Usage){description, examples, groups, lengthof(groups)}, argc, argv, &first,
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
	Document document = {.current = argv[first], .baseline = argv[first + 1]};
	Extension extension = {0};
	int status = EXIT_TROUBLE;

	if (connection != NULL &&
		resolve(connection, argv[first], "pg_temp.current_file", &read, &comparison.current, failure) &&
		resolve(connection, argv[first + 1], "pg_temp.baseline_file", &read, &comparison.baseline, failure) &&
		extension_open(&extension, connection, failure) &&
		read_comparison(&document, &extension, &comparison, output.format == OUTPUT_HTML, failure))
		status = output_document(&document, &output);
	document_free(&document);
	free(extension.schema);
	PQfinish(connection);
	return status;
}
