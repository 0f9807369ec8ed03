#include "cli/render/clues.h"

#include "cli/support/embed.h"
#include "cli/support/interrupt.h"
#include "cli/render/waterfall.h"

EMBED(clues_query, "render/queries/clues.sql");
EMBED(example_query, "render/queries/example.sql");

/* Of a key or a value, in characters. JSON has them whole. */
#define MAX_QUOTED 200

/* Of the other attributes that pick the same spans. Those of a new value need not be new, so it shows none.
 */
#define MAX_SYNONYMS 3

static void
read_waterfalls(Document *document, const Extension *extension, Failure *failure)
{
	document->examples = g_ptr_array_new_with_free_func((GDestroyNotify) PQclear);
	for (Row row = {document->clues, 0}; row.index < PQntuples(row.result) && !has_failed(failure);
		 row.index++)
	{
		const char *trace = row_text(row, "example_trace");

		g_ptr_array_add(document->examples,
						trace != NULL ? query_waterfalls(extension, example_query, 1, &trace, failure)
									  : NULL);
	}
}

bool
read_clues(Document *document, const Extension *extension, const char *query, int count,
		   const char *const *parameters, bool wants_waterfalls, Failure *failure)
{
	g_autofree char *whole = g_strdup_printf("WITH clues AS (%s\n)\n%s", query, clues_query);
	Failure problem = {0};

	document->clues = extension_query(extension, whole, count, parameters, &problem);
	if (wants_waterfalls)
		read_waterfalls(document, extension, &problem);
	if (has_failed(&problem) && document->missing_clues == NULL)
		document->missing_clues = g_strdup_printf("The clues could not be read: %s.", problem.cause);
	for (Row row = {document->clues, 0}; row.index < PQntuples(row.result) && document->missing_clues == NULL;
		 row.index++)
		document->missing_clues = g_strdup(row_text(row, "missing_clues"));
	return interrupt_check(failure);
}

Row
clues_of(const Document *document, Row group)
{
	for (Row row = {document->clues, 0}; row.index < PQntuples(row.result); row.index++)
		if (is_same_group(row, group))
			return row;
	return (Row){0};
}

const PGresult *
example_of(const Document *document, Row group)
{
	Row row = clues_of(document, group);

	return row.result != NULL && document->examples != NULL && (guint) row.index < document->examples->len
			   ? g_ptr_array_index(document->examples, row.index)
			   : NULL;
}

static void
append_cut(GString *to, Text text)
{
	g_autofree char *whole = g_utf8_make_valid(text.length > 0 ? text.data : "", (gssize) text.length);
	bool is_long = g_utf8_strlen(whole, -1) > MAX_QUOTED;

	g_string_append_len(to, whole, is_long ? g_utf8_offset_to_pointer(whole, MAX_QUOTED) - whole : -1);
	g_string_append(to, is_long ? "..." : "");
}

/* Prints an object's first members, each as key=value. */
static void
print_attributes(const ClueStyle *style, const JsonValue *object, const char *separator, int most)
{
	int count = 0;

	for (const JsonValue *member = json_first(object); member != NULL && count < most; member = member->next)
	{
		g_autoptr(GString) pair = g_string_new(NULL);

		append_cut(pair, member->key);
		g_string_append_c(pair, '=');
		append_cut(pair, member->text);
		fputs(count++ > 0 ? separator : "", stdout);
		style->print_name(pair->str);
	}
}

static void
print_label(const ClueStyle *style, const char *label)
{
	printf("%s%s%s", style->before_label, label, style->after_label);
}

static bool
is_novelty(const JsonValue *place)
{
	return text_is(json_member_text(place, "symptom"), "new");
}

static bool
print_place(void *context, const JsonValue *place)
{
	const ClueStyle *style = context;
	const JsonValue *synonyms = json_member(place, "same_spans");

	print_label(style, is_novelty(place) ? "New in its service" : "Where");
	print_attributes(style, json_member(place, "attributes"), " and ", G_MAXINT);
	if (json_first(synonyms) != NULL && !is_novelty(place))
	{
		fputs(" (also ", stdout);
		print_attributes(style, synonyms, ", ", MAX_SYNONYMS);
		putchar(')');
	}
	if (member_number(place, "bad_count") > 0)
		printf("; %s of %s there %s, which is %s of those added",
			   phrase_count(member_number(place, "bad_count")).text,
			   phrase_counted(member_number(place, "span_count"), "span").text,
			   text_is(json_member_text(place, "symptom"), "failing") ? "fail" : "are slow",
			   phrase_share(member_number(place, "share")).text);
	fputs(style->after_line, stdout);
	return true;
}

void
print_clues(const ClueStyle *style, const Document *document, Row group)
{
	Row clues = clues_of(document, group);

	if (row_flag(clues, "is_even"))
	{
		print_label(style, "Where");
		printf("no attribute narrows it down%s", style->after_line);
	}
	row_visit_objects(clues, "places", print_place, (void *) style);
	if (row_text(clues, "began_in_words") != NULL)
	{
		print_label(style, "Began");
		style->print_prose(row_text(clues, "began_in_words"));
		fputs(style->after_line, stdout);
	}
}
