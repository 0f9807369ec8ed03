/* Numbers the keys of groups in a backend. A key is a service and an operation, as bytes. */
#ifndef GPUTRACE_KEYS_H
#define GPUTRACE_KEYS_H

#include "pg/support/pg.h"

#include "core/base/key_table.h"

/* The table allocates in the context that is current now, whichever is current later. */
void keys_init(KeyTable *keys);

/* The key's number, a new one if need be. Raises an error beyond the limit on groups. */
uint32 keys_intern(KeyTable *keys, Text service, Text operation);

/*
 * Looking up several keys at once hides the cache misses of a large table. So a span's key waits in a queue,
 * with a pointer to the 32-bit word that is to get its group's number.
 */
#define KEY_QUEUE_BYTES 8192

typedef struct KeyQueue
{
	KeyTable table;
	uint32 count;
	uint32 *words; /* the first waiting span's word; the others follow it */
	uint8 *keys[KEY_BATCH + 1];
} KeyQueue;

void key_queue_init(KeyQueue *queue);

/* Looks up the waiting keys, ORs each group's number into its span's word, and empties the queue. */
void key_queue_settle(KeyQueue *queue);

/* Between two of the caller's own calls of key_queue_settle(), the words must be consecutive in memory. */
static inline void
key_queue_add(KeyQueue *queue, Text service, Text operation, uint32 *word)
{
	uint8 *key = queue->keys[queue->count];
	uint8 *end = key + key_write(key, service, operation);

	if (queue->count == 0)
		queue->words = word;
	queue->keys[++queue->count] = end;
	if (queue->count == KEY_BATCH || end - queue->keys[0] >= KEY_QUEUE_BYTES)
		key_queue_settle(queue);
}

/* The keys' numbers, in key order. */
uint32 *keys_in_order(const KeyTable *keys);

uint8 *key_copy(const uint8 *key);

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
