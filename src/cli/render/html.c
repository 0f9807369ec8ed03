/*
 * A Document as a page.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/render/clues.h"
#include "cli/render/page.h"
#include "cli/render/writers.h"
#include "cli/render/plots.h"
#include "cli/render/waterfall.h"

/* A waterfall of more lines starts closed, so that the findings below it stay in sight. */
#define MAX_OPEN_LINES 20

static void
print_header(const Document *document)
{
	int status = document_exit_status(document);
	Phrase extent = phrase_extent(document);
	Fact facts[MAX_FACTS];

	printf("<header class=\"%s\">\n",
		   status == EXIT_REGRESSED ? "bad"
		   : status == EXIT_SUCCESS && document->entry_count == 0 && strcmp(document->status, "healthy") == 0
			   ? "good"
			   : "unsure");
	print_escaped("<h1>", document->headline, "</h1>\n");
	if (document->caveat != NULL)
		print_escaped("<p class=\"caveat\">", document->caveat, "</p>\n");
	fputs("<dl>", stdout);
	list_facts(document, &extent, facts);
	for (const Fact *fact = facts; fact->label != NULL; fact++)
	{
		printf("<div><dt>%s</dt>", fact->label);
		print_escaped("<dd><bdi>", fact->value, "</bdi></dd></div>");
	}
	puts("</dl>");
	if (document->missing_clues != NULL)
		print_escaped("<p class=\"aside\">", document->missing_clues, "</p>\n");
	puts("</header>");
}

static void
end_section(int count)
{
	if (count > MAX_SHOWN)
		printf("<p class=\"aside\">%s</p>\n", phrase_rest(count).text);
	puts("</section>");
}

static void
print_services(const Document *document)
{
	double most = document->services[0].cost;

	puts("<section>\n<h2>Services by cost</h2>\n<ol class=\"services\">");
	for (int i = 0; i < shown_of(document->service_count); i++)
	{
		const Service *service = &document->services[i];

		print_escaped("<li><bdi>", service->name, "</bdi>");
		printf("<span class=\"bar\"><span style=\"width:%.1f%%\"></span></span><b>%s</b></li>\n",
			   most > 0 ? 100 * service->cost / most : 0, phrase_time(service->cost).text);
	}
	puts("</ol>\n<p class=\"aside\">Cost is the time added to a call, plus a charge for added errors.</p>");
	end_section(document->service_count);
}

static void
print_measurements(Row group)
{
	Measurement measurements[MEASUREMENTS];

	list_measurements(group, measurements);
	fputs("<table><tr><td></td><th scope=\"col\">Baseline</th><th scope=\"col\">Now</th></tr>", stdout);
	for (int i = 0; i < MEASUREMENTS; i++)
		printf("<tr><th scope=\"row\">%s</th><td>%s</td><td>%s</td></tr>", measurements[i].label,
			   measurements[i].baseline.text, measurements[i].current.text);
	puts("</table>");
}

static void
print_key(const char *service, const char *operation)
{
	if (service != NULL)
		print_escaped("<bdi class=\"service\">", service, "</bdi> ");
	print_escaped("<bdi class=\"operation\">", operation, "</bdi>");
}

static void
print_changed_calls(RowList calls)
{
	for (int i = 0, shown = 0; i < calls.count && shown < MAX_SHOWN; i++)
	{
		Phrase change = phrase_call_change(calls.rows[i]);

		if (change.text[0] == '\0')
			continue;
		fputs("<p class=\"clue\"><strong>Calls</strong> of ", stdout);
		print_key(row_text(calls.rows[i], "callee_service"), row_text(calls.rows[i], "callee_operation"));
		print_escaped(": ", change.text, "</p>\n");
		shown++;
	}
}

static void
print_example_id(Row group, const char *trace_url)
{
	g_autofree char *link = trace_link(trace_url, group);

	fputs("Example trace: ", stdout);
	if (link != NULL)
		print_escaped("<a href=\"", link, "\">");
	print_escaped("<code>", row_text(group, "example_trace_id"), link != NULL ? "</code></a>" : "</code>");
}

static void
print_example(const Document *document, Row group, const char *trace_url)
{
	const PGresult *spans = example_of(document, group);

	/* One span alone shows nothing that the figures do not, unless it has attributes. */
	if (spans == NULL || (PQntuples(spans) == 1 && row_text((Row){spans, 0}, "tags") == NULL))
	{
		fputs("<p class=\"aside\">", stdout);
		print_example_id(group, trace_url);
		puts("</p>");
		return;
	}

	Waterfall waterfall = waterfall_open(spans, row_text((Row){spans, 0}, "trace_id"));

	waterfall.subject = group;
	waterfall_make_lines(&waterfall, waterfall.span_count);
	printf("<details class=\"example\"%s><summary class=\"aside\">",
		   waterfall.lines->len <= MAX_OPEN_LINES ? " open" : "");
	print_example_id(group, trace_url);
	printf(", %s</summary>\n", phrase_trace(&waterfall).text);
	write_waterfall_html(&waterfall);
	puts("</details>");
	waterfall_free(&waterfall);
}

static void
print_code(const char *name)
{
	print_escaped("<code>", name, "</code>");
}

static void
print_prose(const char *text)
{
	print_escaped("", text, "");
}

static void
print_evidence(const Document *document, Row group, const char *trace_url)
{
	static const ClueStyle style = {"<p class=\"clue\"><strong>", ":</strong> ", "</p>\n", print_code,
									print_prose};

	print_clues(&style, document, group);
	print_changed_calls(document_calls_of(document, group));
	puts("<div class=\"evidence\">");
	if (row_number(group, "current_count") > 0)
		print_measurements(group);
	plot_distributions(document, group);
	plot_history(document, group);
	puts("</div>");
	if (row_text(group, "example_trace_id") != NULL)
		print_example(document, group, trace_url);
}

/* The row is a group's or an entry point's. The remark may be empty. */
static void
print_verdict(Row row, int level, Phrase remark)
{
	Phrase finding = phrase_finding(row);

	printf("<h%d>", level);
	print_key(row_text(row, "service"), row_text(row, "operation"));
	printf("</h%d>\n<p class=\"tags\"><span class=\"verdict%s\">", level,
		   row_flag(row, "is_regression") || row_flag(row, "is_worse") ? " bad" : "");
	print_escaped("", row_text(row, "verdict"), "</span>");
	if (remark.text[0] != '\0')
		print_escaped(" <span>", remark.text, "</span>");
	if (row_flag(row, "is_regression"))
		printf(" <span>cost %s</span>", phrase_time(row_number(row, "cost")).text);
	if (finding.text[0] != '\0')
		print_escaped(" <span>", finding.text, "</span>");
	puts("</p>");
}

static void
print_explanation(Row row)
{
	print_escaped("<p class=\"why\">", row_text(row, "explanation"), "</p>\n");
}

static void
print_entry_point(const Document *document, const EntryPoint *entry, const char *trace_url)
{
	puts("<article>");
	print_verdict(entry->row, 3, (Phrase){{0}});
	print_explanation(entry->row);
	if (entry->causes->len == 0)
		puts("<p class=\"aside\">" NO_CAUSE "</p>");
	for (guint i = 0; i < entry->causes->len; i++)
	{
		const Cause *cause = &g_array_index(entry->causes, Cause, i);

		puts("<div class=\"cause\">");
		print_verdict(cause->group, 4, phrase_cause(cause));
		if (cause->is_in_full)
		{
			print_explanation(cause->group);
			print_evidence(document, cause->group, trace_url);
		}
		puts("</div>");
	}
	puts("</article>");
}

static void
print_entry_points(const Document *document, const char *trace_url)
{
	puts("<section class=\"full entries\">\n<h2>" ENTRY_POINTS_TITLE "</h2>");
	for (int i = 0; i < shown_of(document->entry_count); i++)
		print_entry_point(document, &document->entries[i], trace_url);
	end_section(document->entry_count);
}

static void
print_section(const Document *document, Section section, const char *trace_url)
{
	RowList list = document_section(document, section);
	bool is_in_full = section == SECTION_REGRESSIONS;

	printf("<section class=\"%s\">\n<h2>%s</h2>\n", is_in_full ? "full" : "brief",
		   section_title(document, section));
	for (int i = 0; i < shown_of(list.count); i++)
	{
		Row group = list.rows[i];

		puts("<article>");
		print_verdict(group, 3,
					  section == SECTION_NEAR_MISSES ? phrase_near_miss(document, group) : (Phrase){{0}});
		print_explanation(group);
		if (is_in_full)
			print_evidence(document, group, trace_url);
		if (section == SECTION_NEAR_MISSES)
			print_measurements(group);
		puts("</article>");
	}
	end_section(list.count);
}

static void
print_all_groups(const Document *document)
{
	puts("<section class=\"brief\">\n<h2>" ALL_GROUPS_TITLE "</h2>");
	for (Row group = {document->groups, 0}; group.index < PQntuples(group.result); group.index++)
	{
		puts("<article>");
		print_verdict(group, 3, phrase_tests(group));
		print_measurements(group);
		puts("</article>");
	}
	puts("</section>");
}

void
write_html(const Document *document, const char *trace_url)
{
	page_begin(document->headline, document->report != NULL ? document->report : "gputrace check");
	print_header(document);
	plot_runs(document);
	if (document->entry_count > 0)
		print_entry_points(document, trace_url);
	if (document->service_count > 0)
		print_services(document);
	for (Section section = 0; section < SECTIONS; section++)
		if (document_section(document, section).count > 0)
			print_section(document, section, trace_url);
	if (document->lists_all)
		print_all_groups(document);
	page_end();
}
