#include "cli/load/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "ingest/formats/formats.h"
#include "cli/support/interrupt.h"
#include "cli/load/copy.h"
#include "cli/load/files.h"
#include "cli/load/progress.h"
#include "cli/load/repeats.h"
#include "cli/support/terminal.h"

/* Reads report progress too, but Chrome's spans all come after the last read. */
#define SPANS_BETWEEN_REPORTS 4096

typedef struct Loader
{
	PGconn *connection;
	const LoadOptions *options;
	LoadResult *result;
	Failure *failure;

	FileList list;
	SpanTable table;
	Copy copy;
	Repeats *repeats;
	Progress progress;
} Loader;

static bool
report_progress(void *context, size_t bytes)
{
	Loader *loader = context;

	progress_advance(&loader->progress, bytes, loader->result->span_count);
	return interrupt_check(loader->failure);
}

/* Each file has a COPY of its own, so that the server's refusal of a row can be traced to the file. */
static bool
take_span(void *context, const Span *span)
{
	Loader *loader = context;
	Failure *failure = loader->failure;
	Text row;

	if (!loader->copy.is_open && !copy_begin(&loader->copy, &loader->table, failure))
		return false;
	if (!copy_add(&loader->copy, span, &row, failure) || !repeats_add(loader->repeats, span, row, failure))
		return false;
	if (span->sample_weight > 1 && loader->table.weight.type == WEIGHT_ABSENT)
		oddities_add(&loader->result->oddities, ODD_WEIGHT_DROPPED, 1, NULL);
	loader->result->error_count += span->is_error;
	return ++loader->result->span_count % SPANS_BETWEEN_REPORTS != 0 || report_progress(loader, 0);
}

static bool
read_file(Loader *loader, const InputFile *file, Reading *reading)
{
	int descriptor = file->is_standard_input ? STDIN_FILENO : open(file->name, O_RDONLY | O_CLOEXEC);

	if (descriptor < 0)
		return interrupt_check(loader->failure) &&
			   fail(loader->failure, "could not open: %s", strerror(errno));

	bool ok = read_trace(reading, stream_from_file(descriptor, report_progress, loader, loader->failure));

	if (!file->is_standard_input)
		close(descriptor);
	return ok;
}

static bool
load_file(Loader *loader, const InputFile *file)
{
	Reading reading = {.options = &loader->options->read,
					   .handler = take_span,
					   .handler_context = loader,
					   .failure = loader->failure};
	Oddities *oddities = &loader->result->oddities;
	const char *shown_name = loader->list.count > 1 ? file->name : NULL;
	bool ok = read_file(loader, file, &reading) && copy_end(&loader->copy, loader->failure);

	reading_free(&reading);
	if (ok)
	{
		for (int oddity = 0; oddity < ODDITY_COUNT; oddity++)
			oddities_add(oddities, (Oddity) oddity, reading.oddities[oddity], shown_name);
		repeats_end_file(loader->repeats, file->name);
		loader->result->file_count++;
		return true;
	}

	/* Folders hold other things too, such as a README; but if nothing else was a trace, say why not. */
	bool is_last_chance =
		loader->result->file_count == 0 && file == &loader->list.files[loader->list.count - 1];

	if (file->is_from_folder && reading.holds_no_trace && !is_last_chance)
	{
		*loader->failure = (Failure){0};
		oddities_add(oddities, ODD_FILE_SKIPPED, 1, file->name);
		return true;
	}
	failure_set_file(loader->failure, file->name);
	return false;
}

static bool
load_in_transaction(Loader *loader)
{
	const LoadOptions *options = loader->options;
	Oddities *oddities = &loader->result->oddities;
	Failure *failure = loader->failure;

	/* The check for earlier loads must see what was committed while this one ran. */
	if (!options->in_callers_transaction &&
		!connection_run(loader->connection, "BEGIN ISOLATION LEVEL READ COMMITTED", 0, NULL, failure))
		return false;
	if (!span_table_prepare(loader->connection, options->table, &loader->table, failure))
		return false;
	for (size_t i = 0; i < loader->list.count; i++)
		if (!load_file(loader, &loader->list.files[i]))
			return false;
	if (!options->force && !repeats_check_files(loader->repeats, loader->connection, &loader->table,
												options->label, oddities, failure))
		return false;
	return repeats_count(loader->repeats, oddities, failure) && interrupt_check(failure);
}

static bool
commit(PGconn *connection, Failure *failure)
{
	if (connection_run(connection, "COMMIT", 0, NULL, failure))
		return true;
	if (PQstatus(connection) != CONNECTION_OK)
		return fail_hint(failure, "The load may have been committed. Run it again: it is refused if so.");
	return false;
}

static bool
is_text(const char *option, const char *value, Failure *failure)
{
	return value == NULL || g_utf8_validate(value, -1, NULL) ||
		   fail(failure, "the value of %s is not UTF-8", option);
}

bool
load_files(PGconn *connection, const LoadOptions *options, char *const *paths, int path_count,
		   LoadResult *result, Failure *failure)
{
	Loader loader = {.connection = connection,
					 .options = options,
					 .result = result,
					 .failure = failure,
					 .copy = {.connection = connection,
							  .label = options->label,
							  .no_attributes = options->read.no_attributes},
					 .repeats = repeats_create()};
	bool ok =
		is_text("--label", options->label, failure) && is_text("--service", options->read.service, failure);

	for (int i = 0; ok && i < path_count; i++)
		ok = file_list_add(&loader.list, paths[i], failure);
	loader.progress = progress_start(loader.list.has_pipe ? 0 : loader.list.bytes);
	ok = ok && load_in_transaction(&loader);
	copy_free(&loader.copy);
	if (!ok)
	{
		if (!interrupt_check(&(Failure){0}))
			failure_set_hint(failure, "Nothing was loaded; the table is as it was.");
		connection_roll_back(connection);
	}
	ok = ok && (options->in_callers_transaction || commit(connection, failure));
	progress_erase(&loader.progress);

	result->table = loader.table.name;
	result->created_table = loader.table.is_new;
	repeats_free(loader.repeats);
	file_list_free(&loader.list);
	return ok;
}

void
load_print_warnings(const LoadResult *result)
{
	for (int oddity = 0; oddity < ODDITY_COUNT; oddity++)
		if (result->oddities.count[oddity] > 0)
		{
			g_autofree char *warning = oddity_describe(&result->oddities, (Oddity) oddity);

			print_message("warning", warning);
		}
}

void
load_result_free(LoadResult *result)
{
	g_free(result->table);
	oddities_free(&result->oddities);
}
