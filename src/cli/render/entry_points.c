#include "cli/render/entry_points.h"

typedef struct Listing
{
	Candidates candidates;
	GArray *causes;
	guint most_causes;
} Listing;

static bool
has_name(Row group, const JsonValue *finding, const char *column)
{
	const char *name = row_text(group, column);
	const JsonValue *member = json_member(finding, column);

	return name != NULL && member != NULL ? text_is(member->text, name) : name == NULL && member == NULL;
}

static bool
add_cause(void *context, const JsonValue *finding)
{
	Listing *listing = context;
	Candidates candidates = listing->candidates;

	for (int list = 0; list < candidates.list_count; list++)
		for (int i = 0; i < candidates.lists[list].count && listing->causes->len < listing->most_causes; i++)
		{
			Row group = candidates.lists[list].rows[i];

			if (!has_name(group, finding, "operation") || !has_name(group, finding, "service"))
				continue;

			Cause cause = {group, member_number(finding, "added_per_call"),
						   member_number(finding, "added_error_rate"),
						   list == 0 && !candidates.is_shown[group.index]};

			candidates.is_shown[group.index] = true;
			g_array_append_val(listing->causes, cause);
			return true;
		}
	return true;
}

EntryPoint
entry_point_read(Row row, Candidates candidates, guint most_causes)
{
	Listing listing = {candidates, g_array_new(false, false, sizeof(Cause)), most_causes};

	row_visit_objects(row, "findings", add_cause, &listing);
	return (EntryPoint){row, listing.causes};
}
