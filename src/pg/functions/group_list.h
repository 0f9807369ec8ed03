/*
 * Groups in the order read, as the protocol carries them: each a GroupRecord and then its key. Adding one
 * looks nothing up, because all that a resident baseline needs of its rows is their digest.
 */
#ifndef GPUTRACE_GROUP_LIST_H
#define GPUTRACE_GROUP_LIST_H

#include "pg/client/connection.h"

/* It starts as all zeroes, but for the context. */
typedef struct GroupList
{
	MemoryContext context;
	uint32 count;
	struct GroupPage *first;
	struct GroupPage *last;
	uint8 *next; /* where the next group goes, in the last page */
	size_t room;
	uint8 *block; /* that pages are being cut from */
	size_t block_size;
	size_t block_room;
	const uint8 **keys; /* by place; made when first wanted */
} GroupList;

/* For group_list_add(). */
void group_list_add_page(GroupList *list, size_t least_size);

/* Keys have any length, so a group is not aligned. */
typedef struct __attribute__((packed)) ListedGroup
{
	GroupRecord record;
	uint8 key[FLEXIBLE_ARRAY_MEMBER];
} ListedGroup;

/* The caller fills in the record, before it adds another. */
static pg_attribute_always_inline ListedGroup *
group_list_add(GroupList *list, Text service, Text operation)
{
	size_t size = sizeof(ListedGroup) + KEY_HEADER_BYTES + service.length + operation.length;

	if (size > list->room)
		group_list_add_page(list, size);

	ListedGroup *group = (ListedGroup *) list->next;

	list->next += size;
	list->room -= size;
	list->count++;
	key_write(group->key, service, operation);
	return group;
}

/* The rest are for a list that is complete. Places count from 0. */
const uint8 *group_list_key(GroupList *list, uint32 place);
GroupRecord group_list_record(GroupList *list, uint32 place);

/* Lists have the same digest if they have the same groups, with the same measures, in the same order. */
void group_list_digest(const GroupList *list, uint8 digest[BASELINE_DIGEST_BYTES]);

void group_list_send(const GroupList *list, Connection *connection, MessageType type);

#endif
