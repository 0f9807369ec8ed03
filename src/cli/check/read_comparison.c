#include "cli/check/read_comparison.h"

#include <math.h>
#include <string.h>

#include "cli/support/embed.h"
#include "cli/render/clues.h"

EMBED(profiles_query, "check/queries/profiles.sql");
EMBED(parts_query, "check/queries/parts.sql");
EMBED(source_clues_query, "check/queries/clues.sql");
EMBED(source_distributions_query, "check/queries/source_distributions.sql");

/* The function is gputrace_regressions, or one that takes its arguments and, unless they are NULL, parts. */
static PGresult *
query_comparison(const Extension *extension, const char *function, const Comparison *comparison,
				 const char *parts, Failure *failure)
{
	const char *options[][2] = {{"drift", comparison->drift},
								{"threshold", comparison->threshold},
								{"noise_floor", comparison->noise_floor},
								{"measure", comparison->measure},
								{"parts", parts}};
	const char *parameters[2 + G_N_ELEMENTS(options)] = {comparison->current, comparison->baseline};
	g_autoptr(GString) query = g_string_new(NULL);
	int count = 2;

	g_string_printf(query, "SELECT * FROM %s($1::text, $2::text", function);
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
		if (options[i][1] != NULL)
		{
			parameters[count++] = options[i][1];
			g_string_append_printf(query, ", %s => $%d", options[i][0], count);
		}
	g_string_append_c(query, ')');
	return extension_query(extension, query->str, count, parameters, failure);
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

/* For queries that go over what an earlier one has warned of. */
static bool
stop_warnings(const Extension *extension, Failure *failure)
{
	return connection_run(extension->connection, "SET LOCAL client_min_messages = error", 0, NULL, failure);
}

static PGresult *
query_profiles(const Extension *extension, const char *operand, const char *source, const char *measure,
			   Failure *failure)
{
	PGresult *result = extension_query(extension, profiles_query, 2,
									   (const char *[]){source, measure != NULL ? measure : "auto"}, failure);

	if (result == NULL)
		failure_set_place(failure, "%s", operand);
	return result;
}

/*
 * Puts each side's profiles in place of its spans, so that these are read once however many questions follow.
 * Left to choose, gputrace_regressions takes own time only if both sides have parents, which one side's
 * profiles do not always show. In doubt the spans stay, and it decides.
 */
static bool
prefer_profiles(const Extension *extension, Comparison *comparison, Row current, Row baseline,
				Failure *failure)
{
	if (row_text(current, "source") == NULL || row_text(baseline, "source") == NULL)
		return true;
	if (!row_flag(current, "is_measure_sure") || !row_flag(baseline, "is_measure_sure") ||
		!row_is(current, "measure", row_text(baseline, "measure")))
		return stop_warnings(extension, failure);
	comparison->current = row_text(current, "source");
	comparison->baseline = row_text(baseline, "source");
	return true;
}

static bool
read_calls(Document *document, const Extension *extension, const Comparison *comparison, Failure *failure)
{
	if (!extension->has_calls || g_strcmp0(document->measure, "own time") != 0)
		return true;
	document->entry_points =
		query_comparison(extension, "@.gputrace_entry_points", comparison, NULL, failure);
	if (document->entry_points != NULL)
		document->calls = query_comparison(extension, "@.gputrace_calls", comparison, NULL, failure);
	return document->calls != NULL;
}

static bool
read_distributions(Document *document, const Extension *extension, const Comparison *comparison,
				   Failure *failure)
{
	g_autofree char *keys = document_shown_regressions(document);

	document->distributions = extension_query(
		extension, source_distributions_query, 4,
		(const char *[]){comparison->current, comparison->baseline, document->measure, keys}, failure);
	return document->distributions != NULL;
}

/* Searches the spans for regressions in parts of groups, and if there are any amends the verdicts. */
static bool
read_parts(Document *document, const Extension *extension, const Comparison *spans,
		   const Comparison *profiled, Failure *failure)
{
	if (!extension->has_calls)
		return true;

	const char *parameters[] = {spans->current, spans->baseline, spans->drift, spans->threshold,
								spans->noise_floor};
	g_autoptr(PGresult) search =
		extension_query(extension, parts_query, G_N_ELEMENTS(parameters), parameters, failure);
	const char *parts = row_text((Row){search, 0}, "parts");

	document->missing_clues = g_strdup(row_text((Row){search, 0}, "problem"));
	if (parts == NULL || strcmp(parts, "[]") == 0)
		return search != NULL;
	PQclear(document->groups);
	document->groups =
		query_comparison(extension, "gputrace_internal.regressions_with", profiled, parts, failure);
	return document->groups != NULL;
}

static bool
read_verdicts(Document *document, const Extension *extension, const Comparison *spans,
			  const Comparison *comparison, bool wants_plots, Failure *failure)
{
	document->threshold = comparison->threshold != NULL ? g_ascii_strtod(comparison->threshold, NULL) : NAN;
	document->groups = query_comparison(extension, "@.gputrace_regressions", comparison, NULL, failure);
	if (document->groups == NULL || !stop_warnings(extension, failure) ||
		!read_parts(document, extension, spans, comparison, failure))
		return false;
	summarise(document);
	if (!read_calls(document, extension, comparison, failure))
		return false;
	document_arrange(document);
	return !wants_plots || strcmp(document->status, "regressed") != 0 ||
		   read_distributions(document, extension, comparison, failure);
}

/* The clues come from the spans. The usual own times are cheaper from the profiles that stand in for them. */
static bool
look_for_clues(Document *document, const Extension *extension, const Comparison *spans,
			   const Comparison *profiled, bool wants_plots, Failure *failure)
{
	g_autofree char *regressions = document_shown_regressions(document);
	const char *parameters[] = {
		spans->current, spans->baseline, regressions,
		wants_plots && g_strcmp0(document->measure, "own time") == 0 ? profiled->baseline : NULL,
		wants_plots ? "{places, onsets, examples}" : "{places, onsets}"};

	return document->sections[SECTION_REGRESSIONS].count == 0 ||
		   read_clues(document, extension, source_clues_query, G_N_ELEMENTS(parameters), parameters,
					  wants_plots, failure);
}

bool
read_comparison(Document *document, const Extension *extension, const Comparison *comparison,
				bool wants_plots, Failure *failure)
{
	if (!extension->has_calls)
		return read_verdicts(document, extension, comparison, comparison, wants_plots, failure);

	Comparison profiled = *comparison;
	g_autoptr(PGresult) current =
		query_profiles(extension, "CURRENT", comparison->current, comparison->measure, failure);
	g_autoptr(PGresult) baseline =
		current != NULL
			? query_profiles(extension, "BASELINE", comparison->baseline, comparison->measure, failure)
			: NULL;

	return baseline != NULL &&
		   prefer_profiles(extension, &profiled, (Row){current, 0}, (Row){baseline, 0}, failure) &&
		   read_verdicts(document, extension, comparison, &profiled, wants_plots, failure) &&
		   look_for_clues(document, extension, comparison, &profiled, wants_plots, failure);
}
