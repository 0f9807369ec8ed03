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
	const uint8 **keys; /* by place; made when first wanted */
} GroupList;

/* For group_list_add(). */
void group_list_add_page(GroupList *list, size_t least_size);

static inline void
group_list_add(GroupList *list, Text service, Text operation, const GroupRecord *record)
{
	size_t size = sizeof(*record) + KEY_HEADER_BYTES + service.length + operation.length;

	if (size > list->room)
		group_list_add_page(list, size);
	memcpy(list->next, record, sizeof(*record));
	key_write(list->next + sizeof(*record), service, operation);
	list->next += size;
	list->room -= size;
	list->count++;
}

/* The rest are for a list that is complete. Places count from 0. */
const uint8 *group_list_key(GroupList *list, uint32 place);
GroupRecord group_list_record(GroupList *list, uint32 place);

/* Lists have the same digest if they have the same groups, with the same measures, in the same order. */
void group_list_digest(const GroupList *list, uint8 digest[BASELINE_DIGEST_BYTES]);

void group_list_send(const GroupList *list, Connection *connection, MessageType type);

#endif
