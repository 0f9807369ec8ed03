/*
 * One page that needs no other file and no script.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/support/embed.h"
#include "cli/render/writers.h"
#include "cli/render/plots.h"
#include "cli/render/words.h"

EMBED(page_css, "render/page.css");

/* The policy is a second guard behind escaping. The empty icon saves the browser asking for one. */
static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\""
	" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta name=\"referrer\" content=\"no-referrer\">\n<link rel=\"icon\" href=\"data:,\">\n";

static void
print_escaped(const char *before, const char *value, const char *after)
{
	g_autofree char *text = visible_name(value);

	fputs(before, stdout);
	for (const char *c = text; *c != '\0'; c++)
		if (strchr("&<>\"'", *c) != NULL)
			printf("&#%d;", *c);
		else
			putchar(*c);
	fputs(after, stdout);
}

static void
print_header(const Document *document)
{
	int status = document_exit_status(document);
	Phrase extent = phrase_extent(document);
	Fact facts[MAX_FACTS];

	printf("<header class=\"%s\">\n", status == EXIT_REGRESSED ? "bad"
									  : status == EXIT_SUCCESS && strcmp(document->status, "healthy") == 0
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
	puts("</dl>\n</header>");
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
print_evidence(const Document *document, Row group, const char *trace_url)
{
	const char *id = row_text(group, "example_trace_id");
	g_autofree char *link = trace_link(trace_url, group);

	puts("<div class=\"evidence\">");
	if (row_number(group, "current_count") > 0)
		print_measurements(group);
	plot_distributions(document, group);
	plot_history(document, group);
	puts("</div>");
	if (id != NULL)
	{
		fputs("<p class=\"aside\">Example trace: ", stdout);
		if (link != NULL)
			print_escaped("<a href=\"", link, "\">");
		print_escaped("<code>", id, link != NULL ? "</code></a></p>\n" : "</code></p>\n");
	}
}

static void
print_group(Row group)
{
	Phrase finding = phrase_finding(group);
	bool is_regression = row_flag(group, "is_regression");

	fputs("<h3>", stdout);
	if (row_text(group, "service") != NULL)
		print_escaped("<bdi class=\"service\">", row_text(group, "service"), "</bdi> ");
	print_escaped("<bdi class=\"operation\">", row_text(group, "operation"), "</bdi></h3>\n");
	printf("<p class=\"tags\"><span class=\"verdict%s\">", is_regression ? " bad" : "");
	print_escaped("", row_text(group, "verdict"), "</span>");
	if (is_regression)
		printf(" <span>cost %s</span>", phrase_time(row_number(group, "cost")).text);
	if (finding.text[0] != '\0')
		print_escaped(" <span>", finding.text, "</span>");
	print_escaped("</p>\n<p class=\"why\">", row_text(group, "explanation"), "</p>\n");
}

static void
print_section(const Document *document, Section section, const char *trace_url)
{
	RowList list = document->sections[section];
	bool is_in_full = section == SECTION_REGRESSIONS;

	printf("<section class=\"%s\">\n<h2>%s</h2>\n", is_in_full ? "full" : "brief", section_title(section));
	for (int i = 0; i < shown_of(list.count); i++)
	{
		puts("<article>");
		print_group(list.rows[i]);
		if (is_in_full)
			print_evidence(document, list.rows[i], trace_url);
		puts("</article>");
	}
	end_section(list.count);
}

void
write_html(const Document *document, const char *trace_url)
{
	fputs(head, stdout);
	print_escaped("<title>", document->headline, " - ");
	print_escaped("", document->report != NULL ? document->report : "gputrace check", "</title>\n");
	printf("<style>\n%s</style>\n</head>\n<body>\n<main>\n", page_css);
	print_header(document);
	plot_runs(document);
	if (document->service_count > 0)
		print_services(document);
	for (Section section = 0; section < SECTIONS; section++)
		if (document->sections[section].count > 0)
			print_section(document, section, trace_url);
	puts("</main>\n</body>\n</html>");
}
