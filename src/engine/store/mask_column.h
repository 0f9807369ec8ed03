/* A column of one chunk that masks are made from: its numbers on the executor, and its values on the host. */
#ifndef GPUTRACE_MASK_COLUMN_H
#define GPUTRACE_MASK_COLUMN_H

#include "core/format/chunk_extras.h"
#include "core/protocol/masks.h"
#include "engine/executor/commands.h"

typedef struct MaskColumn
{
	Buffer *numbers;
	uint32_t span_count;
	uint32_t width;
	TextList values;
	size_t host_bytes;
} MaskColumn;

/* Checks and copies a column as a backend sent it, which starts with a ColumnHeader. */
MaskColumn *mask_column_create(Executor *executor, const uint8_t *bytes, size_t size, uint32_t span_count);
void mask_column_free(void *column);

/* 0 if no span has that value. */
uint32_t mask_column_code(const MaskColumn *column, Text value);

#endif
