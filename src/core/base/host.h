/* What the computations in core need from the program that runs them, a backend or the engine. */
#ifndef GPUTRACE_BASE_HOST_H
#define GPUTRACE_BASE_HOST_H

#include "core/base/key_table.h"

/* Any of these may leave by longjmp, and none fails otherwise. */
typedef struct Host
{
	Allocator memory; /* the caller frees whatever is left of it afterwards */
	void (*sort)(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *),
				 void *context);
	void (*check_for_cancel)(void);
	uint64_t seed; /* for hashes, and one that users cannot guess */
} Host;

static inline void *
host_allocate(const Host *host, size_t size)
{
	return host->memory.allocate(host->memory.context, size);
}

static inline void *
host_allocate_zeroed(const Host *host, size_t size)
{
	return memset(host_allocate(host, size), 0, size);
}

static inline void *
host_copy(const Host *host, const void *bytes, size_t size)
{
	void *copy = host_allocate(host, size);

	return size > 0 ? memcpy(copy, bytes, size) : copy;
}

/* NULL is allowed. */
static inline void
host_release(const Host *host, const void *memory)
{
	if (memory)
		host->memory.release((void *) memory);
}

/* Moves the bytes in use to a larger allocation. */
static inline void *
host_grow(const Host *host, void *memory, size_t used, size_t size)
{
	void *grown = host_allocate(host, size);

	if (used > 0)
		memcpy(grown, memory, used);
	host_release(host, memory);
	return grown;
}

/* Call it in every loop whose length the data decides. */
static inline void
host_step(const Host *host, size_t step)
{
	if (step % 1024 == 1023)
		host->check_for_cancel();
}

#endif
