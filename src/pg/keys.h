/* Groups' keys in a backend. */
#ifndef GPUTRACE_KEYS_H
#define GPUTRACE_KEYS_H

#include "pg/pg.h"

#include "core/key_table.h"

/* The table allocates in the current context, for good. */
void keys_init(KeyTable *keys);

/* The key's number, a new one if need be. Raises an error beyond the limit on groups. */
uint32 keys_intern(KeyTable *keys, Text service, Text operation);

/* The keys' numbers, in key order. */
uint32 *keys_in_order(const KeyTable *keys);

/* For messages. Long names are cut short. */
const char *key_label(const uint8 *key);

/* An array by group, which grows to hold whichever is asked for. */
typedef struct GroupArray
{
	MemoryContext context;
	void *items; /* zeroed at first */
	size_t capacity;
} GroupArray;

void *group_array_at(GroupArray *array, size_t group, size_t item_size);

#endif
