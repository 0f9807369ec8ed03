#include "engine/support/memory.h"

#include <pthread.h>
#include <stdlib.h>

#include "engine/support/host.h"

/* What is kept for other roles, within these bounds an eighth of the limit. The least holds a small job. */
#define LEAST_RESERVE (4 * MEBIBYTE)
#define GREATEST_RESERVE (256 * MEBIBYTE)

/* It lies before each allocation, and its size keeps malloc's alignment. */
typedef struct Prefix
{
	size_t size;
	Account *account;
} Prefix;

struct Account
{
	uint32_t role;
	atomic_size_t held[2]; /* on devices, and on the host */
	Account *next;
};

Budget host_budget;
_Thread_local Account *working_for;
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

size_t
budget_share(const Budget *budget)
{
	size_t limit = budget_limit(budget);

	return limit - MIN(MAX(limit / 8, LEAST_RESERVE), MIN(limit, GREATEST_RESERVE));
}

Account *
account_of(uint32_t role)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static Account *accounts;

	pthread_mutex_lock(&lock);

	Account *account = accounts;

	while (account && account->role != role)
		account = account->next;
	if (!account && (account = malloc(sizeof(*account))) != NULL)
	{
		*account = (Account){.role = role, .next = accounts};
		accounts = account;
	}
	pthread_mutex_unlock(&lock);
	if (!account)
		failure_record(ERROR_OUT_OF_MEMORY, "The host is out of memory.");
	return account;
}

void
account_add(Account *account, const Budget *budget, size_t size)
{
	if (account)
		account->held[budget == &host_budget] += size;
}

void
account_subtract(Account *account, const Budget *budget, size_t size)
{
	account_add(account, budget, -size);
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
	bool is_greedy = working_for && working_for->held[budget == &host_budget] + size > limit / 2;
	size_t allowed = is_greedy ? budget_share(budget) : limit;
	size_t used = budget->used;

	do
	{
		/* How much others hold is not this role's to know. */
		if (size > allowed || used > allowed - size)
			return FAIL(
				ERROR_MEMORY_LIMIT,
				"It has no room for %zu kB more in its %zu MB of %s memory, of which one role may have %zu.",
				size / 1024 + 1, limit / MEBIBYTE, budget == &host_budget ? "host" : "device",
				budget_share(budget) / MEBIBYTE);
	} while (!atomic_compare_exchange_weak(&budget->used, &used, used + size));
	return true;
}

bool
budget_charge(Budget *budget, size_t size)
{
	while (!budget_try_charge(budget, size))
		if (size > budget_share(budget) || !reclaim(budget))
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
	size = MIN(size, SIZE_MAX / 2) + sizeof(Prefix);
	if (!budget_charge(&host_budget, size))
		return NULL;

	Prefix *prefix = malloc(size);

	if (!prefix)
	{
		budget_refund(&host_budget, size);
		failure_record(ERROR_OUT_OF_MEMORY, "The host refused the engine %zu bytes.", size);
		return NULL;
	}
	*prefix = (Prefix){size, working_for};
	account_add(working_for, &host_budget, size);
	return prefix + 1;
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
	if (!memory)
		return;

	Prefix *prefix = (Prefix *) memory - 1;

	account_subtract(prefix->account, &host_budget, prefix->size);
	budget_refund(&host_budget, prefix->size);
	free(prefix);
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
