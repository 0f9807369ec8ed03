/*
 * A waterfall for a terminal. Names come last on a line, so that none of any width can push a column aside.
 */
#include "cli/render/waterfall.h"

#define BAR_CELLS 30

static void
print_name(const char *before, const char *name)
{
	g_autofree char *text = visible_name(name);

	printf("%s%s", before, text);
}

static void
print_figures(const Waterfall *waterfall, const char *duration, const char *own_time, const char *usual)
{
	printf("%10s %10s", duration, own_time);
	if (waterfall->has_usual)
		printf(" %10s", usual);
}

static void
print_bar(const Waterfall *waterfall, const Line *line)
{
	static const char marks[] = {[CELL_EMPTY] = ' ', [CELL_SPAN] = '-', [CELL_CRITICAL] = '#'};
	Cell cells[BAR_CELLS];

	waterfall_draw(waterfall, line, cells, BAR_CELLS);
	fputs(" |", stdout);
	for (int i = 0; i < BAR_CELLS; i++)
		putchar(marks[cells[i]]);
	putchar('|');
}

static void
print_line(const Waterfall *waterfall, const Line *line)
{
	Phrase remarks = phrase_remarks(waterfall, line);

	print_figures(waterfall, phrase_time(line->duration).text, phrase_time(line->own_time).text,
				  phrase_time(line->usual_own_time).text);
	print_bar(waterfall, line);
	printf(" %c %*s", line->is_error ? '!' : line->is_slow ? '>' : ' ', 2 * MIN(line->depth, MAX_INDENT), "");
	if (line->depth > MAX_INDENT)
		printf("[%d] ", line->depth);
	if (line->members->len > 1)
		printf("%s x ", phrase_count(line->members->len).text);
	if (line->service != NULL)
		print_name("", line->service);
	print_name(line->service != NULL ? " / " : "", line->operation);
	if (remarks.text[0] != '\0')
		printf("  (%s)", remarks.text);
	putchar('\n');
}

void
write_waterfall_text(const Waterfall *waterfall)
{
	Phrase unshown = phrase_unshown(waterfall);

	print_name("Trace ", waterfall->trace_id);
	printf(": %s", phrase_trace(waterfall).text);
	if (waterfall->start_time != NULL)
		print_name(", from ", waterfall->start_time);
	fputs("\n\n", stdout);
	print_figures(waterfall, "Duration", "Own time", "Usual");
	printf("  0%*s\n", BAR_CELLS - 1, phrase_time(waterfall->length).text);
	for (guint i = 0; i < waterfall->lines->len; i++)
		print_line(waterfall, &g_array_index(waterfall->lines, Line, i));
	if (unshown.text[0] != '\0')
		printf("\n%s\n", unshown.text);
	printf("\n# critical path   ! failed%s\n", waterfall->has_usual ? "   > slower than usual" : "");
}
