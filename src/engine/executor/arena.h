/*
 * Hands out buffers from large slabs of one kind of an executor's memory. Drivers allocate slowly and only so
 * many times, so emptied slabs are kept until memory is short or they have long been idle.
 */
#ifndef GPUTRACE_ARENA_H
#define GPUTRACE_ARENA_H

#include <pthread.h>

#include "engine/support/memory.h"

typedef struct Arena Arena;

typedef struct Slab
{
	size_t size;
	uint8_t *host; /* NULL if only the device can reach it */
	uint64_t address;
	void *handle; /* the executor's own */
} Slab;

typedef struct Buffer
{
	size_t size;
	void *host;
	uint64_t address;
	Slab *slab;
	size_t offset;

	/* The arena's own. Free stretches of a slab are Buffers too. */
	Arena *arena;
	Account *account;
	struct Buffer *before, *after;
	struct Buffer *previous_free, *next_free;
	bool is_free;
	double freed_at_ms;
} Buffer;

struct Arena
{
	Budget *budget;
	size_t usual_slab_size;
	bool (*open_slab)(Arena *arena, Slab *slab); /* given its size */
	void (*close_slab)(Arena *arena, Slab *slab);
	void *owner;

	pthread_mutex_t lock;
	pthread_mutex_t opening; /* taken before the other */
	Buffer *free_list;
	Arena *next;
};

/* For an arena whose first five fields are set. It lasts as long as the engine. */
void arena_register(Arena *arena);

/* The contents are undefined. */
Buffer *buffer_allocate(Arena *arena, size_t size);

/* Accepts NULL, and leaves it. */
void buffer_free(Buffer **buffer);

/* Replaces the buffer, without its contents, if it is NULL or too small. */
bool buffer_reserve(Arena *arena, Buffer **buffer, size_t size);

/* Closes a slab that has been empty for this long, of the given budget or any. False if there is none. */
bool arenas_trim(const Budget *budget, double idle_ms);

#endif
