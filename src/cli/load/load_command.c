/*
 * gputrace load.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/support/commands.h"
#include "cli/support/connection.h"
#include "cli/load/loader.h"
#include "cli/load/read_options.h"
#include "cli/support/terminal.h"

static const char description[] =
	"Usage: gputrace load [OPTION]... FILE...\n\n"
	"Loads traces into a table, and creates it if need be. Either every file is loaded or none.\n"
	"A FILE is OTLP JSON or protobuf, Jaeger JSON, Zipkin v2 JSON, Chrome trace events, CSV, or\n"
	"what OpenTelemetry's Python, Go or Java SDK printed, plain or compressed with gzip or zstd.\n"
	"It may be a folder, or - for standard input.\n";

static const char examples[] =
	"Examples:\n"
	"  gputrace load -d mydb traces.jsonl.gz\n"
	"  gputrace load --label v42 --table perf.spans exports/\n"
	"  gputrace load --service trainer pytorch-profile.json\n"
	"  gputrace load --column operation=Endpoint --column duration=Took --duration-unit ms requests.csv\n"
	"  xz -dc spans.csv.xz | gputrace load -\n\n"
	"The exit status is 0 if the files were loaded, and 2 if not. See also \"man gputrace\".\n";

static const Option load_options[] = {
	{"table", 't', "NAME", "the table, named as in SQL (default: spans)", offsetof(LoadOptions, table),
	 option_set_string},
	{"label", 0, "TEXT", "the value of the label column, such as a release", offsetof(LoadOptions, label),
	 option_set_string},
	{"force", 0, NULL, "load a file again under the same label", offsetof(LoadOptions, force),
	 option_set_flag},
	{0},
};

static void
print_count(uint64_t count, const char *noun, const char *after)
{
	printf("%" PRIu64 " %s%s%s", count, noun, count == 1 ? "" : "s", after);
}

static void
print_summary(const LoadResult *result)
{
	fputs("Loaded ", stdout);
	print_count(result->span_count, "span", " (");
	print_count(result->error_count, "error", ") from ");
	print_count(result->file_count, "file", result->created_table ? " into the new table " : " into ");
	print_safely(stdout, result->table);
	puts(".");
}

int
load_command(int argc, char **argv, Failure *failure)
{
	LoadOptions options = {.table = "spans"};
	ConnectionOptions connection_options = {0};
	const OptionGroup groups[] = {
		{"Table", load_options, &options},
		read_option_group(&options.read),
		connection_option_group(&connection_options),
	};
	int first;

	if (!options_parse(&(Usage){description, examples, groups, G_N_ELEMENTS(groups)}, argc, argv, &first,
					   failure))
		return EXIT_TROUBLE;
	if (first == argc)
	{
		failure_set_cause(failure, "no file given");
		failure_set_hint(failure,
						 "Name files or folders, or - for standard input. Try \"gputrace load --help\".");
		return EXIT_TROUBLE;
	}

	PGconn *connection = connection_open(&connection_options, failure);
	LoadResult result = {0};
	bool ok =
		connection != NULL && load_files(connection, &options, argv + first, argc - first, &result, failure);

	if (ok)
	{
		load_print_warnings(&result);
		print_summary(&result);
	}
	load_result_free(&result);
	PQfinish(connection);
	return ok ? EXIT_SUCCESS : EXIT_TROUBLE;
}
