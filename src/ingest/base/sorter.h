/*
 * An external merge sort: it sorts any number of items of one size in bounded memory. Set item_size and
 * compare in a zeroed Sorter, add the items, drain it once, and free it.
 */
#ifndef GPUTRACE_INGEST_SORTER_H
#define GPUTRACE_INGEST_SORTER_H

#include "ingest/base/spool.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct Sorter
{
	size_t item_size;
	int (*compare)(const void *, const void *);

	Buffer unsorted;
	Spool pages; /* sorted runs, one after another */
	struct SortedRun *runs;
	size_t run_count;
} Sorter;

bool sorter_add(Sorter *sorter, const void *item, Failure *failure);

/* Hands each item to the function, smallest first. */
bool sorter_drain(Sorter *sorter, bool (*take)(void *context, const void *item), void *context,
				  Failure *failure);

void sorter_free(Sorter *sorter);

#endif
