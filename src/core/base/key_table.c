#include "core/base/key_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOT_COUNT 256
#define SPARSE_SLOT_COUNT 32768
#define FIRST_PAGE_BYTES 4096
#define LARGEST_PAGE_BYTES ((size_t) 256 * 1024)

struct KeyPage
{
	KeyPage *older;
	size_t size;
	size_t used;
	uint8_t bytes[];
};

void
key_table_init(KeyTable *table, Allocator allocator, uint64_t seed)
{
	*table = (KeyTable){.allocator = allocator, .seed = seed};
}

static void
release_index(KeyTable *table)
{
	if (table->slots)
	{
		table->allocator.release(table->slots);
		table->allocator.release((void *) table->keys);
	}
}

void
key_table_clear(KeyTable *table)
{
	while (table->pages)
	{
		KeyPage *page = table->pages;

		table->pages = page->older;
		table->allocator.release(page);
	}
	release_index(table);
	key_table_init(table, table->allocator, table->seed);
}

static inline uint32_t
hash_of(const KeyTable *table, const uint8_t *key, size_t size)
{
	return (uint32_t) XXH3_64bits_withSeed(key, size, table->seed);
}

/* Equal headers mean equal sizes, so no read leaves the stored key. The last word overlaps the one before. */
static inline bool
is_same_key(const uint8_t *stored, const uint8_t *key, size_t size)
{
	if (memcmp(stored, key, KEY_HEADER_BYTES) != 0)
		return false;

	uint64_t difference =
		load_u64(stored + size - sizeof(uint64_t)) ^ load_u64(key + size - sizeof(uint64_t));

	for (size_t at = KEY_HEADER_BYTES; at + sizeof(uint64_t) < size; at += sizeof(uint64_t))
		difference |= load_u64(stored + at) ^ load_u64(key + at);
	return difference == 0;
}

static inline uint32_t
find_hashed(const KeyTable *table, const uint8_t *key, size_t size, uint32_t hash)
{
	uint32_t mask = table->slot_count - 1;

	if (!table->slots)
		return NO_GROUP;
	for (uint32_t at = hash & mask; table->slots[at] != 0; at = (at + 1) & mask)
	{
		uint32_t number = (uint32_t) table->slots[at] - 1;

		if (table->slots[at] >> 32 == hash && is_same_key(table->keys[number], key, size))
			return number;
	}
	return NO_GROUP;
}

uint32_t
key_table_find(const KeyTable *table, const uint8_t *key, size_t size)
{
	return find_hashed(table, key, size, hash_of(table, key, size));
}

/* The place in the list of keys that a hash's first or second slot gives. An empty slot gives the first. */
static inline const uint8_t *const *
likely_key(const KeyTable *table, uint32_t hash)
{
	uint32_t mask = table->slot_count - 1;
	uint64_t slot = table->slots[(hash + (table->slots[hash & mask] >> 32 != hash)) & mask];

	return &table->keys[(uint32_t) slot - (slot != 0)];
}

static void
prefetch_likely_keys(const KeyTable *table, const uint32_t *hashes, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		__builtin_prefetch((const void *) likely_key(table, hashes[i]));
	for (uint32_t i = 0; i < count; i++)
		__builtin_prefetch(*likely_key(table, hashes[i]));
}

/* A lookup waits on three loads, each for the one before. Many at once wait together. */
void
key_table_find_many(const KeyTable *table, const uint8_t *const *keys, uint32_t count, uint32_t *numbers)
{
	for (uint32_t i = 0; i < count; i++)
	{
		numbers[i] = hash_of(table, keys[i], key_size(keys[i]));
		if (table->slots)
			__builtin_prefetch(&table->slots[numbers[i] & (table->slot_count - 1)]);
	}
	if (table->slot_count > SPARSE_SLOT_COUNT)
		prefetch_likely_keys(table, numbers, count);
	for (uint32_t i = 0; i < count; i++)
		numbers[i] = find_hashed(table, keys[i], key_size(keys[i]), numbers[i]);
}

static void
place(uint64_t *slots, uint32_t slot_count, uint64_t entry)
{
	uint32_t at = (uint32_t) (entry >> 32) & (slot_count - 1);

	while (slots[at] != 0)
		at = (at + 1) & (slot_count - 1);
	slots[at] = entry;
}

/* A second probe costs a mispredicted branch, so a table that fits a cache anyway is kept emptier. */
static uint32_t
key_capacity(uint32_t slot_count)
{
	return slot_count <= SPARSE_SLOT_COUNT ? slot_count / 8 : slot_count / 2;
}

static bool
grow_index(KeyTable *table)
{
	const Allocator *allocator = &table->allocator;
	uint32_t slot_count = table->slots ? table->slot_count * 2 : FIRST_SLOT_COUNT;
	uint64_t *slots = allocator->allocate(allocator->context, slot_count * sizeof(*slots));

	if (!slots)
		return false;

	const uint8_t **keys = allocator->allocate(allocator->context, key_capacity(slot_count) * sizeof(*keys));

	if (!keys)
	{
		allocator->release(slots);
		return false;
	}
	memset(slots, 0, slot_count * sizeof(*slots));
	if (table->slots)
	{
		for (uint32_t i = 0; i < table->slot_count; i++)
			if (table->slots[i] != 0)
				place(slots, slot_count, table->slots[i]);
		memcpy((void *) keys, (const void *) table->keys, table->count * sizeof(*keys));
	}
	release_index(table);
	table->slots = slots;
	table->slot_count = slot_count;
	table->keys = keys;
	return true;
}

static const uint8_t *
keep_copy(KeyTable *table, const uint8_t *key, size_t size)
{
	KeyPage *page = table->pages;

	if (!page || page->size - page->used < size)
	{
		size_t page_size = !page ? FIRST_PAGE_BYTES : page->size * 2;

		if (page_size > LARGEST_PAGE_BYTES)
			page_size = LARGEST_PAGE_BYTES;
		if (page_size < size)
			page_size = size;
		page = table->allocator.allocate(table->allocator.context, sizeof(KeyPage) + page_size);
		if (!page)
			return NULL;
		page->older = table->pages;
		page->size = page_size;
		page->used = 0;
		table->pages = page;
	}
	page->used += size;
	table->key_bytes += size;
	return memcpy(page->bytes + page->used - size, key, size);
}

uint32_t
key_table_intern(KeyTable *table, const uint8_t *key, size_t size)
{
	uint32_t hash = hash_of(table, key, size);
	uint32_t number = find_hashed(table, key, size, hash);

	if (number != NO_GROUP)
		return number;
	if ((!table->slots || table->count == key_capacity(table->slot_count)) && !grow_index(table))
		return NO_GROUP;

	const uint8_t *copy = keep_copy(table, key, size);

	if (!copy)
		return NO_GROUP;
	table->keys[table->count++] = copy;
	place(table->slots, table->slot_count, (uint64_t) hash << 32 | table->count);
	return table->count - 1;
}
