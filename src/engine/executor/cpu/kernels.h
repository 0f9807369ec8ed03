/* The cpu executor's kernels. Each runs a whole pass, and does what the shader of its name does. */
#ifndef GPUTRACE_CPU_KERNELS_H
#define GPUTRACE_CPU_KERNELS_H

#include "engine/executor/executor.h"
#include "engine/support/pool.h"

#define DECLARE_KERNEL(constant, name) bool cpu_##name(const Command *pass);
FOR_EACH_KERNEL(DECLARE_KERNEL)

/* Picks the widest vector instructions that this processor has, and returns their name. */
const char *cpu_choose_instructions(void);

/* Adds groups' marks to a summary that other threads add to as well. */
void cpu_summarise(Summary *summary, const uint32_t *marks, uint32_t count, uint64_t first_index);

static inline void *
pointer_at(uint64_t address)
{
	void *pointer;

	memcpy((void *) &pointer, &address, sizeof(pointer));
	return pointer;
}

static inline const Tile *
tile_at(uint64_t tiles, size_t number)
{
	return (const Tile *) pointer_at(tiles) + number;
}

static inline size_t
spans_in_tiles(uint64_t tiles, size_t count)
{
	const Tile *last = tile_at(tiles, count - 1);

	return last->first_mark + last->count - tile_at(tiles, 0)->first_mark;
}

static inline uint32_t *
marks_of(uint64_t marks, const Tile *tile)
{
	return (uint32_t *) pointer_at(marks) + tile->first_mark;
}

#endif
