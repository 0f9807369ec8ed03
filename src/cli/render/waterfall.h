/*
 * A trace as lines to draw, before they are given a format. A line is one span, or several like siblings
 * folded into one. docs/trace.md gives the rules.
 */
#ifndef GPUTRACE_CLI_WATERFALL_H
#define GPUTRACE_CLI_WATERFALL_H

#include "cli/render/words.h"

/* Lines are indented no further, and show their depth as a number. */
#define MAX_INDENT 16

/* Times are in ms. */
typedef struct TimedSpan
{
	Row row;
	int parent;      /* or -1 */
	int end;         /* the spans below it lie before this place */
	double start;    /* from the trace's */
	double duration; /* NaN if it is invalid */
	double shift;    /* how far it was moved, along with its parent or on its own */
} TimedSpan;

typedef struct Line
{
	GArray *members; /* of int: places among the spans, in order */
	int depth;
	const char *service;
	const char *operation;

	/* Sums over the members; NaN if none has a value. */
	double duration;
	double own_time;
	double usual_own_time;

	bool is_error;
	bool is_critical; /* some member is on the critical path */
	bool is_slow;     /* its own time is far above the usual */
} Line;

typedef struct Waterfall
{
	const char *trace_id;
	TimedSpan *spans;
	int span_count;
	GHashTable *span_ids; /* to the place of the first span that has each, plus one */
	double length;
	int error_count;
	int omitted_count;      /* of the trace's spans, that were not given */
	int hidden_count;       /* of those given, that are on no line */
	const char *start_time; /* in words, or NULL */
	bool has_usual;
	GArray *lines; /* of Line */
	Row subject;   /* the group whose lines stand out, if the caller sets one */
} Waterfall;

/* Runs a query for the spans of some traces, as queries/waterfall.sql describes. Each trace's rows are
 * adjacent. */
PGresult *query_waterfalls(const Extension *extension, const char *spans_query, int count,
						   const char *const *parameters, Failure *failure);

/* Takes one trace from the result, which must outlast it. If that is not there, it has no spans. */
Waterfall waterfall_open(const PGresult *result, const char *trace_id);

/* Makes the lines: so many at most, or with 0 one for every span. */
void waterfall_make_lines(Waterfall *waterfall, int most_lines);

void waterfall_free(Waterfall *waterfall);

typedef enum Cell
{
	CELL_EMPTY,
	CELL_SPAN,
	CELL_CRITICAL
} Cell;

/* Divides the trace's length into cells, and says in which a line's members run. Each gets at least one. */
void waterfall_draw(const Waterfall *waterfall, const Line *line, Cell *cells, int count);

/* The parent that a root names all the same, or NULL. */
const char *waterfall_lost_parent(const TimedSpan *span);

/* Whether the trace has that parent, so that the root is where a cycle was broken. */
bool waterfall_is_in_cycle(const Waterfall *waterfall, const TimedSpan *span);

/* "14 spans in 312 ms, 2 failed". */
Phrase phrase_trace(const Waterfall *waterfall);

/* "5.1 times the usual, parent missing"; empty if there is nothing to say. Failure is left to the caller. */
Phrase phrase_remarks(const Waterfall *waterfall, const Line *line);

/* "And 70 more spans."; empty if all are shown. */
Phrase phrase_unshown(const Waterfall *waterfall);

static inline const TimedSpan *
line_member(const Waterfall *waterfall, const Line *line, guint member)
{
	return &waterfall->spans[g_array_index(line->members, int, member)];
}

/* Both write to standard output. */
void write_waterfall_text(const Waterfall *waterfall);
void write_waterfall_html(const Waterfall *waterfall);

#endif
