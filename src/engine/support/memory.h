/*
 * Keeps the engine within gputrace.memory_limit. The host has a budget, and so has each GPU with memory of
 * its own. Whatever grows with the data is charged to one; when a charge does not fit, cached things make
 * way. The last part of each budget is closed to a role that holds more than half of it, so that others can
 * still work.
 */
#ifndef GPUTRACE_MEMORY_H
#define GPUTRACE_MEMORY_H

#include <stdatomic.h>

#include "core/base/key_table.h"
#include "engine/support/failure.h"

#define MEBIBYTE ((size_t) 1 << 20)

typedef struct Budget
{
	atomic_size_t used;
	atomic_size_t cached; /* what the cache counts as its share of that */
	size_t default_limit;
	size_t greatest_limit;
} Budget;

extern Budget host_budget;

/* What is held for one role: by its jobs, and in its resident chunks. It lasts as long as the engine. */
typedef struct Account Account;

Account *account_of(uint32_t role);

/* Whose work this thread is doing, or NULL. */
extern _Thread_local Account *working_for;

/* A budget counts whole slabs and an account its buffers, so each is told on its own. These accept NULL. */
void account_add(Account *account, const Budget *budget, size_t size);
void account_subtract(Account *account, const Budget *budget, size_t size);

/* Frees something charged to the budget. False if there is nothing left to free. */
typedef bool (*Reclaimer)(Budget *budget);

void memory_init(Reclaimer reclaimer);

/* 0 restores the defaults. */
void memory_set_limit(size_t limit);

size_t budget_limit(const Budget *budget);

/* The part of the limit that one role may have. */
size_t budget_share(const Budget *budget);

bool budget_reclaim(Budget *budget);

/* The first never reclaims, so it may be called under any lock. Both record a failure. */
bool budget_try_charge(Budget *budget, size_t size);
bool budget_charge(Budget *budget, size_t size);
void budget_refund(Budget *budget, size_t size);

/* Host memory. It is not zeroed, except by the second. */
void *memory_allocate(size_t size);
void *memory_allocate_zeroed(size_t count, size_t size);
void memory_free(void *memory);

extern const Allocator host_allocator;

/* A growing array in host memory. It starts as all zeroes. */
typedef struct Vector
{
	void *items;
	size_t count;
	size_t capacity;
} Vector;

/* Adds zeroed items, and returns the first. Earlier items may move. */
void *vector_extend(Vector *vector, size_t count, size_t item_size);
bool vector_append(Vector *vector, const void *items, size_t count, size_t item_size);
void vector_free(Vector *vector);

/* Extends it, if need be, to hold this many. */
bool vector_cover(Vector *vector, size_t count, size_t item_size);

#define VECTOR_PUSH(vector, item) vector_append(vector, &(item), 1, sizeof(item))

#endif
