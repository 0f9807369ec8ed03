/*
 * Spans on an executor, in the form that kernels read; an upload has up to BLOCK_SPANS. Uploading is the one
 * place that looks at a backend's shared memory: it reads each value once, checks it, and translates it on
 * the way.
 */
#ifndef GPUTRACE_BLOCK_H
#define GPUTRACE_BLOCK_H

#include "engine/executor/commands.h"

typedef struct Block
{
	Buffer *columns; /* durations, then groups, then times if it has them */
	uint32_t count;
	bool has_times;
	bool has_services;
	bool has_null_services;
	int64_t earliest; /* of its finite times; greater than latest if there are none */
	int64_t latest;

	/* Where its spans lie in their chunk; for a copy of counted spans, among those of the chunk. */
	uint32_t first_row;
} Block;

/* A group, and the least and greatest of its valid durations. With none, min is above max. */
typedef struct Extremes
{
	uint32_t group;
	uint32_t min;
	uint32_t max;
} Extremes;

/* A dictionary's entries are Extremes, with this added to the group if its key has a service. */
#define GROUP_HAS_SERVICE 0x40000000u

typedef struct Upload
{
	BlockRequest request;
	const uint8_t *slot;
	Vector *dictionary; /* by the number that the slot holds; uploading updates its extremes */
	uint32_t first_row;
	bool keeps_times;
	bool is_read_once; /* if so, the device reads it from host memory, which saves a copy */
} Upload;

Block *block_upload(Commands *commands, const Upload *upload);
void block_free(Block *block);

static inline size_t
block_bytes(size_t spans, bool has_times)
{
	return spans * (has_times ? 16 : 8);
}

#endif
