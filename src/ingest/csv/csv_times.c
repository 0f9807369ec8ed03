/*
 * A row's start and duration: which columns give them, and in what unit.
 */
#include "ingest/csv/csv_table.h"

/* Seconds since 1970, from 2001 to 2100. In each finer unit the range is a thousand times higher. */
#define EPOCH_LOW INT64_C(1000000000)
#define EPOCH_HIGH INT64_C(4102444800)

bool
cell_is_missing(Text cell)
{
	if (cell.length == 0)
		return true;
	return !is_digit(cell.data[0]) &&
		   text_is_one_of(
			   cell,
			   "null|\\n|nan|n/a|na|none|nil|-|inf|-inf|infinity|-infinity|#n/a|#div/0!|#value!|#ref!|#num!");
}

bool
fail_in_cell(const Table *table, const Row *row, Field field, const char *problem)
{
	return fail(table->reading->failure, "\"%.*s\" in column \"%.*s\" %s",
				TEXT_SHOWN(table_cell(table, row, field)),
				TEXT_SHOWN(table_cell(table, &table->header, field)), problem);
}

static bool
judge_number(const Table *table, const Row *row, Field field, Parsed parsed, RowNotes *notes)
{
	notes->needs_decimal_mark |= parsed == PARSED_UNSETTLED;
	if (parsed == PARSED_OK || (parsed == PARSED_UNSETTLED && !table->must_decide))
		return true;
	if (parsed == PARSED_INVALID)
		return fail_in_cell(table, row, field, "is not a number");
	if (parsed == PARSED_CONTRARY)
		return fail_in_cell(table, row, field,
							"has a different decimal mark from the rest of the file, or from --decimal-mark");
	failure_set_hint(table->reading->failure, "Say which with --decimal-mark point or --decimal-mark comma.");
	return fail_in_cell(table, row, field,
						"is ambiguous: its mark may start a fraction or separate thousands");
}

static bool
judge_date(const Table *table, const Row *row, Field field, Parsed parsed, RowNotes *notes)
{
	Failure *failure = table->reading->failure;

	notes->needs_date_order |= parsed == PARSED_UNSETTLED;
	if (parsed == PARSED_OK || (parsed == PARSED_UNSETTLED && !table->must_decide))
		return true;
	if (parsed == PARSED_INVALID)
	{
		failure_set_hint(
			failure, "Write times as 2026-01-31 13:04:05+01:00, or leave the column out with --column %s=",
			field == FIELD_START ? "start_time" : "end_time");
		return fail_in_cell(table, row, field, "is not a date and time");
	}
	if (parsed == PARSED_CONTRARY)
		return fail_in_cell(
			table, row, field,
			"has its day and month in a different order from the rest of the file, or from --date-order");
	failure_set_hint(failure, "Say which with --date-order dmy, mdy or ymd.");
	return fail_in_cell(table, row, field, "is an ambiguous date: the day or the month may come first");
}

static Unit
first_known(Unit a, Unit b, Unit c)
{
	return a != UNIT_UNKNOWN ? a : b != UNIT_UNKNOWN ? b : c;
}

/* At most one unit puts a number in this century. */
static Unit
epoch_unit(const Quantity *quantity)
{
	for (int unit = UNIT_NS; unit <= UNIT_S; unit++)
	{
		Nanos time = quantity_nanos(quantity, (Unit) unit);

		if (time >= EPOCH_LOW * NANOS_PER_SECOND && time < EPOCH_HIGH * NANOS_PER_SECOND)
			return (Unit) unit;
	}
	return UNIT_UNKNOWN;
}

static bool
read_time(Table *table, const Row *row, Field field, Nanos *time, RowNotes *notes)
{
	Text cell = table_cell(table, row, field);
	Quantity quantity;

	*time = NANOS_UNKNOWN;
	if (cell_is_missing(cell))
		return true;

	Parsed parsed = quantity_parse(cell, &table->conventions, &quantity);

	if (parsed == PARSED_INVALID)
	{
		bool has_zone = true;

		parsed = date_parse(cell, &table->conventions, time, &has_zone);
		notes->lacks_zone |= !has_zone;
		return judge_date(table, row, field, parsed, notes);
	}
	if (parsed != PARSED_OK)
		return judge_number(table, row, field, parsed, notes);

	Unit unit = first_known(quantity.unit, table->reading->options->time_unit, table->layout.unit[field]);

	if (unit == UNIT_UNKNOWN && (unit = epoch_unit(&quantity)) == UNIT_UNKNOWN)
	{
		if (quantity_nanos(&quantity, UNIT_S) == 0)
			return true; /* an unset time, as OTLP writes it */
		failure_set_hint(table->reading->failure,
						 "Give it with --time-unit ns, us, ms or s, or serial for a spreadsheet's dates.");
		return fail_in_cell(table, row, field, "is a time in an unknown unit");
	}
	*time = quantity_nanos(&quantity, unit);
	notes->lacks_zone |= unit == UNIT_SERIAL;
	return true;
}

/* Whether the quantity is the elapsed time in some unit, give or take rounding. */
static bool
agrees(const Quantity *quantity, Nanos elapsed)
{
	Nanos step = 1;

	for (int unit = UNIT_NS; unit <= UNIT_S; unit++, step *= 1000)
	{
		Nanos difference = quantity_nanos(quantity, (Unit) unit) - elapsed;

		if ((difference < 0 ? -difference : difference) <= step + elapsed / 100)
			return true;
	}
	return false;
}

/* The span comes with end minus start as its duration, if the row has both. */
static bool
read_duration(Table *table, const Row *row, Span *span, RowNotes *notes)
{
	Text cell = table_cell(table, row, FIELD_DURATION);
	Quantity quantity;

	if (cell_is_missing(cell))
		return true;

	Parsed parsed = quantity_parse(cell, &table->conventions, &quantity);

	if (parsed == PARSED_INVALID)
		return judge_number(table, row, FIELD_DURATION,
							duration_parse_parts(cell, &table->conventions, &span->duration), notes);
	if (parsed != PARSED_OK)
		return judge_number(table, row, FIELD_DURATION, parsed, notes);

	Unit unit = first_known(quantity.unit, table->reading->options->duration_unit,
							table->layout.unit[FIELD_DURATION]);

	if (unit != UNIT_UNKNOWN)
		span->duration = quantity_nanos(&quantity, unit);
	else if (layout_has(&table->layout, FIELD_START) && layout_has(&table->layout, FIELD_END))
		notes->duration_disagrees = span->duration < 0 || !agrees(&quantity, span->duration);
	else
	{
		failure_set_hint(table->reading->failure, "Give it with --duration-unit ns, us, ms or s.");
		return fail_in_cell(table, row, FIELD_DURATION, "is a duration in an unknown unit");
	}
	return true;
}

bool
csv_read_times(Table *table, const Row *row, Span *span, RowNotes *notes)
{
	Nanos end;

	if (!read_time(table, row, FIELD_START, &span->start, notes) ||
		!read_time(table, row, FIELD_END, &end, notes))
		return false;
	span->duration = span->start != NANOS_UNKNOWN && end != NANOS_UNKNOWN ? end - span->start : NANOS_UNKNOWN;
	return read_duration(table, row, span, notes);
}
