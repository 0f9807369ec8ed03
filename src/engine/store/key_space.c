#include "engine/store/key_space.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>

#include "engine/support/watchdog.h"

/* What the table holds for each key, beside its bytes. */
#define KEY_OVERHEAD_BYTES 40

struct KeySpace
{
	pthread_mutex_t lock;
	KeyTable table;

	/* Copied from the table, to be read without its lock. */
	atomic_uint count;
	atomic_size_t bytes;

	/* Under registry_lock. */
	unsigned references;
	bool is_shared;
	KeySpace *next;
	Owner owner;
};

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static KeySpace *shared_spaces; /* newest first */

KeySpace *
key_space_private(void)
{
	KeySpace *space = memory_allocate_zeroed(1, sizeof(*space));
	uint64_t seed;

	if (!space)
		return NULL;
	if (getrandom(&seed, sizeof(seed), GRND_NONBLOCK) != sizeof(seed))
		seed = (uint64_t) (clock_ms() * 1e6);
	pthread_mutex_init(&space->lock, NULL);
	key_table_init(&space->table, host_allocator, seed);
	space->references = 1;
	return space;
}

void
key_space_share(KeySpace *space, const Owner *owner)
{
	pthread_mutex_lock(&registry_lock);
	space->owner = *owner;
	space->is_shared = true;
	space->next = shared_spaces;
	shared_spaces = space;
	pthread_mutex_unlock(&registry_lock);
}

static void
stop_sharing(KeySpace *space)
{
	KeySpace **link = &shared_spaces;

	while (*link != space)
		link = &(*link)->next;
	*link = space->next;
}

/* No job may add to a key space that has grown too large. Its chunks then age out, and it goes with the last.
 */
static bool
has_room(const KeySpace *space)
{
	return space->count <= MAX_GROUPS && space->bytes <= budget_limit(&host_budget) / 4;
}

size_t
key_spaces_find(const Owner *owner, uint64_t max_keys, KeySpace **found, size_t capacity)
{
	size_t count = 0;

	pthread_mutex_lock(&registry_lock);
	for (KeySpace *space = shared_spaces; space && count < capacity; space = space->next)
	{
		if (space->owner.database != owner->database || space->owner.role != owner->role ||
			space->count > max_keys || !has_room(space))
			continue;
		space->references++;
		found[count++] = space;
	}
	pthread_mutex_unlock(&registry_lock);
	return count;
}

KeySpace *
key_space_retain(KeySpace *space)
{
	pthread_mutex_lock(&registry_lock);
	space->references++;
	pthread_mutex_unlock(&registry_lock);
	return space;
}

void
key_space_release(KeySpace *space)
{
	if (!space)
		return;
	pthread_mutex_lock(&registry_lock);

	bool is_unused = --space->references == 0;

	if (is_unused && space->is_shared)
		stop_sharing(space);
	pthread_mutex_unlock(&registry_lock);
	if (is_unused)
	{
		key_table_clear(&space->table);
		pthread_mutex_destroy(&space->lock);
		memory_free(space);
	}
}

uint32_t
key_space_count(KeySpace *space)
{
	return space->count;
}

static uint32_t
add_key(KeySpace *space, const uint8_t *key)
{
	/* Jobs check their own limit. This one is met only if several fill the same key space at once. */
	if (space->table.count < GROUP_MASK - 1)
		return key_table_intern(&space->table, key, key_size(key));
	failure_record(ERROR_LIMIT_EXCEEDED, "this role's running analyses have more than %u groups between them",
				   GROUP_MASK - 1);
	return NO_GROUP;
}

bool
key_space_intern(KeySpace *space, const uint8_t *const *keys, uint32_t count, uint32_t *groups)
{
	bool is_done = true;

	pthread_mutex_lock(&space->lock);
	key_table_find_many(&space->table, keys, count, groups);
	for (uint32_t i = 0; is_done && i < count; i++)
	{
		if (groups[i] == NO_GROUP)
			groups[i] = add_key(space, keys[i]);
		is_done = groups[i] != NO_GROUP;
	}
	atomic_store_explicit(&space->count, space->table.count, memory_order_release);
	atomic_store_explicit(&space->bytes,
						  space->table.key_bytes + (size_t) space->table.count * KEY_OVERHEAD_BYTES,
						  memory_order_relaxed);
	pthread_mutex_unlock(&space->lock);
	return is_done;
}

const uint8_t *
key_space_key(KeySpace *space, uint32_t group)
{
	pthread_mutex_lock(&space->lock);

	const uint8_t *key = space->table.keys[group];

	pthread_mutex_unlock(&space->lock);
	return key;
}

static int
compare_groups(const void *a, const void *b)
{
	return key_compare(((const KeyedGroup *) a)->key, ((const KeyedGroup *) b)->key);
}

void
key_space_sort(KeySpace *space, KeyedGroup *groups, size_t count)
{
	pthread_mutex_lock(&space->lock);
	for (size_t i = 0; i < count; i++)
		groups[i].key = space->table.keys[groups[i].group];
	pthread_mutex_unlock(&space->lock);
	if (count > 1)
		qsort(groups, count, sizeof(*groups), compare_groups);
}
