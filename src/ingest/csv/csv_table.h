/*
 * A CSV file that is being read, and the steps that turn one of its rows into a span.
 */
#ifndef GPUTRACE_INGEST_CSV_TABLE_H
#define GPUTRACE_INGEST_CSV_TABLE_H

#include "ingest/csv/csv_header.h"
#include "ingest/csv/csv_values.h"

typedef struct Table
{
	Reading *reading;
	Layout layout;
	Row header;
	Conventions conventions;
	bool must_decide; /* the row at hand has waited, and can wait no longer */
} Table;

/* What a row has to wait for, and what is odd in it. */
typedef struct RowNotes
{
	bool needs_date_order;
	bool needs_decimal_mark;
	bool lacks_zone;
	bool duration_disagrees;
} RowNotes;

/* The cell that holds a field, trimmed; empty if there is no such column. */
static inline Text
table_cell(const Table *table, const Row *row, Field field)
{
	size_t column = table->layout.column[field];

	return column < row->count ? text_trim(row->cells[column]) : TEXT("");
}

/* Whether a cell is one of the ways to write "no value". */
bool cell_is_missing(Text cell);

/* Fails with a message that shows the field's header and value, and then the problem. */
bool fail_in_cell(const Table *table, const Row *row, Field field, const char *problem);

/* Rows that are no spans: the header again, units (which are noted), and comments or totals. */
bool csv_repeats_header(const Table *table, const Row *row);
bool csv_take_units(Table *table, const Row *row);
bool csv_is_remark(const Table *table, const Row *row);

/* Sets the span's start and duration, unless the notes say that the row must wait. */
bool csv_read_times(Table *table, const Row *row, Span *span, RowNotes *notes);

/* Writes the columns that hold no field as the members of a JSON object. */
void csv_write_attributes(const Table *table, const Row *row, Buffer *to);

#endif
