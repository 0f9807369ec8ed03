/*
 * Cuts blocks of spans into tiles, groups the tiles into passes of at most max_rows_per_pass spans, and
 * groups the passes into batches. A batch is short, because only between two can a job be dropped or
 * overtaken.
 */
#ifndef GPUTRACE_BATCH_H
#define GPUTRACE_BATCH_H

#include "engine/stages/job.h"

#define MAX_BATCH_PASSES 256

/* The spans that are still to be batched. */
typedef struct Cursor
{
	const JobBlock *entry;
	const JobBlock *end;
	uint32_t position; /* within that block */
} Cursor;

/* It starts as all zeroes. */
typedef struct Batch
{
	Mirror tiles;
	uint32_t span_count;
	uint32_t tile_count;
	uint32_t pass_count;
	uint32_t pass_starts[MAX_BATCH_PASSES + 1];

	/* What stages pass on to later ones. It stays on the device, except for the summary. */
	Mirror summary;     /* one Summary, which the plan zeroes first and downloads last */
	Buffer *marks;      /* a word for each span, if some stage has NEEDS_MARKS */
	Buffer *tile_ranks; /* each tile's best rank, on the same condition */
} Batch;

/* Covers a vector of JobBlocks from the given one on. It is valid until the vector grows. */
Cursor cursor_over(const Vector *blocks, size_t first);
uint64_t cursor_spans_left(Cursor cursor);

static inline bool
cursor_is_done(const Cursor *cursor)
{
	return cursor->entry == cursor->end;
}

/*
 * How many spans a batch may have, for a stage that takes `cost` times as long as plain scoring and needs
 * `scratch_bytes` of device memory for each span.
 */
uint32_t batch_limit(const Job *job, uint32_t cost, uint32_t scratch_bytes);

/* Takes the next spans from a cursor that is not done. */
bool batch_next(Job *job, Batch *batch, Cursor *cursor, uint32_t max_spans);

/* Adds a command for each pass, with the address of its tiles filled in. */
void batch_add_passes(Job *job, const Batch *batch, Kernel kernel, KernelArguments arguments);

void batch_free(Batch *batch);

#endif
