/* Adds up answers by value one table at a time, so that its entries stay in the processor's cache. */
#ifndef GPUTRACE_GROUP_TABLES_H
#define GPUTRACE_GROUP_TABLES_H

#include "core/explain/shifts.h"

/* Its entries are in one order, however the answers came, so that sums of reals are the same too. */
typedef struct GroupTable
{
	KeyEntries keys[MAX_QUESTION_KEYS];
	uint32_t key_count;
	const Entry *whole;
} GroupTable;

typedef struct TableWalk TableWalk;

/* The walk takes the answers over. */
TableWalk *tables_open(Inquiry *inquiry, Answers answers);

Text entry_key(Inquiry *inquiry, const Entry *entry);

/*
 * A table lasts until the next call, and one with no current spans is passed over. False after the last, when
 * it frees the walk.
 */
bool tables_next(TableWalk *walk, GroupTable *table);

#endif
