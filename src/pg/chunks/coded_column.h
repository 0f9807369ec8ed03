/*
 * What a filter's condition looks at in one chunk, in one form whatever it is: a code for each span, and the
 * values that the codes stand for. The engine keeps these resident, and unpacking tests them here.
 */
#ifndef GPUTRACE_CODED_COLUMN_H
#define GPUTRACE_CODED_COLUMN_H

#include "pg/chunks/stored_chunks.h"
#include "pg/source/filter.h"

typedef struct CodedColumn
{
	uint32 *codes; /* 0 for a span that has no value, else its value's place plus one */
	Text *values;  /* distinct, in bytewise order, and encoded as chunks store text */
	uint32 value_count;
} CodedColumn;

/* Raises an error if the chunk does not hold what the condition names. */
CodedColumn coded_column_read(ChunkStore *store, const StoredChunk *chunk, const Condition *condition);

/* Each span's group, with GROUP_ERROR. */
const uint32 *chunk_read_groups(ChunkStore *store, const StoredChunk *chunk);

/* Raises an error if the chunk left out one of the attributes, whose names are String nodes. */
void chunk_require_keys(ChunkStore *store, const StoredChunk *chunk, const List *names);

/* For each span of a chunk that is in memory, whether the chunk's filter counts it. NULL if it has none. */
const bool *chunk_counted_spans(const StoredChunk *chunk, const uint8 *bytes);

#endif
