/*
 * gputrace check.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/support/commands.h"
#include "cli/load/loader.h"
#include "cli/load/read_options.h"
#include "cli/render/output.h"
#include "cli/check/read_comparison.h"

#define INSUFFICIENT_PRIVILEGE "42501"

/* CURRENT or BASELINE, as typed. */
typedef struct Operand
{
	char *word;
	const char *temporary_table; /* where its spans go if it is a file */
	bool is_file;                /* or a folder, or standard input */
} Operand;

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

static const Option listing_options[] = {
	{"all", 'a', NULL, "also list every operation, with its statistics", 0, option_set_flag},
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

/* An error would end a transaction, and is_table() provokes some, so this comes before the transaction. */
static bool
classify(PGconn *connection, Operand *operand, Failure *failure)
{
	const char *word = operand->word;
	bool is_standard_input = strcmp(word, "-") == 0;

	operand->is_file = is_standard_input || access(word, F_OK) == 0;

	int file_error = errno;

	if (!operand->is_file)
		return strpbrk(word, " \t\r\n(") != NULL || is_table(connection, word) ||
			   fail(failure, "\"%s\" is not a table, a query or a file: %s", word, strerror(file_error));
	if (is_standard_input || !is_table(connection, word))
		return true;
	failure_set_cause(failure, "\"%s\" is both a file and a table", word);
	return fail_hint(failure, "Write \"./%s\" for the file, or \"TABLE %s\" for the table.", word, word);
}

/* Makes an operand a source. A file goes into its temporary table. */
static bool
make_source(PGconn *connection, const Operand *operand, const ReadOptions *read, const char **source,
			Failure *failure)
{
	*source = operand->is_file ? operand->temporary_table : operand->word;
	if (!operand->is_file)
		return true;

	LoadOptions options = {
		.table = operand->temporary_table, .force = true, .in_callers_transaction = true, .read = *read};
	LoadResult result = {0};

	bool ok = load_files(connection, &options, &operand->word, 1, &result, failure);

	if (ok)
		load_print_warnings(&result);
	load_result_free(&result);
	return ok;
}

/*
 * Begins the transaction that holds the whole check, and loads the files. It is never committed: a connection
 * pool may hand the session to another client after any transaction, and that client must not find our
 * tables.
 */
static bool
open_sources(PGconn *connection, char *const *words, const ReadOptions *read, Comparison *comparison,
			 Failure *failure)
{
	Operand current = {.word = words[0], .temporary_table = "pg_temp.gputrace_current_file"};
	Operand baseline = {.word = words[1], .temporary_table = "pg_temp.gputrace_baseline_file"};

	return classify(connection, &current, failure) && classify(connection, &baseline, failure) &&
		   connection_run(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ", 0, NULL, failure) &&
		   make_source(connection, &current, read, &comparison->current, failure) &&
		   make_source(connection, &baseline, read, &comparison->baseline, failure) &&
		   connection_run(connection, "SET TRANSACTION READ ONLY", 0, NULL, failure);
}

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
	bool ok = connection != NULL && open_sources(connection, argv + first, &read, &comparison, failure) &&
			  extension_open(&extension, connection, failure) &&
			  read_comparison(&document, &extension, &comparison, output.format == OUTPUT_HTML, failure);

	connection_roll_back(connection);

	int status = ok ? output_document(&document, &output) : EXIT_TROUBLE;

	document_free(&document);
	g_free(extension.schema);
	PQfinish(connection);
	return status;
}
