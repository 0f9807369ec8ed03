#include "ingest/csv/csv_rows.h"

#include <csv.h>
#include <inttypes.h>

#include "ingest/base/bounds.h"

typedef struct Splitter
{
	RowHandler handler;
	void *context;
	Failure *failure;
	bool stopped; /* libcsv's callbacks cannot stop it themselves */

	uint64_t line;
	uint64_t row_line;
	bool in_row;
	bool has_content;
	size_t cell_count;
	Buffer record;
	Buffer cells;
} Splitter;

size_t
row_width(const Row *row)
{
	size_t width = row->count;

	while (width > 0 && row->cells[width - 1].length == 0)
		width--;
	return width;
}

void
row_pack(Buffer *to, const Row *row)
{
	buffer_add(to, &row->line, sizeof(row->line));
	for (size_t i = 0; i < row->count; i++)
		buffer_pack(to, row->cells[i]);
}

static Row
unpack_cells(uint64_t line, Text packed, Buffer *cells)
{
	cells->length = 0;
	while (packed.length > 0)
	{
		Text cell = text_unpack(&packed);

		buffer_add(cells, &cell, sizeof(cell));
	}
	return (Row){line, cells->length / sizeof(Text), (const Text *) (void *) cells->data};
}

Row
row_unpack(Text record, Buffer *cells)
{
	uint64_t line;

	memcpy(&line, record.data, sizeof(line));
	return unpack_cells(line, text_after(record, sizeof(line)), cells);
}

static void
on_cell(void *bytes, size_t length, void *context)
{
	Splitter *splitter = context;

	if (splitter->stopped)
		return;
	if (++splitter->cell_count > MAX_CSV_COLUMNS)
		failure_set_cause(splitter->failure, "a row has more than the limit of %d columns", MAX_CSV_COLUMNS);
	else if (splitter->record.length + length > MAX_RECORD_MIB * MIB)
		failure_set_cause(splitter->failure, "a row is larger than the limit of %d MiB", MAX_RECORD_MIB);
	splitter->stopped = has_failed(splitter->failure);
	splitter->has_content |= length > 0;
	buffer_pack(&splitter->record, (Text){bytes, length});
}

static void
on_row(int terminator, void *context)
{
	Splitter *splitter = context;

	(void) terminator;
	if (splitter->has_content && !splitter->stopped)
	{
		Row row = unpack_cells(splitter->row_line, buffer_text(&splitter->record), &splitter->cells);

		splitter->stopped = !splitter->handler(splitter->context, &row);
	}
	splitter->record.length = 0;
	splitter->cell_count = 0;
	splitter->has_content = false;
	splitter->in_row = false;
}

/* Up to and including the next line end. Two bytes must be in view, unless the input ends sooner. */
static Text
next_line(Text text, bool *ends_line)
{
	size_t length = 0;

	while (length < text.length && text.data[length] != '\n' && text.data[length] != '\r')
		length++;

	Text rest = text_after(text, length);

	/* A last CR may be half of a CRLF, so it waits for the next round. */
	*ends_line = rest.length > 0 && (length == 0 || !text_is(rest, "\r"));
	if (*ends_line)
		length += text_starts_with(rest, TEXT("\r\n")) ? 2 : 1;
	return (Text){text.data, length};
}

static bool
split_lines(Splitter *splitter, struct csv_parser *parser, Stream *stream)
{
	Text text;

	while (stream_peek(stream, 2, &text))
	{
		bool ends_line;

		if (text.length == 0)
			return true;
		text = next_line(text, &ends_line);
		if (!splitter->in_row)
			splitter->row_line = splitter->line;
		splitter->in_row = true;
		if (csv_parse(parser, text.data, text.length, on_cell, on_row, splitter) != text.length)
			g_error("out of memory"); /* it is not strict, so nothing else stops it */
		if (splitter->stopped)
			return false;
		if (csv_get_buffer_size(parser) > MAX_STRING_MIB * MIB + CHUNK_BYTES)
			return fail(splitter->failure,
						"a value is longer than the limit of %d MiB, or a quote is never closed",
						MAX_STRING_MIB);
		stream_consume(stream, text.length);
		splitter->line += ends_line;
	}
	return false;
}

/* Strict only now: a quote inside a bare value is common, but one left open has swallowed rows. */
static bool
split_last_row(Splitter *splitter, struct csv_parser *parser)
{
	csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
	if (csv_fini(parser, on_cell, on_row, splitter) != 0)
		return fail(splitter->failure, "a quote is never closed");
	return !splitter->stopped;
}

bool
csv_split(Stream *stream, char separator, RowHandler handler, void *context)
{
	Splitter splitter = {
		.handler = handler, .context = context, .failure = stream->failure, .line = 1, .row_line = 1};
	struct csv_parser parser;

	csv_init(&parser, CSV_REPALL_NL);
	csv_set_delim(&parser, (unsigned char) separator);
	csv_set_blk_size(&parser, CHUNK_BYTES);

	bool ok = split_lines(&splitter, &parser, stream) && split_last_row(&splitter, &parser);

	if (!ok)
		failure_set_place(stream->failure, "line %" PRIu64, splitter.row_line);
	csv_free(&parser);
	buffer_free(&splitter.record);
	buffer_free(&splitter.cells);
	return ok;
}
