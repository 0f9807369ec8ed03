/*
 * Finds a CSV file's separator and header, and what each column means.
 */
#ifndef GPUTRACE_INGEST_CSV_HEADER_H
#define GPUTRACE_INGEST_CSV_HEADER_H

#include "ingest/csv/csv_rows.h"
#include "ingest/span/reading.h"

#define NO_COLUMN SIZE_MAX

/* What --column calls the fields, in their order. */
#define FIELD_NAMES                                                                                          \
	"operation|duration|start_time|end_time|service|trace_id|span_id|parent_span_id|kind|is_error|status|"   \
	"success"

typedef struct Layout
{
	char separator;
	uint64_t header_line;
	size_t column[FIELD_COUNT]; /* or NO_COLUMN */
	Unit unit[FIELD_COUNT];     /* as the header gives it */
	bool is_application_insights;
} Layout;

static inline bool
layout_has(const Layout *layout, Field field)
{
	return layout->column[field] != NO_COLUMN;
}

bool layout_uses(const Layout *layout, size_t column);

/* Looks at the start of the stream and consumes nothing. */
bool csv_find_layout(Reading *reading, Stream *stream, Layout *layout);

/* Counts, for the warnings, the columns that seem to be missing and those that were a close choice. */
void layout_count_oddities(const Layout *layout, const Row *header, Reading *reading);

/* The unit that a word such as "ms" or "Seconds" names, if any. */
Unit unit_named(Text word);

/* Whether a column of this name holds a map of attributes. */
bool is_attributes_header(Text header);

bool is_status_message_header(Text header);

#endif
