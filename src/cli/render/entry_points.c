#include "cli/render/entry_points.h"

#include "cli/render/document.h"
#include "ingest/json/json_walk.h"

typedef struct Listing
{
	const Document *document;
	bool *is_shown; /* by the group's row number */
	GArray *causes; /* of the entry point at hand */
} Listing;

static bool
has_name(Row group, const JsonValue *finding, const char *column)
{
	const char *name = row_text(group, column);
	const JsonValue *member = json_member(finding, column);

	return name != NULL && member != NULL ? text_is(member->text, name) : name == NULL && member == NULL;
}

static double
number_in(const JsonValue *finding, const char *key)
{
	Text text = json_member_text(finding, key);
	g_autofree char *digits = g_strndup(text.data, text.length);

	return g_ascii_strtod(digits, NULL);
}

/* A muted or accepted finding still says why its entry point is worse, but has its own section. */
static bool
add_cause(void *context, const JsonValue *finding)
{
	Listing *listing = context;

	for (Section section = SECTION_REGRESSIONS; section <= SECTION_RESOLVED; section++)
		for (int i = 0; i < listing->document->sections[section].count && listing->causes->len < MAX_SHOWN;
			 i++)
		{
			Row group = listing->document->sections[section].rows[i];

			if (!has_name(group, finding, "operation") || !has_name(group, finding, "service"))
				continue;

			Cause cause = {group, number_in(finding, "added_per_call"),
						   number_in(finding, "added_error_rate"),
						   section == SECTION_REGRESSIONS && !listing->is_shown[group.index]};

			listing->is_shown[group.index] = true;
			g_array_append_val(listing->causes, cause);
			return true;
		}
	return true;
}

static GArray *
list_causes(Listing *listing, Row entry)
{
	static const JsonShape finding_shape = {.finish = add_cause};
	Failure ignored = {0}; /* the text of a jsonb value is valid */
	Stream *stream = stream_from_text(text_of(row_text(entry, "findings")), &ignored);

	listing->causes = g_array_new(false, false, sizeof(Cause));
	json_walk(&(JsonWalk){.shape = &finding_shape, .context = listing}, stream);
	stream_close(stream);
	return listing->causes;
}

void
arrange_entry_points(Document *document)
{
	g_autofree bool *is_shown = g_new0(bool, PQntuples(document->groups) + 1);
	Listing listing = {document, is_shown, NULL};
	RowList regressions = document->sections[SECTION_REGRESSIONS];
	RowList *others = &document->other_regressions;

	for (Row entry = {document->entry_points, 0}; entry.index < PQntuples(entry.result); entry.index++)
		if (row_flag(entry, "is_worse") && document->entry_count++ < MAX_SHOWN)
			document->entries[document->entry_count - 1] = (EntryPoint){entry, list_causes(&listing, entry)};
	others->rows = g_new0(Row, regressions.count + 1);
	for (int i = 0; i < regressions.count; i++)
		if (!is_shown[regressions.rows[i].index])
			others->rows[others->count++] = regressions.rows[i];
}
