/* The stage that sends the backend each group's totals: its count, mean, deviation, and sketch if wanted. */
#include "core/format/sketch.h"
#include "engine/stages/aggregate.h"
#include "engine/support/pool.h"

#define PAGE_GROUPS ((size_t) 4096)
#define GROUPS_PER_ITEM ((size_t) 64)

/* A page of groups, in key order, whose rows the pool's threads work out. */
typedef struct Page
{
	const Totals *totals;
	const KeyedGroup *groups;
	size_t count;
	bool wants_sketches;
	AggregateRow *rows;
} Page;

static bool
describe_groups(void *context, size_t item)
{
	const Page *page = context;

	for (size_t i = item * GROUPS_PER_ITEM; i < MIN((item + 1) * GROUPS_PER_ITEM, page->count); i++)
	{
		const Total *total = total_of(page->totals, page->groups[i].group);

		page->rows[i] = total_row(total);
		if (!page->wants_sketches)
			continue;
		if (total->count > 0)
			sketch_set_extremes(total->sketch, total->min, total->max);
		page->rows[i].sketch_size = (uint32_t) total->sketch_size;
		sketch_usual_percentiles((Sketch){total->sketch, total->sketch_size}, total->count,
								 page->rows[i].percentiles);
	}
	return true;
}

static bool
write_page(Job *job, Page *page)
{
	if (!pool_run(describe_groups, page, (page->count + GROUPS_PER_ITEM - 1) / GROUPS_PER_ITEM))
		return false;
	for (size_t i = 0; i < page->count; i++)
	{
		const AggregateRow *row = &page->rows[i];
		size_t key_bytes = key_size(page->groups[i].key);
		uint8_t *item = connection_result(job->connection, RESULT_AGGREGATES,
										  sizeof(*row) + key_bytes + row->sketch_size);

		if (!item)
			return false;
		memcpy(item, row, sizeof(*row));
		memcpy(item + sizeof(*row), page->groups[i].key, key_bytes);
		if (row->sketch_size > 0)
			memcpy(item + sizeof(*row) + key_bytes, total_of(page->totals, page->groups[i].group)->sketch,
				   row->sketch_size);
		if (!connection_drain(job->connection))
			return false;
	}
	return true;
}

static bool
aggregate_rows_finish(Job *job, void *state)
{
	const Totals *totals = aggregate_totals(job);
	Vector listed = {0};
	Vector rows = {0};
	bool is_written = true;

	(void) state;
	for (uint32_t number = 0; is_written && number < totals->groups.count; number++)
	{
		KeyedGroup group = {.group = number};

		is_written = !total_of(totals, number) || VECTOR_PUSH(&listed, group);
	}
	is_written = is_written && vector_cover(&rows, MIN(listed.count, PAGE_GROUPS), sizeof(AggregateRow));
	key_space_sort(job->keys, listed.items, listed.count);
	for (size_t first = 0; is_written && first < listed.count; first += PAGE_GROUPS)
		is_written = write_page(job, &(Page){totals, (const KeyedGroup *) listed.items + first,
											 MIN(listed.count - first, PAGE_GROUPS),
											 job->request.wants_sketches, rows.items});
	vector_free(&listed);
	vector_free(&rows);
	return is_written;
}

const StageType aggregate_rows_stage = {
	.after = STAGE(AGGREGATE),
	.finish = aggregate_rows_finish,
};
