/*
 * A waterfall as a part of a page. Each line opens to show its span's id and attributes.
 */
#include <math.h>

#include "cli/render/page.h"
#include "cli/render/waterfall.h"

#define BAR_CELLS 500

/* A line of more spans is drawn by cells, since their bars could not be told apart. */
#define MAX_BARS 50

/* Its ends are shares of the trace's length. */
static void
print_bar(double start, double end, bool is_critical)
{
	double left = fmin(start, 1 - 1.0 / BAR_CELLS);

	printf("<i%s style=\"left:%.1f%%;width:%.1f%%\"></i>", is_critical ? " class=\"critical\"" : "",
		   100 * left, 100 * (end - left));
}

static void
print_cells(const Waterfall *waterfall, const Line *line)
{
	Cell cells[BAR_CELLS];

	waterfall_draw(waterfall, line, cells, BAR_CELLS);
	for (int first = 0, end; first < BAR_CELLS; first = end)
	{
		for (end = first + 1; end < BAR_CELLS && cells[end] == cells[first];)
			end++;
		if (cells[first] != CELL_EMPTY)
			print_bar((double) first / BAR_CELLS, (double) end / BAR_CELLS, cells[first] == CELL_CRITICAL);
	}
}

static void
print_track(const Waterfall *waterfall, const Line *line)
{
	double scale = waterfall->length > 0 ? 1 / waterfall->length : 0;

	fputs("<span class=\"track\">", stdout);
	if (line->members->len > MAX_BARS)
		print_cells(waterfall, line);
	else
		for (guint i = 0; i < line->members->len; i++)
		{
			const TimedSpan *span = line_member(waterfall, line, i);

			print_bar(span->start * scale, (span->start + fmax(span->duration, 0)) * scale,
					  row_flag(span->row, "on_critical_path"));
		}
	fputs("</span>", stdout);
}

static void
print_label(const Waterfall *waterfall, const Line *line)
{
	Phrase remarks = phrase_remarks(waterfall, line);

	printf("<span class=\"label\" style=\"--depth:%d\">", MIN(line->depth, MAX_INDENT));
	if (line->depth > MAX_INDENT)
		printf("<small>[%d]</small> ", line->depth);
	if (line->members->len > 1)
		printf("<strong>%s &times;</strong> ", phrase_count(line->members->len).text);
	if (line->service != NULL)
		print_escaped("<bdi class=\"in\">", line->service, "</bdi> ");
	print_escaped("<bdi class=\"name\">", line->operation, "</bdi>");
	if (line->is_error)
		fputs(" <em class=\"bad\">failed</em>", stdout);
	if (remarks.text[0] != '\0')
		printf("%s <em>%s</em>", line->is_error ? "," : "", remarks.text);
	fputs("</span>", stdout);
}

static void
print_figures(const Waterfall *waterfall, const char *duration, const char *own_time, const char *usual)
{
	printf("<span class=\"time\">%s</span><span class=\"time own\">%s</span>", duration, own_time);
	if (waterfall->has_usual)
		printf("<span class=\"time usual\">%s</span>", usual);
}

static void
print_fact(const char *label, const char *value)
{
	if (value == NULL)
		return;
	print_escaped("<dt><bdi>", label, "</bdi></dt>");
	print_escaped("<dd><bdi>", value, "</bdi></dd>");
}

static bool
print_tag(void *unused, const JsonValue *tag)
{
	Text key = json_member_text(tag, "key");
	Text value = json_member_text(tag, "value");
	g_autofree char *key_text = g_strndup(key.length > 0 ? key.data : "", key.length);
	g_autofree char *value_text = g_strndup(value.length > 0 ? value.data : "", value.length);

	(void) unused;
	print_fact(key_text, value_text);
	return true;
}

/* A folded line shows those of its longest span. */
static void
print_facts(const Waterfall *waterfall, const Line *line)
{
	const TimedSpan *span = line_member(waterfall, line, 0);

	for (guint i = 1; i < line->members->len; i++)
		if (line_member(waterfall, line, i)->duration > fmax(span->duration, 0))
			span = line_member(waterfall, line, i);
	fputs("<dl>", stdout);
	if (line->members->len > 1)
		print_fact("the longest", phrase_time(span->duration).text);
	print_fact("span id", row_text(span->row, "span_id"));
	print_fact("kind", row_text(span->row, "kind"));
	print_fact("starts at", phrase_time(span->start).text);
	row_visit_objects(span->row, "tags", print_tag, NULL);
	fputs("</dl>", stdout);
}

static bool
is_subject(const Waterfall *waterfall, const Line *line)
{
	Row span = line_member(waterfall, line, 0)->row;
	Row group = waterfall->subject;

	return group.result != NULL && row_is(group, "service", line->service) &&
		   (row_is(group, "operation", line->operation) ||
			row_is(group, "operation", row_text(span, "folded_name")));
}

static void
print_line(const Waterfall *waterfall, const Line *line)
{
	printf("<details class=\"line%s%s%s\"><summary>", line->is_error ? " failed" : "",
		   line->is_slow ? " slow" : "", is_subject(waterfall, line) ? " subject" : "");
	print_label(waterfall, line);
	print_track(waterfall, line);
	print_figures(waterfall, phrase_time(line->duration).text, phrase_time(line->own_time).text,
				  phrase_time(line->usual_own_time).text);
	fputs("</summary>", stdout);
	print_facts(waterfall, line);
	puts("</details>");
}

void
write_waterfall_html(const Waterfall *waterfall)
{
	Phrase unshown = phrase_unshown(waterfall);

	printf("<div class=\"waterfall%s\">\n<div class=\"scale\"><span class=\"label\">Span</span>"
		   "<span class=\"track\"><span>0</span><span>%s</span></span>",
		   waterfall->has_usual ? " with-usual" : "", phrase_time(waterfall->length).text);
	print_figures(waterfall, "Duration", "Own time", "Usual");
	puts("</div>");
	for (guint i = 0; i < waterfall->lines->len; i++)
		print_line(waterfall, &g_array_index(waterfall->lines, Line, i));
	if (unshown.text[0] != '\0')
		print_escaped("<p class=\"aside\">", unshown.text, "</p>\n");
	printf(
		"<p class=\"legend\"><span><i class=\"critical\"></i>critical path</span><span><i></i>off it</span>"
		"<span class=\"failed\"><i class=\"critical\"></i>failed</span>%s</p>\n</div>\n",
		waterfall->has_usual ? "<span class=\"slow\"><i class=\"critical\"></i>slower than usual</span>"
							 : "");
}
