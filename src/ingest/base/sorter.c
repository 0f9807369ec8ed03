#include "ingest/base/sorter.h"

#include <stdlib.h>

#include "ingest/base/bounds.h"

#define PAGE_ITEMS 1024

typedef struct SortedRun
{
	uint64_t next_page;
	uint64_t end;
	Buffer page;
	size_t taken; /* bytes of the page */
} SortedRun;

static SortedRun *
add_run(Sorter *sorter)
{
	uint64_t offset = spool_size(&sorter->pages);

	if (sorter->unsorted.length > 0)
		qsort(sorter->unsorted.data, sorter->unsorted.length / sorter->item_size, sorter->item_size,
			  sorter->compare);
	sorter->runs = g_renew(SortedRun, sorter->runs, sorter->run_count + 1);
	sorter->runs[sorter->run_count] = (SortedRun){.next_page = offset, .end = offset};
	return &sorter->runs[sorter->run_count++];
}

static bool
spool_run(Sorter *sorter, Failure *failure)
{
	SortedRun *run = add_run(sorter);
	size_t page_bytes = PAGE_ITEMS * sorter->item_size;

	for (Text rest = buffer_text(&sorter->unsorted); rest.length > 0; rest = text_after(rest, page_bytes))
		if (!spool_add(&sorter->pages, (Text){rest.data, rest.length < page_bytes ? rest.length : page_bytes},
					   failure))
			return false;
	run->end = spool_size(&sorter->pages);
	sorter->unsorted.length = 0;
	return true;
}

bool
sorter_add(Sorter *sorter, const void *item, Failure *failure)
{
	buffer_add(&sorter->unsorted, item, sorter->item_size);
	return sorter->unsorted.length < SORTER_MEMORY_BYTES || spool_run(sorter, failure);
}

/* Runs are so long, and so few, that a heap would gain little. *least is NULL when all are spent. */
static bool
find_least(Sorter *sorter, SortedRun **least, Failure *failure)
{
	*least = NULL;
	for (size_t i = 0; i < sorter->run_count; i++)
	{
		SortedRun *run = &sorter->runs[i];

		if (run->taken == run->page.length)
		{
			if (run->next_page == run->end)
				continue;
			if (!spool_read(&sorter->pages, &run->next_page, &run->page, failure))
				return false;
			run->taken = 0;
		}
		if (*least == NULL ||
			sorter->compare(run->page.data + run->taken, (*least)->page.data + (*least)->taken) < 0)
			*least = run;
	}
	return true;
}

bool
sorter_drain(Sorter *sorter, bool (*take)(void *context, const void *item), void *context, Failure *failure)
{
	SortedRun *run = add_run(sorter);

	/* The last run is one page that never leaves memory. */
	run->page = sorter->unsorted;
	sorter->unsorted = (Buffer){0};
	while (find_least(sorter, &run, failure))
	{
		if (run == NULL)
			return true;
		if (!take(context, run->page.data + run->taken))
			break;
		run->taken += sorter->item_size;
	}
	return false;
}

void
sorter_free(Sorter *sorter)
{
	for (size_t i = 0; i < sorter->run_count; i++)
		buffer_free(&sorter->runs[i].page);
	g_free(sorter->runs);
	sorter->runs = NULL;
	sorter->run_count = 0;
	buffer_free(&sorter->unsorted);
	spool_free(&sorter->pages);
}
