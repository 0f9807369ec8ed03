#include "engine/executor/arena.h"

#include <stdlib.h>

#include "engine/support/watchdog.h"

/* More than any structure or device asks for, and keeps buffers out of each other's cache lines. */
#define ALIGNMENT ((size_t) 256)

static _Atomic(Arena *) arenas;

void
arena_register(Arena *arena)
{
	pthread_mutex_init(&arena->lock, NULL);
	pthread_mutex_init(&arena->opening, NULL);
	arena->next = arenas;
	while (!atomic_compare_exchange_weak(&arenas, &arena->next, arena))
		;
}

static void
link_free(Buffer *buffer)
{
	Arena *arena = buffer->arena;

	buffer->is_free = true;
	buffer->previous_free = NULL;
	buffer->next_free = arena->free_list;
	if (arena->free_list)
		arena->free_list->previous_free = buffer;
	arena->free_list = buffer;
}

static void
unlink_free(Buffer *buffer)
{
	buffer->is_free = false;
	if (buffer->previous_free)
		buffer->previous_free->next_free = buffer->next_free;
	else
		buffer->arena->free_list = buffer->next_free;
	if (buffer->next_free)
		buffer->next_free->previous_free = buffer->previous_free;
}

static void
place(Buffer *buffer, Slab *slab, size_t offset, size_t size)
{
	buffer->slab = slab;
	buffer->offset = offset;
	buffer->size = size;
	buffer->address = slab->address + offset;
	buffer->host = slab->host ? slab->host + offset : NULL;
}

/* Frees what lies beyond the size. If there is no memory to record that, the buffer simply keeps it. */
static void
shrink(Buffer *buffer, size_t size)
{
	Buffer *rest = buffer->size > size ? malloc(sizeof(*rest)) : NULL;

	if (!rest)
		return;
	*rest = (Buffer){.arena = buffer->arena, .before = buffer, .after = buffer->after};
	place(rest, buffer->slab, buffer->offset + size, buffer->size - size);
	if (rest->after)
		rest->after->before = rest;
	buffer->after = rest;
	buffer->size = size;
	link_free(rest);
}

/*
 * The best fit, which leaves large stretches whole for large buffers. A small buffer must not keep open a
 * slab that takes much of the limit, as one from before the limit was lowered can.
 */
static Buffer *
take_free(Arena *arena, size_t size)
{
	size_t largest_slab = MAX(budget_limit(arena->budget) / 4, 2 * size);
	Buffer *best = NULL;

	pthread_mutex_lock(&arena->lock);
	for (Buffer *free = arena->free_list; free && !(best && best->size == size); free = free->next_free)
		if (free->size >= size && free->slab->size <= largest_slab && (!best || free->size < best->size))
			best = free;
	if (best)
	{
		unlink_free(best);
		shrink(best, size);
	}
	pthread_mutex_unlock(&arena->lock);
	return best;
}

/* A small share of the limit, so that slabs half in use cannot add up to much of it. */
static size_t
usual_slab_size(const Arena *arena)
{
	size_t slab_size = arena->usual_slab_size;

	while (slab_size > MEBIBYTE && slab_size > budget_limit(arena->budget) / 16)
		slab_size /= 2;
	return slab_size;
}

static Buffer *
take_new_slab(Arena *arena, size_t size, size_t least_slab_size)
{
	size_t slab_size = MAX(least_slab_size, (size + MEBIBYTE - 1) / MEBIBYTE * MEBIBYTE);

	if (!budget_try_charge(arena->budget, slab_size))
		return NULL;

	Slab *slab = calloc(1, sizeof(*slab));
	Buffer *buffer = calloc(1, sizeof(*buffer));

	if (slab)
		slab->size = slab_size;
	if (slab && buffer ? arena->open_slab(arena, slab)
					   : FAIL(ERROR_OUT_OF_MEMORY, "The host is out of memory."))
	{
		buffer->arena = arena;
		place(buffer, slab, 0, slab_size);
		pthread_mutex_lock(&arena->lock);
		shrink(buffer, size);
		pthread_mutex_unlock(&arena->lock);
		return buffer;
	}
	budget_refund(arena->budget, slab_size);
	free(slab);
	free(buffer);
	return NULL;
}

/* A driver opens one slab at a time, and slowly. By a thread's turn, another may have freed what it needs. */
static Buffer *
take_in_turn(Arena *arena, size_t size)
{
	pthread_mutex_lock(&arena->opening);

	Buffer *buffer = take_free(arena, size);

	if (!buffer)
		buffer = take_new_slab(arena, size, usual_slab_size(arena));
	pthread_mutex_unlock(&arena->opening);
	return buffer;
}

static Buffer *
take_any(Arena *arena, size_t size)
{
	do
	{
		Buffer *buffer = take_free(arena, size);

		if (!buffer)
			buffer = take_in_turn(arena, size);
		if (buffer || size > budget_share(arena->budget))
			return buffer;
	} while (budget_reclaim(arena->budget));
	return take_new_slab(arena, size, 0);
}

Buffer *
buffer_allocate(Arena *arena, size_t size)
{
	/* Free room in a slab may lie in the part of the budget that is closed to this role. */
	if (!budget_charge(arena->budget, 0))
		return NULL;

	Buffer *buffer = take_any(arena, (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);

	if (!buffer)
		return NULL;
	buffer->account = working_for;
	account_add(working_for, arena->budget, buffer->size);
	return buffer;
}

static void
absorb_next(Buffer *buffer)
{
	Buffer *next = buffer->after;

	buffer->size += next->size;
	buffer->after = next->after;
	if (buffer->after)
		buffer->after->before = buffer;
	free(next);
}

void
buffer_free(Buffer **buffer)
{
	Buffer *freed = *buffer;

	if (!freed)
		return;
	*buffer = NULL;

	Arena *arena = freed->arena;

	account_subtract(freed->account, arena->budget, freed->size);
	pthread_mutex_lock(&arena->lock);
	if (freed->after && freed->after->is_free)
	{
		unlink_free(freed->after);
		absorb_next(freed);
	}
	if (freed->before && freed->before->is_free)
	{
		freed = freed->before;
		unlink_free(freed);
		absorb_next(freed);
	}
	freed->freed_at_ms = clock_ms();
	link_free(freed);
	pthread_mutex_unlock(&arena->lock);
}

bool
buffer_reserve(Arena *arena, Buffer **buffer, size_t size)
{
	if (*buffer && (*buffer)->size >= size)
		return true;
	buffer_free(buffer);
	*buffer = buffer_allocate(arena, size);
	return *buffer != NULL;
}

static bool
trim(Arena *arena, double freed_by_ms)
{
	pthread_mutex_lock(&arena->lock);

	Buffer *empty = arena->free_list;

	while (empty && (empty->before || empty->after || empty->freed_at_ms > freed_by_ms))
		empty = empty->next_free;
	if (empty)
		unlink_free(empty);
	pthread_mutex_unlock(&arena->lock);
	if (!empty)
		return false;
	arena->close_slab(arena, empty->slab);
	budget_refund(arena->budget, empty->slab->size);
	free(empty->slab);
	free(empty);
	return true;
}

bool
arenas_trim(const Budget *budget, double idle_ms)
{
	for (Arena *arena = arenas; arena; arena = arena->next)
		if ((!budget || arena->budget == budget) && trim(arena, clock_ms() - idle_ms))
			return true;
	return false;
}
