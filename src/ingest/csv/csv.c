/*
 * CSV and TSV, as people save them. A row that can be read in two ways waits, with those after it,
 * until a later row shows the file's convention.
 */
#include <inttypes.h>

#include "ingest/base/spool.h"
#include "ingest/base/utf8.h"
#include "ingest/csv/csv_table.h"
#include "ingest/csv/csv.h"
#include "ingest/input/encoding.h"

#define TRUE_WORDS "true|t|yes|y|wahr|vrai|verdadero"
#define FALSE_WORDS "false|f|no|n|falsch|faux|falso"
#define FAILED_WORDS "error|status_code_error|failed|failure"
#define FINE_WORDS "ok|unset|status_code_ok|status_code_unset|success"

typedef struct CsvReader
{
	Table table;
	size_t width; /* up to the header's last name */
	Buffer header_record;
	Buffer header_cells;
	bool has_spans;

	Spool waiting;
	RowNotes awaited;

	Buffer record;
	Buffer cells;
	Buffer attributes;
} CsvReader;

static uint64_t *
oddities_of(const CsvReader *reader)
{
	return reader->table.reading->oddities;
}

static Text
read_id(const Table *table, const Row *row, Field field)
{
	Text id = without_zero_fraction(table_cell(table, row, field));

	return cell_is_missing(id) || (field == FIELD_PARENT_SPAN_ID && text_is_one_of(id, "root")) ? TEXT("")
																								: id;
}

/* Adds what a column of flags, of errors or of successes, says. */
static bool
read_flag(const Table *table, const Row *row, Field field, bool *is_error)
{
	Text cell = table_cell(table, row, field);
	bool true_is_error = field == FIELD_IS_ERROR;
	Nanos number;

	if (cell_is_missing(cell))
		return true;
	if (decimal_parse(cell, POWER_S, &number))
		*is_error |= (number != 0) == true_is_error;
	else if (text_is_one_of(cell, FALSE_WORDS))
		*is_error |= !true_is_error;
	else if (text_is_one_of(cell, TRUE_WORDS))
		*is_error |= true_is_error;
	else if (text_is_one_of(cell, FAILED_WORDS))
		*is_error = true;
	else if (!text_is_one_of(cell, FINE_WORDS))
	{
		failure_set_hint(table->reading->failure,
						 "Name another column with --column %s=HEADER, or none with an empty HEADER.",
						 true_is_error ? "is_error" : "success");
		return fail_in_cell(table, row, field, "is neither true nor false");
	}
	return true;
}

static bool
read_error(const Table *table, const Row *row, bool *is_error)
{
	Text status = without_zero_fraction(table_cell(table, row, FIELD_STATUS));

	*is_error = span_status_is_error(status) || text_is_one_of(status, FAILED_WORDS);
	if (!*is_error && !cell_is_missing(status) && !text_is_one_of(status, "0|1|" FINE_WORDS))
		table->reading->oddities[ODD_UNKNOWN_STATUS]++;
	return read_flag(table, row, FIELD_IS_ERROR, is_error) && read_flag(table, row, FIELD_SUCCESS, is_error);
}

static bool
emit_row(CsvReader *reader, const Row *row, Span span, const RowNotes *notes)
{
	const Table *table = &reader->table;

	span.trace_id = read_id(table, row, FIELD_TRACE_ID);
	span.span_id = read_id(table, row, FIELD_SPAN_ID);
	span.parent_span_id = read_id(table, row, FIELD_PARENT_SPAN_ID);
	/* Application Insights gives a root span its trace's id as a parent. */
	if (table->layout.is_application_insights && text_equal(span.parent_span_id, span.trace_id) &&
		span.trace_id.length > 2 * SPAN_ID_BYTES)
		span.parent_span_id = TEXT("");
	span.service = table_cell(table, row, FIELD_SERVICE);
	span.operation = table_cell(table, row, FIELD_OPERATION);
	span.kind = span_kind_parse(table_cell(table, row, FIELD_KIND));
	reader->attributes.length = 0;
	if (!table->reading->options->no_attributes)
		csv_write_attributes(table, row, &reader->attributes);
	span.attributes = buffer_text(&reader->attributes);
	oddities_of(reader)[ODD_NO_ZONE] += notes->lacks_zone;
	oddities_of(reader)[ODD_DURATION_DISAGREES] += notes->duration_disagrees;
	return read_error(table, row, &span.is_error) && reading_emit(table->reading, span);
}

static bool
emit_held(void *context, Text record)
{
	CsvReader *reader = context;
	g_auto(Buffer) cells = {0};
	Row row = row_unpack(record, &cells);
	RowNotes notes = {0};
	Span span = {0};
	bool ok = csv_read_times(&reader->table, &row, &span, &notes) && emit_row(reader, &row, span, &notes);

	if (!ok)
		failure_set_place(reader->table.reading->failure, "line %" PRIu64, row.line);
	return ok;
}

/* With the conventions as they now are, any row that is still ambiguous is an error. */
static bool
release_held_rows(CsvReader *reader)
{
	reader->awaited = (RowNotes){0};
	reader->table.must_decide = true;

	bool ok = spool_drain(&reader->waiting, emit_held, reader, reader->table.reading->failure);

	reader->table.must_decide = false;
	return ok;
}

static bool
take_span_row(CsvReader *reader, const Row *row)
{
	const Conventions *conventions = &reader->table.conventions;
	RowNotes notes = reader->awaited;
	Span span = {0};

	reader->has_spans = true;
	if (!csv_read_times(&reader->table, row, &span, &notes))
		return false;
	if (!notes.needs_date_order && !notes.needs_decimal_mark)
		return emit_row(reader, row, span, &notes);

	g_auto(Buffer) record = {0};

	row_pack(&record, row);

	bool ok = spool_add(&reader->waiting, buffer_text(&record), reader->table.reading->failure);

	reader->awaited = (RowNotes){.needs_date_order = notes.needs_date_order,
								 .needs_decimal_mark = notes.needs_decimal_mark};
	if ((notes.needs_date_order && conventions->date_order == ORDER_UNKNOWN) ||
		(notes.needs_decimal_mark && conventions->decimal_mark == MARK_UNKNOWN))
		return ok;
	return ok && release_held_rows(reader);
}

/*
 * Excel on Windows saves CSV in Windows-1252. Only the bytes that cannot be UTF-8 are read that way,
 * because in a UTF-8 file one value cut within a character must not change the names beside it.
 */
static void
recode_row(CsvReader *reader, Row *row)
{
	bool is_utf8 = true;

	for (size_t i = 0; is_utf8 && i < row->count; i++)
		is_utf8 = utf8_is_valid(row->cells[i]);
	if (is_utf8)
		return;
	oddities_of(reader)[ODD_NOT_UTF8]++;

	g_auto(Buffer) cell = {0};

	reader->record.length = 0;
	row_pack(&reader->record, &(Row){.line = row->line});
	for (size_t i = 0; i < row->count; i++)
	{
		cell.length = 0;
		encoding_add_repaired(&cell, row->cells[i]);
		buffer_pack(&reader->record, buffer_text(&cell));
	}
	*row = row_unpack(buffer_text(&reader->record), &reader->cells);
}

static void
keep_header(CsvReader *reader, const Row *row)
{
	row_pack(&reader->header_record, row);
	reader->table.header = row_unpack(buffer_text(&reader->header_record), &reader->header_cells);
	reader->width = row_width(row);
}

static bool
has_expected_width(const CsvReader *reader, const Row *row)
{
	Failure *failure = reader->table.reading->failure;

	if (row->count >= reader->width && row_width(row) <= reader->table.header.count)
		return true;
	failure_set_cause(failure, "the row has %zu value%s, but the header has %zu", row->count,
					  row->count == 1 ? "" : "s", reader->width);
	return fail_hint(failure, row->count < reader->width ? "The file may be cut short."
														 : "A value with the separator in it needs quotes.");
}

static bool
take_row(void *context, const Row *given)
{
	CsvReader *reader = context;
	Row row = *given;

	if (row.line < reader->table.layout.header_line)
		return true;
	recode_row(reader, &row);
	if (row.line == reader->table.layout.header_line)
	{
		keep_header(reader, &row);
		return true;
	}
	if (csv_repeats_header(&reader->table, &row))
		return true;
	if ((!reader->has_spans && csv_take_units(&reader->table, &row)) || csv_is_remark(&reader->table, &row))
	{
		oddities_of(reader)[ODD_ROW_SKIPPED]++;
		return true;
	}
	return has_expected_width(reader, &row) && take_span_row(reader, &row);
}

static bool
read_rows(CsvReader *reader, Stream *stream)
{
	Table *table = &reader->table;
	const Layout *layout = &table->layout;

	if (!csv_split(stream, layout->separator, take_row, reader))
		return false;
	if (!reader->has_spans)
		return reading_refuse(table->reading, "it has a header and no rows");
	layout_count_oddities(layout, &table->header, table->reading);

	/* Semicolons are what a spreadsheet writes where the comma is the decimal mark. */
	table->conventions.point_is_usual = layout->separator != ';';
	return release_held_rows(reader);
}

bool
read_csv(Reading *reading, Stream *stream)
{
	const ReadOptions *options = reading->options;
	CsvReader reader = {.table = {.reading = reading,
								  .conventions = {.date_order = options->date_order,
												  .decimal_mark = options->decimal_mark,
												  .order_was_given = options->date_order != ORDER_UNKNOWN}}};
	bool ok = csv_find_layout(reading, stream, &reader.table.layout) && read_rows(&reader, stream);

	spool_free(&reader.waiting);
	buffer_free(&reader.header_record);
	buffer_free(&reader.header_cells);
	buffer_free(&reader.record);
	buffer_free(&reader.cells);
	buffer_free(&reader.attributes);
	return ok;
}
