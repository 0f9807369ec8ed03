/*
 * Memory that is given back in the reverse of the order in which it was taken. A zeroed Arena is
 * empty; an earlier value of "used" is the mark to go back to.
 */
#ifndef GPUTRACE_INGEST_ARENA_H
#define GPUTRACE_INGEST_ARENA_H

#include <stddef.h>

typedef struct Arena
{
	struct ArenaBlock *top;
	size_t used;
} Arena;

void *arena_take(Arena *arena, size_t size) __attribute__((returns_nonnull));
void arena_release(Arena *arena, size_t mark);
void arena_free(Arena *arena);

#endif
