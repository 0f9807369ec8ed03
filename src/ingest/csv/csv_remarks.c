/*
 * The rows below a header that are not spans.
 */
#include "ingest/csv/csv_table.h"

bool
csv_repeats_header(const Table *table, const Row *row)
{
	/* The first cell is passed over, since a joined file brings its byte-order mark along. */
	for (size_t column = 1; column < row->count; column++)
		if (column >= table->header.count || !text_equal(row->cells[column], table->header.cells[column]))
			return false;
	return row->count == table->header.count && text_ends_with(row->cells[0], table->header.cells[0]);
}

static bool
is_not_digit(char c)
{
	return !is_digit(c);
}

static Unit
unit_in_brackets(Text cell)
{
	if (cell.length > 2 && text_contains(TEXT("(["), cell.data[0]))
		cell = (Text){cell.data + 1, cell.length - 2};
	return unit_named(cell);
}

bool
csv_take_units(Table *table, const Row *row)
{
	static const Field timed[] = {FIELD_DURATION, FIELD_START, FIELD_END};
	bool is_units = false;

	for (size_t i = 0; i < G_N_ELEMENTS(timed); i++)
	{
		Unit unit = unit_in_brackets(table_cell(table, row, timed[i]));

		if (unit != UNIT_UNKNOWN)
			table->layout.unit[timed[i]] = unit;
		is_units |= unit != UNIT_UNKNOWN;
	}

	/* Units may also be given for other columns alone, but a span has a name or a digit somewhere. */
	for (size_t column = 0; !is_units && column < row->count; column++)
		if (text_run_length(row->cells[column], is_not_digit) < row->cells[column].length)
			return false;
	return is_units || table_cell(table, row, FIELD_OPERATION).length == 0;
}

/* A comment, a code fence, or the "(3 rows)" with which psql ends. */
static bool
is_note(const Row *row)
{
	Text first = row->cells[0];

	return row_width(row) == 1 &&
		   (text_starts_with(first, TEXT("#")) || text_starts_with(first, TEXT("```")) ||
			text_ends_with(first, TEXT(" rows)")) || text_is(first, "(1 row)"));
}

static bool
is_in_rule(char c)
{
	return text_contains(TEXT("-+=: "), c);
}

/* The line under the header, as psql and Markdown draw it. */
static bool
is_rule(const Row *row)
{
	bool has_line = false;

	for (size_t column = 0; column < row->count; column++)
	{
		if (text_run_length(row->cells[column], is_in_rule) < row->cells[column].length)
			return false;
		has_line |= row->cells[column].length > 1;
	}
	return has_line;
}

/* The row that ClickHouse's formats "WithNamesAndTypes" put under the header. */
static bool
is_types(const Table *table, const Row *row)
{
	return text_is_one_of(table_cell(table, row, FIELD_DURATION), "uint64|int64|float64");
}

/* A total is told from a span of that name by having none of the other things that spans have. */
static bool
is_total(const Table *table, const Row *row)
{
	static const Field marks_of_a_span[] = {FIELD_OPERATION, FIELD_SERVICE, FIELD_TRACE_ID, FIELD_START};
	size_t label = 0;
	bool can_tell = false;

	while (label < row->count - 1 && row->cells[label].length == 0)
		label++;
	if (!text_is_one_of(text_trim(row->cells[label]), "total|totals|total:|grand total|sum|subtotal"))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(marks_of_a_span); i++)
	{
		Field field = marks_of_a_span[i];

		if (!layout_has(&table->layout, field) || table->layout.column[field] == label)
			continue;
		if (field == FIELD_START && can_tell)
			break; /* times written as numbers get summed too */
		if (table_cell(table, row, field).length > 0)
			return false;
		can_tell = true;
	}
	table->reading->oddities[ODD_TOTAL_KEPT] += !can_tell;
	return can_tell;
}

bool
csv_is_remark(const Table *table, const Row *row)
{
	return is_note(row) || is_rule(row) || is_types(table, row) || is_total(table, row);
}
