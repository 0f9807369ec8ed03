#include "cli/check/read_comparison.h"

#include <string.h>

#include "cli/support/embed.h"

EMBED(source_distributions_query, "check/queries/source_distributions.sql");

static PGresult *
query_regressions(const Extension *extension, const Comparison *comparison, Failure *failure)
{
	const char *options[][2] = {{"drift", comparison->drift},
								{"threshold", comparison->threshold},
								{"noise_floor", comparison->noise_floor},
								{"measure", comparison->measure}};
	const char *parameters[2 + G_N_ELEMENTS(options)] = {comparison->current, comparison->baseline};
	char query[256] = "SELECT * FROM @.gputrace_regressions($1::text, $2::text";
	int count = 2;

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
		if (options[i][1] != NULL)
		{
			parameters[count++] = options[i][1];
			snprintf(query + strlen(query), sizeof(query) - strlen(query), ", %s => $%d", options[i][0],
					 count);
		}
	snprintf(query + strlen(query), sizeof(query) - strlen(query), ")");
	return extension_query(extension, query, count, parameters, failure);
}

/* The status is the one that a report would give the same verdicts. */
static void
summarise(Document *document)
{
	bool has_both = false, has_regression = false, has_gap = false, has_health = false;

	for (Row group = {document->groups, 0}; group.index < PQntuples(group.result); group.index++)
	{
		double count = row_number(group, "current_count");

		document->measure = row_text(group, "measure");
		document->span_count += count;
		document->group_count += count > 0;
		has_both |= count > 0 && row_number(group, "baseline_count") > 0;
		has_regression |= row_flag(group, "is_regression");
		has_gap |= row_is(group, "verdict", "silent") || row_is(group, "verdict", "lost spans");
		has_health |= row_is(group, "verdict", "unchanged") || row_is(group, "verdict", "faster");
	}
	document->status = document->span_count == 0 ? "no data"
					   : !has_both               ? "no baseline"
					   : has_regression          ? "regressed"
					   : has_gap                 ? "incomplete"
					   : has_health              ? "healthy"
												 : "too few";
}

static bool
read_distributions(Document *document, const Extension *extension, const Comparison *comparison,
				   Failure *failure)
{
	char *keys = document_plotted_keys(document);

	/* This reads the sources again, and their warnings have been given. */
	if (connection_run(extension->connection, "SET LOCAL client_min_messages = error", 0, NULL, failure))
		document->distributions = extension_query(
			extension, source_distributions_query, 4,
			(const char *[]){comparison->current, comparison->baseline, document->measure, keys}, failure);
	g_free(keys);
	return document->distributions != NULL;
}

bool
read_comparison(Document *document, const Extension *extension, const Comparison *comparison,
				bool wants_plots, Failure *failure)
{
	document->groups = query_regressions(extension, comparison, failure);
	if (document->groups == NULL)
		return false;
	summarise(document);
	document_arrange(document);
	return !wants_plots || strcmp(document->status, "regressed") != 0 ||
		   read_distributions(document, extension, comparison, failure);
}
