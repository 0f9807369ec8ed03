/*
 * Lets the engine run the computations in core, which never return a failure. Their memory is charged to the
 * host's budget; when that runs out, or the job is dropped, they are left by longjmp and scratch_run()
 * returns false.
 */
#ifndef GPUTRACE_SCRATCH_H
#define GPUTRACE_SCRATCH_H

#include "core/base/host.h"
#include "engine/support/memory.h"

typedef struct ScratchLink
{
	_Alignas(max_align_t) struct ScratchLink *before;
	struct ScratchLink *after;
} ScratchLink;

#define SMALL_SIZES 28

/* One thread uses it at a time, and it must not move. */
typedef struct Scratch
{
	Host host; /* which may be used only within scratch_run() */
	const Allocator *source;
	ScratchLink allocations;

	/* Small pieces are cut from blocks and kept for reuse, so that threads do not contend in malloc. */
	uint8_t *room;
	size_t room_bytes;
	size_t block_bytes; /* of the last */
	struct Piece *released[SMALL_SIZES];
} Scratch;

void scratch_init(Scratch *scratch);

/* The same, with memory from a source that returns NULL and records a failure when it has none. */
void scratch_init_from(Scratch *scratch, const Allocator *source);

/* Stops early once *is_dropped. After a failure, what the work was changing is half changed. */
bool scratch_run(void (*work)(void *context), void *context, const atomic_bool *is_dropped);

/* Ends the work with the thread's last failure. */
void __attribute__((noreturn)) scratch_fail(void);

/* Frees all that its host has allocated. It accepts a Scratch of all zeroes. */
void scratch_free(Scratch *scratch);

#endif
