/*
 * Splits delimited text into rows with libcsv, and counts lines, whichever way they end.
 */
#ifndef GPUTRACE_INGEST_CSV_ROWS_H
#define GPUTRACE_INGEST_CSV_ROWS_H

#include "ingest/input/stream.h"

typedef struct Row
{
	uint64_t line; /* where it starts */
	size_t count;
	const Text *cells;
} Row;

/* Given each row that has a cell with something in it. The row lasts for the call. */
typedef bool (*RowHandler)(void *context, const Row *row);

/* On failure, the stream's Failure has the line. */
bool csv_split(Stream *stream, char separator, RowHandler handler, void *context);

/* The number of cells up to the last that is not empty. */
size_t row_width(const Row *row);

/* A row as one record. An unpacked row points into the record, and into the buffer for its cells. */
void row_pack(Buffer *to, const Row *row);
Row row_unpack(Text record, Buffer *cells);

#endif
