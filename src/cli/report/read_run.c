#include "cli/report/read_run.h"

#include "cli/support/embed.h"
#include "cli/render/clues.h"

EMBED(run_query, "report/queries/run.sql");
EMBED(groups_query, "report/queries/groups.sql");
EMBED(entry_points_query, "report/queries/entry_points.sql");
EMBED(calls_query, "report/queries/calls.sql");
EMBED(stored_clues_query, "report/queries/clues.sql");
EMBED(runs_query, "report/queries/runs.sql");
EMBED(distributions_query, "report/queries/distributions.sql");
EMBED(history_query, "report/queries/history.sql");

/* Fresh rows have no statistics, and the planner would join thousands of groups pair by pair. */
static const char settings[] =
	"SELECT set_config('enable_nestloop', 'off', true), set_config('jit', 'off', true),"
	" set_config('intervalstyle', 'postgres_verbose', true)";

static bool
find_run(Document *document, const Extension *extension, const char *at, Failure *failure)
{
	const char *name = document->report;
	Row run = {document->run = extension_query(extension, run_query, 2, (const char *[]){name, at}, failure),
			   0};

	if (run.result == NULL)
		return false;
	if (PQntuples(run.result) == 0)
	{
		failure_set_cause(failure, "role \"%s\" has no report \"%s\"", PQuser(extension->connection), name);
		return fail_hint(failure, "The view gputrace_reports lists them. Only a report's owner can read it.");
	}
	document->status = row_text(run, "status");
	if (document->status == NULL)
	{
		failure_set_cause(failure, "report \"%s\" has not run %s%s", name, at != NULL ? "for " : "yet",
						  at != NULL ? at : "");
		return fail_hint(failure, "The function gputrace_run_report runs it.");
	}
	document->current = row_text(run, "source");
	document->baseline = row_text(run, "baseline");
	document->measure = row_is(run, "measure", "auto") ? NULL : row_text(run, "measure");
	document->threshold = row_number(run, "threshold");
	document->span_count = row_number(run, "span_count");
	document->group_count = row_number(run, "group_count");
	return true;
}

static bool
read_results(Document *document, const Extension *extension, Failure *failure)
{
	const char *window[] = {document->report, document_run_text(document, "window_start")};

	document->groups = extension_query(extension, groups_query, 2, window, failure);
	if (!has_failed(failure) && extension->has_calls)
		document->entry_points = extension_query(extension, entry_points_query, 2, window, failure);
	if (!has_failed(failure) && extension->has_calls)
		document->calls = extension_query(extension, calls_query, 2, window, failure);
	return !has_failed(failure);
}

static bool
read_plots(Document *document, const Extension *extension, Failure *failure)
{
	g_autofree char *keys = document_shown_regressions(document);
	const char *start = document_run_text(document, "window_start");
	const char *recent[] = {document->report, document_run_text(document, "history_start"), start, keys};

	document->runs = extension_query(extension, runs_query, 3, recent, failure);
	if (!has_failed(failure))
		document->history = extension_query(extension, history_query, 4, recent, failure);
	if (!has_failed(failure))
		document->distributions = extension_query(extension, distributions_query, 3,
												  (const char *[]){document->report, start, keys}, failure);
	return !has_failed(failure);
}

bool
read_run(Document *document, const Extension *extension, const char *report, const char *at, bool wants_plots,
		 Failure *failure)
{
	document->report = report;
	if (!connection_run(extension->connection, settings, 0, NULL, failure) ||
		!find_run(document, extension, at, failure) || !read_results(document, extension, failure))
		return false;
	document_arrange(document);
	if (wants_plots && !read_plots(document, extension, failure))
		return false;

	const char *window[] = {report, document_run_text(document, "window_start"), wants_plots ? "t" : "f"};

	return !extension->has_calls ||
		   read_clues(document, extension, stored_clues_query, 3, window, wants_plots, failure);
}
