/*
 * What the kernels that make and apply masks read. This file is both C and GLSL.
 *
 * A mask has a bit for each span of a chunk, which is set if the chunk's window and filter count that span.
 */
#ifndef GPUTRACE_MASK_LAYOUT_H
#define GPUTRACE_MASK_LAYOUT_H

#include "core/protocol/layout.h"

/* A task takes a block of spans, and so at most this many words of a mask. */
#define MASK_TASK_WORDS 2048u

/* A kernel may read so far beyond a mask's last word. */
#define MASK_PADDING_BYTES 32u

/*
 * A span passes if its number in the column is from low to high and, where there is a set, has its bit there.
 * The set starts at low. The column has room for whole words of the mask.
 */
SHARED_STRUCT(MaskTest)
{
	uint64_t column; /* address */
	uint64_t set;    /* address, or 0 */
	int64_t low;
	int64_t high;
	uint32_t width; /* 1, 2 or 4 bytes for codes, and 8 for times */
	uint32_t is_negated;
};

SHARED_STRUCT(MaskTask)
{
	uint64_t tests; /* address */
	uint64_t mask;  /* address of the whole chunk's */
	uint32_t test_count;
	uint32_t first_row;
	uint32_t count;
	uint32_t padding;
};

SHARED_STRUCT(MaskArguments)
{
	uint64_t tasks;
	uint64_t counts; /* for each task, how many spans passed all its tests */
};

/* Copies a block's counted spans, in order. Every field but the count is an address. */
SHARED_STRUCT(CompactTask)
{
	uint64_t mask;    /* from the block's first span on */
	uint64_t columns; /* as a block has them */
	uint64_t durations;
	uint64_t groups;
	uint64_t times; /* 0 if they are not wanted */
	uint32_t count;
	uint32_t padding;
};

SHARED_STRUCT(CompactArguments)
{
	uint64_t tasks;
};

#endif
