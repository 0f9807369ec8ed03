/*
 * The engine's computing threads. Whoever asks for work takes part in it, so a small job never waits for the
 * threads to be done with a large one.
 */
#ifndef GPUTRACE_POOL_H
#define GPUTRACE_POOL_H

#include <stdbool.h>
#include <stddef.h>

/* Enough for a kernel's scratch, and small enough for a thread for each connection. */
#define THREAD_STACK_BYTES ((size_t) 2 << 20)

/* Counts the asking thread too. 0 means one for each processor. */
void pool_set_threads(unsigned threads);
unsigned pool_threads(void);

/* Calls work for items 0 to count - 1, in any order. After a failure, the rest may be left out. */
bool pool_run(bool (*work)(void *context, size_t item), void *context, size_t count);

/* A thread that nobody joins. */
bool thread_start(void *(*main)(void *argument), void *argument);

/* For what a task's threads all add to. */
#define ATOMIC_ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)

#define ATOMIC_MAX(place, value)                                                                             \
	do                                                                                                       \
	{                                                                                                        \
		__typeof__(*(place)) seen_ = __atomic_load_n(place, __ATOMIC_RELAXED);                               \
		while (seen_ < (value) &&                                                                            \
			   !__atomic_compare_exchange_n(place, &seen_, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) \
			;                                                                                                \
	} while (0)

#endif
