/* Groups' keys in a backend. */
#ifndef GPUTRACE_KEYS_H
#define GPUTRACE_KEYS_H

#include "pg/support/pg.h"

#include "core/base/key_table.h"

/* The table allocates in the current context, for good. */
void keys_init(KeyTable *keys);

/* The key's number, a new one if need be. Raises an error beyond the limit on groups. */
uint32 keys_intern(KeyTable *keys, Text service, Text operation);

/* Spans wait here for their groups' numbers, to be looked up together. */
#define KEY_QUEUE_BYTES 8192

typedef struct KeyQueue
{
	KeyTable table;
	uint32 count;
	uint32 *words; /* the first one's */
	uint8 *keys[KEY_BATCH + 1];
} KeyQueue;

void key_queue_init(KeyQueue *queue);

/* Adds each waiting span's number to its word. */
void key_queue_settle(KeyQueue *queue);

/* Until the queue is next settled by its owner, each word must follow the one before. */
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
