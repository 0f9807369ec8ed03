#include "ingest/base/arena.h"

#include <stdlib.h>

#include "ingest/base/bounds.h"
#include "ingest/base/memory.h"

typedef struct ArenaBlock
{
	struct ArenaBlock *below;
	size_t start; /* the arena's "used" when this block was added */
	size_t size;
	char bytes[];
} ArenaBlock;

void *
arena_take(Arena *arena, size_t size)
{
	ArenaBlock *block = arena->top;

	size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
	if (block == NULL || arena->used - block->start + size > block->size)
	{
		size_t room = size > ARENA_BLOCK_BYTES ? size : ARENA_BLOCK_BYTES;

		block = reallocate(NULL, sizeof(ArenaBlock) + room);
		*block = (ArenaBlock){.below = arena->top, .start = arena->used, .size = room};
		arena->top = block;
	}

	void *taken = block->bytes + (arena->used - block->start);

	arena->used += size;
	return taken;
}

static void
drop_top(Arena *arena)
{
	ArenaBlock *block = arena->top;

	arena->top = block->below;
	free(block);
}

void
arena_release(Arena *arena, size_t mark)
{
	while (arena->top != NULL && arena->top->start > mark)
		drop_top(arena);
	arena->used = mark;
}

void
arena_free(Arena *arena)
{
	while (arena->top != NULL)
		drop_top(arena);
	arena->used = 0;
}
