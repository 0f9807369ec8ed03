#include "pg/functions/group_list.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A page is hashed as soon as it is full, and at this size it is then still in the processor's cache. */
#define GROUP_PAGE_BYTES ((size_t) 64 * 1024)

/*
 * Pages are cut from blocks that grow this fast, since malloc keeps up to twice the largest block that it has
 * seen freed. Anything more goes back to the system, and the next call pays a fault for each 4 kB of it.
 */
#define BLOCK_GROWTH 4
#define MAX_BLOCK_BYTES ((size_t) 24 << 20)

typedef struct GroupPage
{
	struct GroupPage *next;
	XXH128_hash_t digest_before; /* of all earlier pages */
	size_t size;                 /* set when the next page is added */
	uint8 bytes[FLEXIBLE_ARRAY_MEMBER];
} GroupPage;

StaticAssertDecl(sizeof(XXH128_hash_t) == BASELINE_DIGEST_BYTES, "a baseline's digest is an XXH128 hash");

static size_t
page_size(const GroupList *list, const GroupPage *page)
{
	return page->next ? page->size : (size_t) (list->next - page->bytes);
}

static XXH128_hash_t
digest_so_far(const GroupList *list)
{
	const GroupPage *page = list->last;

	if (!page)
		return (XXH128_hash_t){0};

	XXH128_hash_t parts[] = {page->digest_before, XXH3_128bits(page->bytes, page_size(list, page))};

	return XXH3_128bits(parts, sizeof(parts));
}

static void *
cut_from_block(GroupList *list, size_t size)
{
	if (size > list->block_room)
	{
		list->block_size = Max(Min(list->block_size * BLOCK_GROWTH, MAX_BLOCK_BYTES), size);
		list->block = MemoryContextAlloc(list->context, list->block_size);
		list->block_room = list->block_size;
	}

	void *cut = list->block + (list->block_size - list->block_room);

	list->block_room -= size;
	return cut;
}

void
group_list_add_page(GroupList *list, size_t least_size)
{
	size_t room = Max(least_size, GROUP_PAGE_BYTES);
	GroupPage *page = cut_from_block(list, MAXALIGN(sizeof(GroupPage) + room));

	*page = (GroupPage){.digest_before = digest_so_far(list)};
	if (list->last)
		list->last->size = page_size(list, list->last);
	*(list->last ? &list->last->next : &list->first) = page;
	list->last = page;
	list->next = page->bytes;
	list->room = room;
}

static void
find_keys(GroupList *list)
{
	const uint8 **key = list->keys = MemoryContextAlloc(list->context, list->count * sizeof(*list->keys));

	for (const GroupPage *page = list->first; page; page = page->next)
	{
		size_t size = page_size(list, page);

		for (size_t at = 0; at < size; at += sizeof(GroupRecord) + key_size(*key++))
			*key = page->bytes + at + sizeof(GroupRecord);
	}
}

const uint8 *
group_list_key(GroupList *list, uint32 place)
{
	if (!list->keys)
		find_keys(list);
	return list->keys[place];
}

GroupRecord
group_list_record(GroupList *list, uint32 place)
{
	GroupRecord record;

	memcpy(&record, group_list_key(list, place) - sizeof(record), sizeof(record));
	return record;
}

void
group_list_digest(const GroupList *list, uint8 digest[BASELINE_DIGEST_BYTES])
{
	XXH128_hash_t hash = digest_so_far(list);

	memcpy(digest, &hash, sizeof(hash));
}

void
group_list_send(const GroupList *list, Connection *connection, MessageType type)
{
	for (const GroupPage *page = list->first; page; page = page->next)
	{
		CHECK_FOR_INTERRUPTS();
		connection_send(connection, type, page->bytes, page_size(list, page));
	}
}
