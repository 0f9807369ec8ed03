/*
 * gputrace trace.
 */
#include <stdlib.h>

#include "ingest/base/text.h"
#include "cli/support/commands.h"
#include "cli/render/page.h"
#include "cli/check/operands.h"
#include "cli/trace/jaeger_output.h"

#define MAX_LINES 2000
#define TRACE_ID_DIGITS 32

typedef enum TraceFormat
{
	TRACE_TEXT = 1,
	TRACE_HTML,
	TRACE_JSON
} TraceFormat;

typedef struct TraceOptions
{
	const char *baseline;
	TraceFormat format;
	bool shows_all;
} TraceOptions;

static const char description[] =
	"Usage: gputrace trace [OPTION]... SOURCE TRACE_ID\n\n"
	"Prints one trace as a waterfall, with each span's own time, the critical path and the failed\n"
	"spans. SOURCE is a table, a store, a query, or what \"gputrace load\" reads. Nothing is stored.\n";

static const char examples[] =
	"Examples:\n"
	"  gputrace trace spans 4bf92f3577b34da6a3ce929d0e0e4736\n"
	"  gputrace trace --baseline main.json --format html branch.json 4bf92f3577b34da6 >trace.html\n\n"
	"The exit status is 0, or 2 for trouble, such as a trace that is not there.\n"
	"See also \"man gputrace\".\n";

static const Option trace_options[] = {
	{"baseline", 'b', "SOURCE", "spans or profiles that give the usual own times",
	 offsetof(TraceOptions, baseline), option_set_string},
	{"format", 'f', "text|html|json", "what to print (default: text); the JSON is Jaeger's",
	 offsetof(TraceOptions, format), option_set_choice},
	{"all", 'a', NULL, "give every span a line of its own", offsetof(TraceOptions, shows_all),
	 option_set_flag},
	{0},
};

static PGresult *
query_trace(const Extension *extension, const char *source, const char *id, const char *baseline,
			Failure *failure)
{
	return query_waterfalls(extension,
							"SELECT $2::text AS trace_id, ordinality AS place, *, 0 AS omitted"
							" FROM @.gputrace_trace($1::text, $2::text, $3::text) WITH ORDINALITY",
							3, (const char *[]){source, id, baseline}, failure);
}

/* As "gputrace load" stores it: a hex id in lower case, and padded. The caller frees it. */
static char *
as_loaded(const char *typed)
{
	g_autofree char *id = g_strstrip(g_strdup(typed));
	size_t length = strlen(id);

	if (length == 0 || length > TRACE_ID_DIGITS || strspn(id, "0123456789abcdefABCDEF") < length)
		return g_steal_pointer(&id);

	char *padded = g_strnfill(TRACE_ID_DIGITS, '0');

	for (size_t i = 0; i < length; i++)
		padded[TRACE_ID_DIGITS - length + i] = ascii_lower(id[i]);
	return padded;
}

/* The id may be one that was copied from a file or from Jaeger, which leaves out leading zeroes. */
static PGresult *
find_trace(const Extension *extension, const char *source, const char *id, const char *baseline,
		   Failure *failure)
{
	g_autofree char *loaded = as_loaded(id);
	PGresult *result = query_trace(extension, source, id, baseline, failure);

	if (result == NULL || PQntuples(result) > 0 || strcmp(loaded, id) == 0)
		return result;
	PQclear(result);
	return query_trace(extension, source, loaded, baseline, failure);
}

static void
write_page(const Waterfall *waterfall)
{
	page_begin(waterfall->trace_id, "gputrace trace");
	print_escaped("<header>\n<h1>Trace <code>", waterfall->trace_id, "</code></h1>\n");
	printf("<p class=\"aside\">%s", phrase_trace(waterfall).text);
	if (waterfall->start_time != NULL)
		print_escaped(", from ", waterfall->start_time, "");
	puts("</p>\n</header>\n<section class=\"trace\">");
	write_waterfall_html(waterfall);
	puts("</section>");
	page_end();
}

static void
print_trace(const PGresult *result, const TraceOptions *options)
{
	static void (*const writers[])(const Waterfall *) = {
		[TRACE_TEXT] = write_waterfall_text, [TRACE_HTML] = write_page, [TRACE_JSON] = write_jaeger};
	Waterfall waterfall = waterfall_open(result, row_text((Row){result, 0}, "trace_id"));

	if (options->format != TRACE_JSON)
		waterfall_make_lines(&waterfall, options->shows_all ? 0 : MAX_LINES);
	writers[options->format](&waterfall);
	waterfall_free(&waterfall);
}

static bool
check_operands(int count, char **words, const TraceOptions *options, Failure *failure)
{
	if (count != 2)
		failure_set_cause(failure, "trace takes SOURCE and TRACE_ID, but was given %d argument%s", count,
						  count == 1 ? "" : "s");
	else if (strcmp(words[0], "-") == 0 && g_strcmp0(options->baseline, "-") == 0)
		failure_set_cause(failure, "only one of SOURCE and --baseline can be standard input");
	return !has_failed(failure) || fail_hint(failure, "Try \"gputrace trace --help\".");
}

static bool
require_update(const Extension *extension, Failure *failure)
{
	if (extension->has_calls)
		return true;
	failure_set_cause(failure, "version 0.1.0 of the extension cannot show a trace");
	return fail_hint(failure, "Have a superuser run: ALTER EXTENSION gputrace UPDATE");
}

int
trace_command(int argc, char **argv, Failure *failure)
{
	TraceOptions options = {.format = TRACE_TEXT};
	ReadOptions read = {0};
	ConnectionOptions connection_options = {0};
	const OptionGroup groups[] = {
		{"Waterfall", trace_options, &options},
		read_option_group(&read),
		connection_option_group(&connection_options),
	};
	int first;

	if (!options_parse(&(Usage){description, examples, groups, G_N_ELEMENTS(groups)}, argc, argv, &first,
					   failure) ||
		!check_operands(argc - first, argv + first, &options, failure))
		return EXIT_TROUBLE;

	PGconn *connection = connection_open(&connection_options, failure);
	Extension extension = {0};
	const char *source = NULL, *baseline = NULL;
	bool ok = connection != NULL &&
			  operands_open(connection, argv[first], options.baseline, &read, &source, &baseline, failure) &&
			  extension_open(&extension, connection, failure) && require_update(&extension, failure);
	g_autoptr(PGresult) result =
		ok ? find_trace(&extension, source, argv[first + 1], baseline, failure) : NULL;

	connection_roll_back(connection);
	if (PQntuples(result) > 0)
		print_trace(result, &options);
	else if (result != NULL)
		failure_set_cause(failure, "there is no trace \"%s\" in %s", argv[first + 1], argv[first]);
	g_free(extension.schema);
	PQfinish(connection);
	return has_failed(failure) ? EXIT_TROUBLE : EXIT_SUCCESS;
}
