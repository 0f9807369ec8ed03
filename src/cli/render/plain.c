/*
 * Text and Markdown, which say the same in the same order and differ in their markup.
 */
#include <math.h>

#include "ingest/base/text.h"
#include "cli/render/clues.h"
#include "cli/render/writers.h"
#include "cli/render/words.h"

typedef struct Style
{
	const char *title;      /* before the headline */
	const char *heading[2]; /* around a heading */
	const char *item;       /* before an item's first line */
	const char *next_line;  /* before each of its others */
	const char *strong;     /* around the verdict */
	void (*print_name)(const char *name);
	void (*print_prose)(const char *text);
	void (*print_sentence)(const char *text); /* an explanation, which may quote users' text */
	void (*print_trace)(const char *id, const char *link);
	const char *inner_item; /* item and next_line, for an item within an item */
	const char *inner_next_line;
} Style;

static void
print_visibly(const char *name)
{
	g_autofree char *text = visible_name(name);

	fputs(text, stdout);
}

static void
print_link_or_id(const char *id, const char *link)
{
	print_visibly(link != NULL ? link : id);
}

/*
 * Backslashes would not stop a forge from seeing mentions, emoji and links in a name, but a code span
 * does. A table would end one at a bar, so names are never put in tables.
 */
static void
print_code_span(const char *name)
{
	g_autofree char *text = visible_name(name);
	int fence = 1;

	for (int i = 0, run = 0; text[i] != '\0'; i++)
	{
		run = text[i] == '`' ? run + 1 : 0;
		fence = run >= fence ? run + 1 : fence;
	}

	const char *padding = fence > 1 || (text[0] == ' ' && text[strspn(text, " ")] != '\0') ? " " : "";

	for (int i = 0; i < fence; i++)
		putchar('`');
	printf("%s%s%s", padding, text, padding);
	for (int i = 0; i < fence; i++)
		putchar('`');
}

static void
print_markdown_prose(const char *prose)
{
	g_autofree char *text = visible_name(prose);

	for (const char *c = text; *c != '\0'; c++)
		printf("%s%c", strchr("\\`*_[]<>&~#$", *c) != NULL ? "\\" : "", *c);
}

/*
 * An explanation does not mark all that it quotes. So everything from the first word that is not a plain word
 * or a number, to the last such, goes into one code span.
 */
static void
print_markdown_sentence(const char *sentence)
{
	static const char odd_word[] = "(?<![^ ])(?!([A-Za-z]+('s)?|-?[0-9]{1,6}([.][0-9]+)?%?)[.,:]?( |$))[^ ]+";
	g_autofree char *text = visible_name(sentence);
	g_autoptr(GRegex) regex = g_regex_new(odd_word, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start = 0, end = 0;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
		g_match_info_fetch_pos(match, 0, end == 0 ? &start : NULL, &end);
	printf("%.*s", start, text);
	if (end > 0)
	{
		g_autofree char *quoted = g_strndup(text + start, end - start);

		print_code_span(quoted);
	}
	fputs(text + end, stdout);
}

static void
print_markdown_trace(const char *id, const char *link)
{
	fputs(link != NULL ? "[" : "", stdout);
	print_code_span(id);
	if (link == NULL)
		return;
	fputs("](", stdout);
	for (const char *c = link; *c != '\0'; c++)
		printf("%c%s", *c, *c == '&' ? "amp;" : "");
	putchar(')');
}

static void
print_heading(const Style *style, const char *heading)
{
	printf("\n%s%s%s\n", style->heading[0], heading, style->heading[1]);
}

static void
print_opening(const Style *style, const Document *document)
{
	Phrase extent = phrase_extent(document);
	Fact facts[MAX_FACTS];

	fputs(style->title, stdout);
	style->print_prose(document->headline);
	fputs("\n\n", stdout);
	if (document->caveat != NULL)
		printf("%s%s%s\n\n", style->strong, document->caveat, style->strong);
	list_facts(document, &extent, facts);
	for (const Fact *fact = facts; fact->label != NULL; fact++)
	{
		printf("%s%s: ", style->item, fact->label);
		(fact->is_users ? style->print_name : style->print_prose)(fact->value);
		putchar('\n');
	}
	if (document->missing_clues != NULL)
	{
		putchar('\n');
		style->print_sentence(document->missing_clues);
		putchar('\n');
	}
}

static void
print_rest(int count)
{
	if (count > MAX_SHOWN)
		printf("\n%s\n", phrase_rest(count).text);
}

static void
print_services(const Style *style, const Document *document)
{
	print_heading(style, "Services by cost");
	for (int i = 0; i < shown_of(document->service_count); i++)
	{
		const Service *service = &document->services[i];

		fputs(style->item, stdout);
		style->print_name(service->name);
		printf(": %s, %s\n", phrase_time(service->cost).text,
			   phrase_counted(service->regression_count, "regression").text);
	}
	print_rest(document->service_count);
}

static void
print_key(const Style *style, const char *service, const char *operation)
{
	if (service != NULL)
	{
		style->print_name(service);
		fputs(" / ", stdout);
	}
	style->print_name(operation);
}

static void
print_measurements(const Style *style, Row group)
{
	Measurement measurements[MEASUREMENTS];

	list_measurements(group, measurements);
	for (int i = 0; i < MEASUREMENTS; i++)
		printf("%s%s %s to %s", i == 0 ? style->next_line : "; ", measurements[i].label,
			   measurements[i].baseline.text, measurements[i].current.text);
}

static void
print_changed_calls(const Style *style, RowList calls)
{
	for (int i = 0, shown = 0; i < calls.count && shown < MAX_SHOWN; i++)
	{
		Phrase change = phrase_call_change(calls.rows[i]);

		if (change.text[0] == '\0')
			continue;
		printf("%sCalls of ", style->next_line);
		print_key(style, row_text(calls.rows[i], "callee_service"),
				  row_text(calls.rows[i], "callee_operation"));
		printf(": %s", change.text);
		shown++;
	}
}

static void
print_evidence(const Style *style, const Document *document, Row group, const char *trace_url)
{
	const char *id = row_text(group, "example_trace_id");

	print_clues(&(ClueStyle){style->next_line, ": ", "", style->print_name, style->print_prose}, document,
				group);
	print_changed_calls(style, document_calls_of(document, group));
	if (row_number(group, "current_count") > 0)
		print_measurements(style, group);
	if (id != NULL)
	{
		g_autofree char *link = trace_link(trace_url, group);

		printf("%sExample trace: ", style->next_line);
		style->print_trace(id, link);
	}
}

/* The row is a group's or an entry point's. */
static void
print_verdict(const Style *style, Row row)
{
	fputs(style->item, stdout);
	print_key(style, row_text(row, "service"), row_text(row, "operation"));
	printf(": %s", style->strong);
	style->print_prose(row_text(row, "verdict"));
	fputs(style->strong, stdout);
}

static void
print_explanation(const Style *style, Row row)
{
	Phrase finding = phrase_finding(row);

	if (finding.text[0] != '\0')
		printf(" (%s)", finding.text);
	fputs(style->next_line, stdout);
	style->print_sentence(row_text(row, "explanation"));
}

static void
print_entry_point(const Style *style, const Document *document, const EntryPoint *entry,
				  const char *trace_url)
{
	Style inner = *style;

	inner.item = style->inner_item;
	inner.next_line = style->inner_next_line;
	print_verdict(style, entry->row);
	print_explanation(style, entry->row);
	if (entry->causes->len == 0)
		printf("%s%s", style->next_line, NO_CAUSE);
	putchar('\n');
	for (guint i = 0; i < entry->causes->len; i++)
	{
		const Cause *cause = &g_array_index(entry->causes, Cause, i);

		print_verdict(&inner, cause->group);
		printf(", %s", phrase_cause(cause).text);
		if (cause->is_in_full)
		{
			print_explanation(&inner, cause->group);
			print_evidence(&inner, document, cause->group, trace_url);
		}
		putchar('\n');
	}
}

static void
print_entry_points(const Style *style, const Document *document, const char *trace_url)
{
	print_heading(style, ENTRY_POINTS_TITLE);
	for (int i = 0; i < shown_of(document->entry_count); i++)
		print_entry_point(style, document, &document->entries[i], trace_url);
	print_rest(document->entry_count);
}

static void
print_section(const Style *style, const Document *document, Section section, const char *trace_url)
{
	RowList list = document_section(document, section);

	if (list.count > 0)
		print_heading(style, section_title(document, section));
	for (int i = 0; i < shown_of(list.count); i++)
	{
		Row group = list.rows[i];

		print_verdict(style, group);
		if (row_flag(group, "is_regression"))
			printf(", cost %s", phrase_time(row_number(group, "cost")).text);
		if (section == SECTION_NEAR_MISSES)
			printf(", %s", phrase_near_miss(document, group).text);
		print_explanation(style, group);
		if (section == SECTION_REGRESSIONS)
			print_evidence(style, document, group, trace_url);
		if (section == SECTION_NEAR_MISSES)
			print_measurements(style, group);
		putchar('\n');
	}
	print_rest(list.count);
}

static void
print_all_groups(const Style *style, const Document *document)
{
	print_heading(style, ALL_GROUPS_TITLE);
	for (Row group = {document->groups, 0}; group.index < PQntuples(group.result); group.index++)
	{
		print_verdict(style, group);
		printf(", %s", phrase_tests(group).text);
		print_measurements(style, group);
		putchar('\n');
	}
}

static void
print_document(const Style *style, const Document *document, const char *trace_url)
{
	print_opening(style, document);
	if (document->entry_count > 0)
		print_entry_points(style, document, trace_url);
	if (document->service_count > 0)
		print_services(style, document);
	for (Section section = 0; section < SECTIONS; section++)
		print_section(style, document, section, trace_url);
	if (document->lists_all)
		print_all_groups(style, document);
}

void
write_text(const Document *document, const char *trace_url)
{
	static const Style style = {
		.title = "",
		.heading = {"", ":"},
		.item = "  ",
		.next_line = "\n      ",
		.inner_item = "    - ",
		.inner_next_line = "\n          ",
		.strong = "",
		.print_name = print_visibly,
		.print_prose = print_visibly,
		.print_sentence = print_visibly,
		.print_trace = print_link_or_id,
	};

	print_document(&style, document, trace_url);
}

void
write_markdown(const Document *document, const char *trace_url)
{
	static const Style style = {
		.title = "## ",
		.heading = {"### ", "\n"},
		.item = "- ",
		.next_line = "\\\n  ",
		.inner_item = "  - ",
		.inner_next_line = "\\\n    ",
		.strong = "**",
		.print_name = print_code_span,
		.print_prose = print_markdown_prose,
		.print_sentence = print_markdown_sentence,
		.print_trace = print_markdown_trace,
	};

	print_document(&style, document, trace_url);
}
