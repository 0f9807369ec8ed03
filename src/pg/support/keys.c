#include "pg/support/keys.h"

#include "common/pg_prng.h"
#include "mb/pg_wchar.h"

#define MAX_LABEL_BYTES 200

#define ST_SORT sort_by_key
#define ST_ELEMENT_TYPE uint32
#define ST_COMPARE_ARG_TYPE const KeyTable
#define ST_COMPARE(a, b, table) key_compare((table)->keys[*(a)], (table)->keys[*(b)])
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void *
allocate(void *context, size_t size)
{
	return MemoryContextAlloc(context, size);
}

void
keys_init(KeyTable *keys)
{
	key_table_init(keys, (Allocator){allocate, pfree, CurrentMemoryContext},
				   pg_prng_uint64(&pg_global_prng_state));
}

uint32
keys_intern(KeyTable *keys, Text service, Text operation)
{
	static uint8 key[MAX_KEY_BYTES];
	uint32 group = key_table_intern(keys, key, key_write(key, service, operation));

	if (unlikely(group >= MAX_GROUPS))
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("an analysis can have at most %d groups", MAX_GROUPS),
			errhint(
				"An operation's name should not hold ids or other values that differ from call to call."));
	return group;
}

void
key_queue_init(KeyQueue *queue)
{
	keys_init(&queue->table);
	queue->count = 0;
	queue->keys[0] = palloc(KEY_QUEUE_BYTES + MAX_KEY_BYTES);
}

void
key_queue_settle(KeyQueue *queue)
{
	uint32 groups[KEY_BATCH];

	key_table_find_many(&queue->table, (const uint8 *const *) queue->keys, queue->count, groups);
	for (uint32 i = 0; i < queue->count; i++)
	{
		if (groups[i] == NO_GROUP)
			groups[i] =
				keys_intern(&queue->table, key_service(queue->keys[i]), key_operation(queue->keys[i]));
		queue->words[i] |= groups[i];
	}
	queue->count = 0;
}

uint32 *
keys_in_order(const KeyTable *keys)
{
	uint32 *order = palloc(keys->count * sizeof(*order));

	for (uint32 group = 0; group < keys->count; group++)
		order[group] = group;
	sort_by_key(order, keys->count, keys);
	return order;
}

uint8 *
key_copy(const uint8 *key)
{
	return memcpy(palloc(key_size(key)), key, key_size(key));
}

static const char *
quoted(Text name)
{
	if (!name.data)
		return "NULL";

	int length = pg_mbcliplen(name.data, (int) name.length, MAX_LABEL_BYTES);

	return psprintf("\"%.*s%s\"", length, name.data, (uint32) length < name.length ? "..." : "");
}

const char *
key_label(const uint8 *key)
{
	if (!key_service(key).data)
		return psprintf("operation %s", quoted(key_operation(key)));
	return psprintf("service %s, operation %s", quoted(key_service(key)), quoted(key_operation(key)));
}

void *
group_array_at(GroupArray *array, size_t group, size_t item_size)
{
	if (group >= array->capacity)
	{
		size_t capacity = group + group / 2 + 64;
		char *items = array->items ? repalloc_huge(array->items, capacity * item_size)
								   : MemoryContextAllocHuge(array->context, capacity * item_size);

		memset(items + array->capacity * item_size, 0, (capacity - array->capacity) * item_size);
		array->items = items;
		array->capacity = capacity;
	}
	return (char *) array->items + group * item_size;
}
