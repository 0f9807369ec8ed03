/* The sections of a version 2 chunk that lies whole in memory, found and measured. */
#ifndef GPUTRACE_EXTRAS_VIEW_H
#define GPUTRACE_EXTRAS_VIEW_H

#include "core/format/chunk_extras.h"

/* A number for each span. One of width 0, which stands for a section that is absent, is all zeroes. */
typedef struct NumberColumn
{
	const uint8_t *bytes;
	unsigned width;
} NumberColumn;

typedef struct ExtrasView
{
	NumberColumn parents;
	NumberColumn flags;
	NumberColumn weights;
	NumberColumn trace_numbers;
	TextList trace_ids;
	TextList kept_keys;
	TextList left_out_keys;
	bool has_unnamed_keys;
	TextList values[MAX_CHUNK_ATTRIBUTES];
	NumberColumn codes[MAX_CHUNK_ATTRIBUTES];
} ExtrasView;

/*
 * The header has been checked. Returns NULL, or what is wrong. Every column and list can then be read, but
 * what they hold is unchecked. A version 1 chunk has none, and counts as having left out every key.
 */
const char *extras_view_open(ExtrasView *view, const uint8_t *chunk, const ChunkHeader *header);

/* Decodes a row's ids, of a chunk of either version. False if they are malformed. */
bool chunk_ids(const uint8_t *chunk, const ChunkHeader *header, const ExtrasView *view, uint32_t row,
			   SpanIds *into);

static inline uint32_t
number_column_at(NumberColumn column, size_t row)
{
	return column.width == 0 ? 0 : (uint32_t) load_uint(column.bytes + row * column.width, column.width);
}

#endif
