/*
 * Numbers keys from 0 in the order first seen. The table owns copies of them, which never move.
 * It does no locking.
 */
#ifndef GPUTRACE_KEY_TABLE_H
#define GPUTRACE_KEY_TABLE_H

#include "core/base/key.h"

#define NO_GROUP UINT32_MAX

/* A backend's allocate() raises an error where the engine's returns NULL. */
typedef struct Allocator
{
	void *(*allocate)(void *context, size_t size);
	void (*release)(void *memory);
	void *context;
} Allocator;

typedef struct KeyPage KeyPage;

typedef struct KeyTable
{
	const uint8_t **keys; /* by number */
	uint32_t count;
	size_t key_bytes;

	Allocator allocator;
	uint64_t seed;
	uint64_t *slots; /* a hash's top half above the key's number plus one */
	uint32_t slot_count;
	KeyPage *pages;
} KeyTable;

/* The seed must be one that users cannot guess, or their keys could all be made to collide. */
void key_table_init(KeyTable *table, Allocator allocator, uint64_t seed);

/* Leaves it empty and usable. */
void key_table_clear(KeyTable *table);

/* The key's number, or NO_GROUP. */
uint32_t key_table_find(const KeyTable *table, const uint8_t *key, size_t size);

/* The same for many keys at once, which is several times cheaper. A batch is best this long. */
#define KEY_BATCH 64
void key_table_find_many(const KeyTable *table, const uint8_t *const *keys, uint32_t count,
						 uint32_t *numbers);

/* The key's number, a new one if need be; NO_GROUP only if memory runs out. */
uint32_t key_table_intern(KeyTable *table, const uint8_t *key, size_t size);

#endif
