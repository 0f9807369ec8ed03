#include "cli/render/waterfall.h"

#include <math.h>
#include <string.h>

#include "cli/support/embed.h"

EMBED(waterfall_query, "render/queries/waterfall.sql");

/* So many like siblings are folded. */
#define MIN_FOLDED 5

/* The longest of them keeps a line of its own if it takes this many times the others' mean. */
#define OUTLIER_RATIO 3

/* A line is slow at this many times its usual own time, if the excess is this share of the trace. */
#define SLOW_RATIO 2
#define SLOW_SHARE 0.05

PGresult *
query_waterfalls(const Extension *extension, const char *spans_query, int count,
				 const char *const *parameters, Failure *failure)
{
	g_autofree char *query = g_strdup_printf("WITH spans AS (%s\n)\n%s", spans_query, waterfall_query);

	return extension_query(extension, query, count, parameters, failure);
}

static double
time_in(Row row, const char *column)
{
	double time = row_number(row, column);

	return isfinite(time) && time >= 0 ? time : NAN;
}

/* The rows go down the tree in order, so a span's parent is the last one that is less deep. */
static void
link_spans(Waterfall *waterfall, Row row)
{
	TimedSpan *spans = waterfall->spans;

	for (int i = 0, depth = -1; i < waterfall->span_count; i++, row.index++)
	{
		int parent = i - 1;

		for (double wanted = row_number(row, "depth"); parent >= 0 && depth >= wanted; depth--)
		{
			spans[parent].end = i;
			parent = spans[parent].parent;
		}
		depth++;
		spans[i] = (TimedSpan){
			.row = row, .parent = parent, .end = waterfall->span_count, .duration = time_in(row, "duration")};
	}
}

/* A span on another service's clock is moved as little as will fit it into a parent that waits for it. */
static double
clock_shift(const TimedSpan *span, const TimedSpan *parent)
{
	if (row_is(span->row, "service", row_text(parent->row, "service")) ||
		row_is(span->row, "kind", "consumer") || row_is(parent->row, "kind", "producer") ||
		!(span->duration <= parent->duration))
		return 0;
	return CLAMP(span->start, parent->start, parent->start + parent->duration - span->duration) - span->start;
}

/* A span with no start is drawn at its parent's. */
static void
place_spans(Waterfall *waterfall)
{
	double origin = NAN, earliest = INFINITY;

	for (TimedSpan *span = waterfall->spans; span < waterfall->spans + waterfall->span_count; span++)
	{
		const TimedSpan *parent = span->parent >= 0 ? &waterfall->spans[span->parent] : NULL;
		double start = row_number(span->row, "start");

		if (isnan(origin) && !isnan(start))
		{
			origin = start;
			waterfall->start_time = row_text(span->row, "start_time");
		}
		span->shift = parent != NULL ? parent->shift : 0;
		span->start = !isnan(start)    ? (start - origin) / 1000 + span->shift
					  : parent != NULL ? parent->start
									   : 0;

		double shift = parent != NULL ? clock_shift(span, parent) : 0;

		span->shift += shift;
		span->start += shift;
		earliest = fmin(earliest, span->start);
	}
	for (TimedSpan *span = waterfall->spans; span < waterfall->spans + waterfall->span_count; span++)
	{
		span->start -= earliest;
		waterfall->length = fmax(waterfall->length, span->start + fmax(span->duration, 0));
	}
}

Waterfall
waterfall_open(const PGresult *result, const char *trace_id)
{
	Waterfall waterfall = {.trace_id = trace_id,
						   .span_ids = g_hash_table_new(g_str_hash, g_str_equal),
						   .lines = g_array_new(false, false, sizeof(Line))};
	Row first = {result, 0};

	while (first.index < PQntuples(result) && !row_is(first, "trace_id", trace_id))
		first.index++;
	for (Row row = first; row.index < PQntuples(result) && row_is(row, "trace_id", trace_id); row.index++)
	{
		const char *id = row_text(row, "span_id");

		waterfall.span_count++;
		waterfall.error_count += row_flag(row, "is_error");
		waterfall.omitted_count += (int) fmax(row_number(row, "omitted"), 0);
		waterfall.has_usual |= row_text(row, "usual_own_time") != NULL;
		if (id != NULL && !g_hash_table_contains(waterfall.span_ids, id))
			g_hash_table_insert(waterfall.span_ids, (char *) id, GINT_TO_POINTER(waterfall.span_count));
	}
	waterfall.spans = g_new0(TimedSpan, waterfall.span_count + 1);
	link_spans(&waterfall, first);
	place_spans(&waterfall);
	return waterfall;
}

static void
add_to(double *sum, double term)
{
	if (!isnan(term))
		*sum = isnan(*sum) ? term : *sum + term;
}

/* It takes the members over. */
static Line
line_of(const Waterfall *waterfall, GArray *members, int depth)
{
	Line line = {.members = members, .depth = depth, .duration = NAN, .own_time = NAN, .usual_own_time = NAN};
	Row first = line_member(waterfall, &line, 0)->row;

	line.service = row_text(first, "service");
	line.operation = row_text(first, "operation");
	line.is_error = row_flag(first, "is_error");
	for (guint i = 0; i < members->len; i++)
	{
		Row row = line_member(waterfall, &line, i)->row;

		if (!row_is(row, "operation", line.operation))
			line.operation = row_text(first, "folded_name");
		add_to(&line.duration, time_in(row, "duration"));
		add_to(&line.own_time, time_in(row, "own_time"));
		add_to(&line.usual_own_time, time_in(row, "usual_own_time"));
		line.is_critical |= row_flag(row, "on_critical_path");
	}
	line.is_slow = line.own_time >= SLOW_RATIO * line.usual_own_time &&
				   line.own_time - line.usual_own_time > SLOW_SHARE * waterfall->length;
	return line;
}

static void
add_single_line(const Waterfall *waterfall, GArray *lines, int span, int depth)
{
	Line line = line_of(waterfall, g_array_append_val(g_array_new(false, false, sizeof(int)), span), depth);

	g_array_append_val(lines, line);
}

static guint
hash_span(const void *span)
{
	const char *service = row_text(((const TimedSpan *) span)->row, "service");
	const char *name = row_text(((const TimedSpan *) span)->row, "folded_name");

	return 31 * g_str_hash(service != NULL ? service : "") + g_str_hash(name != NULL ? name : "");
}

static gboolean
are_alike(const void *left, const void *right)
{
	Row a = ((const TimedSpan *) left)->row;
	Row b = ((const TimedSpan *) right)->row;

	return row_is(a, "folded_name", row_text(b, "folded_name")) &&
		   row_is(a, "service", row_text(b, "service")) && row_flag(a, "is_error") == row_flag(b, "is_error");
}

/* Adds the siblings from one place up to another to the arrays of their like. */
static void
gather_siblings(const Waterfall *waterfall, GHashTable *kinds, int first, int end)
{
	for (int span = first; span < end; span = waterfall->spans[span].end)
	{
		GArray *like = g_hash_table_lookup(kinds, &waterfall->spans[span]);

		if (like == NULL)
			g_hash_table_insert(kinds, &waterfall->spans[span],
								like = g_array_new(false, false, sizeof(int)));
		g_array_append_val(like, span);
	}
}

/* Its place among the like spans, or -1. */
static int
find_outlier(const Waterfall *waterfall, const GArray *like)
{
	double total = 0, most = 0;
	int longest = -1;

	for (guint i = 0; i < like->len; i++)
	{
		double duration = fmax(waterfall->spans[g_array_index(like, int, i)].duration, 0);

		total += duration;
		longest = duration > most ? (int) i : longest;
		most = fmax(most, duration);
	}
	return like->len >= MIN_FOLDED && most >= OUTLIER_RATIO * (total - most) / (like->len - 1) ? longest : -1;
}

static void
add_like_spans(const Waterfall *waterfall, GArray *lines, GArray *like, guint min_folded, int depth)
{
	if (like->len < min_folded)
	{
		for (guint i = 0; i < like->len; i++)
			add_single_line(waterfall, lines, g_array_index(like, int, i), depth);
		return;
	}

	int outlier = find_outlier(waterfall, like);

	if (outlier >= 0)
	{
		add_single_line(waterfall, lines, g_array_index(like, int, outlier), depth);
		g_array_remove_index(like, outlier);
	}

	Line line = line_of(waterfall, g_array_ref(like), depth);

	g_array_append_val(lines, line);
}

static int
last_line_first(const void *a, const void *b)
{
	return g_array_index(((const Line *) b)->members, int, 0) -
		   g_array_index(((const Line *) a)->members, int, 0);
}

/* Stacks the lines below a line, or with NULL the roots', so that the first is on top. */
static void
push_lines_below(const Waterfall *waterfall, const Line *line, bool folds, GArray *stack)
{
	g_autoptr(GHashTable) kinds =
		g_hash_table_new_full(hash_span, are_alike, NULL, (GDestroyNotify) g_array_unref);
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
	guint min_folded = !folds ? G_MAXUINT : line != NULL && line->members->len > 1 ? 1 : MIN_FOLDED;
	GHashTableIter each;
	void *like;

	if (line == NULL)
		gather_siblings(waterfall, kinds, 0, waterfall->span_count);
	for (guint i = 0; line != NULL && i < line->members->len; i++)
		gather_siblings(waterfall, kinds, g_array_index(line->members, int, i) + 1,
						line_member(waterfall, line, i)->end);
	for (g_hash_table_iter_init(&each, kinds); g_hash_table_iter_next(&each, NULL, &like);)
		add_like_spans(waterfall, lines, like, min_folded, line != NULL ? line->depth + 1 : 0);
	g_array_sort(lines, last_line_first);
	g_array_append_vals(stack, lines->data, lines->len);
}

static void
free_lines(GArray *lines)
{
	for (guint i = 0; i < lines->len; i++)
		g_array_unref(g_array_index(lines, Line, i).members);
	g_array_unref(lines);
}

void
waterfall_make_lines(Waterfall *waterfall, int most_lines)
{
	GArray *stack = g_array_new(false, false, sizeof(Line));
	bool folds = most_lines > 0;

	waterfall->hidden_count = waterfall->span_count;
	push_lines_below(waterfall, NULL, folds, stack);
	while (stack->len > 0 && (!folds || waterfall->lines->len < (guint) most_lines))
	{
		Line line = g_array_index(stack, Line, stack->len - 1);

		g_array_set_size(stack, stack->len - 1);
		g_array_append_val(waterfall->lines, line);
		waterfall->hidden_count -= (int) line.members->len;
		push_lines_below(waterfall, &line, folds, stack);
	}
	free_lines(stack);
}

void
waterfall_free(Waterfall *waterfall)
{
	free_lines(waterfall->lines);
	g_hash_table_unref(waterfall->span_ids);
	g_free(waterfall->spans);
}

void
waterfall_draw(const Waterfall *waterfall, const Line *line, Cell *cells, int count)
{
	double scale = waterfall->length > 0 ? count / waterfall->length : 0;

	memset(cells, 0, count * sizeof(*cells));
	for (guint i = 0; i < line->members->len; i++)
	{
		const TimedSpan *span = line_member(waterfall, line, i);
		Cell cell = row_flag(span->row, "on_critical_path") ? CELL_CRITICAL : CELL_SPAN;
		int first = (int) fmin(round(span->start * scale), count - 1);
		int end = (int) fmin(round((span->start + fmax(span->duration, 0)) * scale), count);

		for (int at = first; at < MAX(end, first + 1); at++)
			cells[at] = MAX(cells[at], cell);
	}
}

/* An empty id, or the span's own, is how some tracers mark a root. */
const char *
waterfall_lost_parent(const TimedSpan *span)
{
	const char *id = row_text(span->row, "parent_span_id");

	return span->parent < 0 && id != NULL && id[0] != '\0' && !row_is(span->row, "span_id", id) ? id : NULL;
}

bool
waterfall_is_in_cycle(const Waterfall *waterfall, const TimedSpan *span)
{
	return waterfall_lost_parent(span) != NULL &&
		   g_hash_table_contains(waterfall->span_ids, waterfall_lost_parent(span));
}

Phrase
phrase_trace(const Waterfall *waterfall)
{
	Phrase spans = phrase_counted((double) waterfall->span_count + waterfall->omitted_count, "span");

	if (waterfall->omitted_count > 0)
		return spans;
	if (waterfall->error_count == 0)
		return phrase("%s in %s", spans.text, phrase_time(waterfall->length).text);
	return phrase("%s in %s, %s failed", spans.text, phrase_time(waterfall->length).text,
				  phrase_count(waterfall->error_count).text);
}

static Phrase
joined(Phrase list, const char *item)
{
	return phrase("%s%s%s", list.text, list.text[0] != '\0' ? ", " : "", item);
}

Phrase
phrase_remarks(const Waterfall *waterfall, const Line *line)
{
	const TimedSpan *span = line_member(waterfall, line, 0);
	double own_shift = span->parent >= 0 ? span->shift - waterfall->spans[span->parent].shift : 0;
	double ratio = line->own_time / line->usual_own_time;
	Phrase remarks = {{0}};

	if (line->is_slow)
		remarks =
			ratio < 1000 ? phrase("%.*f times the usual", ratio < 10, ratio) : phrase("far above the usual");
	if (waterfall_lost_parent(span) != NULL)
		remarks = joined(remarks, waterfall_is_in_cycle(waterfall, span) ? "in a cycle" : "parent missing");
	if (fabs(own_shift) >= 1)
		remarks = joined(remarks, phrase("clock off by %s", phrase_time(fabs(own_shift)).text).text);
	return remarks;
}

Phrase
phrase_unshown(const Waterfall *waterfall)
{
	double count = (double) waterfall->hidden_count + waterfall->omitted_count;

	return count > 0 ? phrase("And %s, which \"gputrace trace --all\" shows.",
							  phrase_counted(count, "more span").text)
					 : (Phrase){{0}};
}
