/*
 * Text and Markdown, which say the same in the same order and differ in their markup.
 */
#include <math.h>

#include "ingest/base/text.h"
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
	void (*print_trace)(const char *id, const char *link);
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
print_evidence(const Style *style, Row group, const char *trace_url)
{
	const char *id = row_text(group, "example_trace_id");
	Measurement measurements[MEASUREMENTS];

	list_measurements(group, measurements);
	for (int i = 0; i < MEASUREMENTS && row_number(group, "current_count") > 0; i++)
		printf("%s%s %s to %s", i == 0 ? style->next_line : "; ", measurements[i].label,
			   measurements[i].baseline.text, measurements[i].current.text);
	if (id != NULL)
	{
		g_autofree char *link = trace_link(trace_url, group);

		printf("%sExample trace: ", style->next_line);
		style->print_trace(id, link);
	}
}

static void
print_group(const Style *style, Row group)
{
	Phrase finding = phrase_finding(group);

	fputs(style->item, stdout);
	if (row_text(group, "service") != NULL)
	{
		style->print_name(row_text(group, "service"));
		fputs(" / ", stdout);
	}
	style->print_name(row_text(group, "operation"));
	printf(": %s", style->strong);
	style->print_prose(row_text(group, "verdict"));
	fputs(style->strong, stdout);
	if (row_flag(group, "is_regression"))
		printf(", cost %s", phrase_time(row_number(group, "cost")).text);
	if (finding.text[0] != '\0')
		printf(" (%s)", finding.text);
	fputs(style->next_line, stdout);
	style->print_prose(row_text(group, "explanation"));
}

static void
print_document(const Style *style, const Document *document, const char *trace_url)
{
	print_opening(style, document);
	if (document->service_count > 0)
		print_services(style, document);
	for (Section section = 0; section < SECTIONS; section++)
	{
		RowList list = document->sections[section];

		if (list.count > 0)
			print_heading(style, section_title(section));
		for (int i = 0; i < shown_of(list.count); i++)
		{
			print_group(style, list.rows[i]);
			if (section == SECTION_REGRESSIONS)
				print_evidence(style, list.rows[i], trace_url);
			putchar('\n');
		}
		print_rest(list.count);
	}
}

void
write_text(const Document *document, const char *trace_url)
{
	static const Style style = {"", {"", ":"},     "  ",          "\n      ",
								"", print_visibly, print_visibly, print_link_or_id};

	print_document(&style, document, trace_url);
}

void
write_markdown(const Document *document, const char *trace_url)
{
	static const Style style = {"## ",
								{"### ", "\n"},
								"- ",
								"\\\n  ",
								"**",
								print_code_span,
								print_markdown_prose,
								print_markdown_trace};

	print_document(&style, document, trace_url);
}
