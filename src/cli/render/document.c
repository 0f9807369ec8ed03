#include "cli/render/document.h"

#include <math.h>
#include <stdlib.h>

#include "cli/support/terminal.h"
#include "cli/render/json_members.h"

/* That of gputrace_regressions. */
#define DEFAULT_THRESHOLD 5

/* A near miss has this share of the threshold. At the default that is a z of 3, which chance gives about one
 * test in 700. */
#define NEAR_MISS_SHARE 0.6

static const struct
{
	const char *status;
	const char *headline;
	bool is_trouble; /* nothing could be compared */
} outcomes[] = {
	{"failed", "The run failed", true},
	{"no data", "No data: there are no spans to judge", true},
	{"no baseline", "No baseline: no operation has spans on both sides", true},
	{"too few", "Too few spans to tell", false},
	{"incomplete", "No regressions, but spans are missing", false},
	{"healthy", "No regressions", false},
	{"regressed", "No regressions but those muted or accepted", false},
};

const char *
document_run_text(const Document *document, const char *column)
{
	return row_text((Row){document->run, 0}, column);
}

bool
is_notable(Row group)
{
	return row_text(group, "finding_id") != NULL ||
		   !(row_is(group, "verdict", "unchanged") || row_is(group, "verdict", "too few"));
}

bool
is_same_group(Row a, Row b)
{
	return row_is(a, "operation", row_text(b, "operation")) && row_is(a, "service", row_text(b, "service"));
}

double
greatest_z(Row group)
{
	return fmax(fmax(row_number(group, "z_slow"), row_number(group, "z_tail")), row_number(group, "z_error"));
}

/* A group past the threshold that is no regression was cleared for a reason, such as a failing callee. */
static bool
is_near_miss(const Document *document, Row group)
{
	double z = greatest_z(group);

	return z >= NEAR_MISS_SHARE * document->threshold && z < document->threshold;
}

static int
by_greatest_z(const void *a, const void *b)
{
	const Row *first = a, *second = b;
	double gap = greatest_z(*second) - greatest_z(*first);

	return gap != 0 ? (gap > 0) - (gap < 0) : first->index - second->index;
}

static Section
section_of(Row group)
{
	if (row_is(group, "state", "resolved"))
		return SECTION_RESOLVED;
	if (row_flag(group, "is_muted"))
		return SECTION_MUTED;
	if (row_flag(group, "is_regression") || row_text(group, "finding_id") != NULL)
		return SECTION_REGRESSIONS;
	if (row_is(group, "verdict", "fewer calls") || row_is(group, "verdict", "mix changed"))
		return SECTION_NOTES;
	return row_is(group, "verdict", "silent") || row_is(group, "verdict", "lost spans") ? SECTION_GAPS
																						: SECTION_CHANGES;
}

static int
compare_names(const char *a, const char *b)
{
	return a != NULL && b != NULL ? strcmp(a, b) : (a == NULL) - (b == NULL);
}

static int
by_name(const void *a, const void *b)
{
	return compare_names(((const Service *) a)->name, ((const Service *) b)->name);
}

static int
by_cost(const void *a, const void *b)
{
	double first = ((const Service *) a)->cost;
	double second = ((const Service *) b)->cost;

	return first != second ? (first < second) - (first > second) : by_name(a, b);
}

/* The rows' own service_cost would count muted findings too. */
static void
rank_services(Document *document)
{
	RowList regressions = document->sections[SECTION_REGRESSIONS];
	Service *services = g_new0(Service, regressions.count + 1);
	int count = 0;

	for (int i = 0; i < regressions.count; i++)
		services[i] = (Service){row_text(regressions.rows[i], "service"),
								fmax(row_number(regressions.rows[i], "cost"), 0), 1};
	qsort(services, regressions.count, sizeof(Service), by_name);
	for (int i = 0; i < regressions.count; i++)
		if (count > 0 && by_name(&services[count - 1], &services[i]) == 0)
		{
			services[count - 1].cost += services[i].cost;
			services[count - 1].regression_count++;
		}
		else
			services[count++] = services[i];
	qsort(services, count, sizeof(Service), by_cost);
	document->services = services;
	document->service_count = count;
}

/* A status from a later version of the extension is shown as it is, and is not taken for health. */
static bool
is_trouble(const Document *document, const char **headline)
{
	*headline = document->status;
	for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
		if (strcmp(document->status, outcomes[i].status) == 0)
		{
			*headline = outcomes[i].headline;
			return outcomes[i].is_trouble;
		}
	return true;
}

static void
write_headline(Document *document)
{
	int count = document->sections[SECTION_REGRESSIONS].count;
	const char *headline;
	bool is_judged = !is_trouble(document, &headline);

	if (is_judged && count == 0 && document->entry_count > 0)
		snprintf(document->headline, sizeof(document->headline), "%s; %d entry point%s got worse", headline,
				 document->entry_count, document->entry_count == 1 ? "" : "s");
	else if (!is_judged || count == 0)
		snprintf(document->headline, sizeof(document->headline), "%s", headline);
	else
		snprintf(document->headline, sizeof(document->headline), "%d regression%s in %d service%s", count,
				 count == 1 ? "" : "s", document->service_count, document->service_count == 1 ? "" : "s");
}

/* A muted or accepted finding still says why its entry point is worse, but is told in its own section. */
static void
arrange_entry_points(Document *document)
{
	bool *is_shown = g_new0(bool, PQntuples(document->groups) + 1);
	Candidates candidates = {document->sections, SECTION_RESOLVED + 1, is_shown};
	RowList regressions = document->sections[SECTION_REGRESSIONS];
	RowList *others = &document->other_regressions;

	for (Row entry = {document->entry_points, 0}; entry.index < PQntuples(entry.result); entry.index++)
	{
		if (!row_flag(entry, "is_worse"))
			continue;
		if (document->entry_count < MAX_SHOWN)
			document->entries[document->entry_count] = entry_point_read(entry, candidates, MAX_SHOWN);
		document->entry_count++;
	}
	others->rows = g_new0(Row, regressions.count + 1);
	for (int i = 0; i < regressions.count; i++)
		if (!is_shown[regressions.rows[i].index])
			others->rows[others->count++] = regressions.rows[i];
	g_free(is_shown);
}

static guint
hash_group(const void *row)
{
	const char *operation = row_text(*(const Row *) row, "operation");

	return operation != NULL ? g_str_hash(operation) : 0;
}

static gboolean
equal_groups(const void *a, const void *b)
{
	return is_same_group(*(const Row *) a, *(const Row *) b);
}

static void
index_calls(Document *document)
{
	document->calls_by_caller =
		g_hash_table_new_full(hash_group, equal_groups, g_free, (GDestroyNotify) g_array_unref);
	for (Row call = {document->calls, 0}; call.index < PQntuples(call.result); call.index++)
	{
		GArray *rows = g_hash_table_lookup(document->calls_by_caller, &call);

		if (rows == NULL)
		{
			rows = g_array_new(false, false, sizeof(Row));
			g_hash_table_insert(document->calls_by_caller, g_memdup2(&call, sizeof(call)), rows);
		}
		g_array_append_val(rows, call);
	}
}

RowList
document_calls_of(const Document *document, Row group)
{
	GArray *rows = g_hash_table_lookup(document->calls_by_caller, &group);

	return rows != NULL ? (RowList){&g_array_index(rows, Row, 0), (int) rows->len} : (RowList){0};
}

RowList
document_section(const Document *document, Section section)
{
	return section == SECTION_REGRESSIONS ? document->other_regressions : document->sections[section];
}

void
document_arrange(Document *document)
{
	int count = PQntuples(document->groups);
	const char *overdue_since = document_run_text(document, "overdue_since");
	RowList *near_misses = &document->sections[SECTION_NEAR_MISSES];

	if (isnan(document->threshold))
		document->threshold = DEFAULT_THRESHOLD;
	for (int section = 0; section < SECTIONS; section++)
		document->sections[section].rows = g_new0(Row, count + 1);
	for (Row group = {document->groups, 0}; group.index < count; group.index++)
		if (is_notable(group))
		{
			RowList *list = &document->sections[section_of(group)];

			list->rows[list->count++] = group;
		}
		else if (is_near_miss(document, group))
			near_misses->rows[near_misses->count++] = group;
	qsort(near_misses->rows, near_misses->count, sizeof(Row), by_greatest_z);
	index_calls(document);
	arrange_entry_points(document);
	rank_services(document);
	write_headline(document);
	if (overdue_since != NULL)
		document->caveat =
			g_strdup_printf("This is out of date: a later window has been due since %s.", overdue_since);
}

char *
document_shown_regressions(const Document *document)
{
	static const char *const columns[] = {"service", "operation", "verdict", "example_trace_id"};
	RowList regressions = document->sections[SECTION_REGRESSIONS];
	Buffer json = {0};

	buffer_add_char(&json, '[');
	for (int i = 0; i < regressions.count && i < MAX_SHOWN; i++)
	{
		json_write_comma(&json);
		buffer_add_char(&json, '{');
		for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
			json_add_string(&json, columns[column], row_text(regressions.rows[i], columns[column]));
		if (row_text(regressions.rows[i], "part") != NULL)
		{
			json_write_key(&json, TEXT("part"));
			buffer_add_text(&json, text_of(row_text(regressions.rows[i], "part")));
		}
		buffer_add_char(&json, '}');
	}
	buffer_add(&json, "]", sizeof("]"));
	return json.data;
}

int
document_exit_status(const Document *document)
{
	const char *headline;

	if (is_trouble(document, &headline))
		return EXIT_TROUBLE;
	if (document->sections[SECTION_REGRESSIONS].count > 0)
		return EXIT_REGRESSED;
	return document->caveat != NULL ? EXIT_TROUBLE : EXIT_SUCCESS;
}

void
document_free(Document *document)
{
	PQclear(document->groups);
	PQclear(document->run);
	PQclear(document->distributions);
	PQclear(document->runs);
	PQclear(document->history);
	for (int section = 0; section < SECTIONS; section++)
		g_free(document->sections[section].rows);
	PQclear(document->entry_points);
	PQclear(document->calls);
	PQclear(document->clues);
	if (document->examples != NULL)
		g_ptr_array_unref(document->examples);
	g_free(document->missing_clues);
	for (int i = 0; i < MIN(document->entry_count, MAX_SHOWN); i++)
		g_array_unref(document->entries[i].causes);
	g_free(document->other_regressions.rows);
	if (document->calls_by_caller != NULL)
		g_hash_table_unref(document->calls_by_caller);
	g_free(document->services);
	g_free(document->caveat);
}
