/* Walks a breakdown by value one table at a time, with its entries listed by key. */
#ifndef GPUTRACE_GROUP_TABLES_H
#define GPUTRACE_GROUP_TABLES_H

#include "core/explain/shifts.h"

/* One table's entries: the whole, and then the values by key. */
typedef struct GroupTable
{
	KeyEntries keys[MAX_QUESTION_KEYS];
	uint32_t key_count;
	const Entry *whole;
} GroupTable;

/* Entries in one order, however the answers came, so that sums of reals are the same too. */
typedef struct SortedTables
{
	const Entry **entries;
	uint32_t count;
	uint32_t next;
	uint32_t *ranks; /* by slot */
} SortedTables;

SortedTables tables_sort(Inquiry *inquiry, const Breakdown *breakdown);

Text entry_key(Inquiry *inquiry, const Entry *entry);

/* False after the last, when it frees the list. A table that one window has no spans for is passed over. */
bool tables_next(Inquiry *inquiry, SortedTables *sorted, GroupTable *table);

#endif
