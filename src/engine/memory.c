#include "engine/memory.h"

#include <stdlib.h>

#include "engine/host.h"

/* Before each allocation lies its size, padded to keep malloc's alignment. */
#define PREFIX_BYTES 16

Budget host_budget;
static Reclaimer reclaim;
static atomic_size_t configured_limit;

void
memory_init(Reclaimer reclaimer)
{
	reclaim = reclaimer;
	host_budget.greatest_limit = host_memory_bytes();
	host_budget.default_limit = MAX(host_budget.greatest_limit / 10, MIN_MEMORY_LIMIT_MB * MEBIBYTE);
}

void
memory_set_limit(size_t limit)
{
	configured_limit = limit == 0 ? 0 : MAX(limit, MIN_MEMORY_LIMIT_MB * MEBIBYTE);
}

size_t
budget_limit(const Budget *budget)
{
	size_t limit = configured_limit;

	return limit == 0 ? budget->default_limit : MIN(limit, budget->greatest_limit);
}

bool
budget_reclaim(Budget *budget)
{
	return reclaim(budget);
}

bool
budget_try_charge(Budget *budget, size_t size)
{
	size_t limit = budget_limit(budget);
	size_t used = budget->used;

	do
	{
		if (size > limit || used > limit - size)
			return FAIL(ERROR_MEMORY_LIMIT,
						"The engine needs %zu kB more %s memory, and running jobs hold %zu of its %zu MB.",
						size / 1024 + 1, budget == &host_budget ? "host" : "device", used / MEBIBYTE,
						limit / MEBIBYTE);
	} while (!atomic_compare_exchange_weak(&budget->used, &used, used + size));
	return true;
}

bool
budget_charge(Budget *budget, size_t size)
{
	while (!budget_try_charge(budget, size))
		if (size > budget_limit(budget) || !reclaim(budget))
			return false;
	return true;
}

void
budget_refund(Budget *budget, size_t size)
{
	budget->used -= size;
}

void *
memory_allocate(size_t size)
{
	size = MIN(size, SIZE_MAX / 2) + PREFIX_BYTES;
	if (!budget_charge(&host_budget, size))
		return NULL;

	uint8_t *memory = malloc(size);

	if (!memory)
	{
		budget_refund(&host_budget, size);
		failure_record(ERROR_OUT_OF_MEMORY, "The host refused the engine %zu bytes.", size);
		return NULL;
	}
	memcpy(memory, &size, sizeof(size));
	return memory + PREFIX_BYTES;
}

/* An overflow becomes a size that no budget has. */
static size_t
array_bytes(size_t count, size_t size)
{
	size_t bytes;

	return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

void *
memory_allocate_zeroed(size_t count, size_t size)
{
	void *memory = memory_allocate(array_bytes(count, size));

	return memory ? memset(memory, 0, count * size) : NULL;
}

void
memory_free(void *memory)
{
	size_t size;

	if (!memory)
		return;
	memory = (uint8_t *) memory - PREFIX_BYTES;
	memcpy(&size, memory, sizeof(size));
	budget_refund(&host_budget, size);
	free(memory);
}

static void *
allocate_for_table(void *context, size_t size)
{
	(void) context;
	return memory_allocate(size);
}

const Allocator host_allocator = {allocate_for_table, memory_free, NULL};

static void *
make_room(Vector *vector, size_t count, size_t item_size)
{
	if (!vector->items || count > vector->capacity - vector->count)
	{
		size_t capacity =
			MAX(vector->count + MIN(count, SIZE_MAX / 2), vector->capacity + vector->capacity / 2 + 8);
		void *items = memory_allocate(array_bytes(capacity, item_size));

		if (!items)
			return NULL;
		if (vector->items)
			memcpy(items, vector->items, vector->count * item_size);
		memory_free(vector->items);
		vector->items = items;
		vector->capacity = capacity;
	}
	vector->count += count;
	return (uint8_t *) vector->items + (vector->count - count) * item_size;
}

void *
vector_extend(Vector *vector, size_t count, size_t item_size)
{
	void *room = make_room(vector, count, item_size);

	return room ? memset(room, 0, count * item_size) : NULL;
}

bool
vector_append(Vector *vector, const void *items, size_t count, size_t item_size)
{
	void *room = make_room(vector, count, item_size);

	if (room && count > 0)
		memcpy(room, items, count * item_size);
	return room != NULL;
}

bool
vector_cover(Vector *vector, size_t count, size_t item_size)
{
	return count <= vector->count || vector_extend(vector, count - vector->count, item_size);
}

void
vector_free(Vector *vector)
{
	memory_free(vector->items);
	*vector = (Vector){0};
}
