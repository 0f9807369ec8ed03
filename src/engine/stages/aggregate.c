#include "engine/stages/aggregate.h"

#include "core/format/sketch.h"
#include "engine/stages/saved_totals.h"
#include "engine/support/pool.h"

/* A cell's sum of 34-bit squares holds this many. */
#define MAX_ROUND_SPANS (UINT64_C(1) << 29)

/* A first guess at a group's cells: eight doublings of its duration. */
#define USUAL_CELLS_PER_GROUP 512

#define PAGE_GROUPS ((size_t) 4096)
#define GROUPS_PER_ITEM ((size_t) 64)

/* Adds up to a round's spans to the table, and counts those that it tried. */
static bool
fill_table(Job *job, AggregateStage *stage, Cursor *cursor, uint64_t *spans, bool *is_full)
{
	uint64_t most = stage->round_spans ? stage->round_spans : MAX_ROUND_SPANS;
	uint32_t limit = batch_limit(job, 4, 16);

	for (*spans = 0, *is_full = false; !*is_full && !cursor_is_done(cursor) && *spans < most;
		 *spans += stage->batch.span_count)
	{
		if (!batch_next(job, &stage->batch, cursor, (uint32_t) MIN(limit, most - *spans)))
			return false;
		batch_add_passes(job, &stage->batch, KERNEL_AGGREGATE, cell_table_arguments(&stage->table));
		if (!cell_table_run(job, &stage->table, is_full))
			return false;
	}
	return true;
}

/* A round that does not fit is done again: in a larger table if there can be one, else with fewer spans. */
static bool
aggregate_round(Job *job, AggregateStage *stage, Cursor *cursor, bool takes_out)
{
	uint64_t spans = cursor_spans_left(*cursor);
	uint64_t guess = (uint64_t) key_space_count(job->keys) * USUAL_CELLS_PER_GROUP;
	uint32_t bits = cell_table_bits_for(job, MIN(spans, guess));
	Cursor start = *cursor;
	bool is_full = true;

	for (bits = MAX(bits, stage->table.slot_bits); is_full;)
	{
		*cursor = start;
		if (!cell_table_clear(job, &stage->table, bits) || !fill_table(job, stage, cursor, &spans, &is_full))
			return false;
		if (is_full)
		{
			uint32_t larger = cell_table_bits_for(job, UINT64_C(2) << bits);

			if (larger > bits)
				bits = larger;
			else
				stage->round_spans = MAX(spans / 2, 1);
		}
	}
	if (job->request.kind == JOB_AGGREGATE && !takes_out)
		job->spans_done += spans;
	return cell_table_drain(job, &stage->table) && totals_fold(&stage->totals, &stage->table, takes_out);
}

static bool
aggregate_all(Job *job, AggregateStage *stage, const Vector *blocks, bool takes_out)
{
	stage->totals.has_sketches |= job->request.wants_sketches != 0;
	for (Cursor cursor = cursor_over(blocks, 0); !cursor_is_done(&cursor);)
		if (!aggregate_round(job, stage, &cursor, takes_out))
			return false;
	return true;
}

bool
aggregate_blocks(Job *job, AggregateStage *stage, const Vector *blocks)
{
	return aggregate_all(job, stage, blocks, false);
}

static bool
aggregate_chunks(Job *job, AggregateStage *stage, const Vector *chunks, bool takes_out)
{
	Vector blocks = {0};
	bool is_done = true;

	for (size_t i = 0; is_done && i < chunks->count; i++)
	{
		const Chunk *chunk = ((Chunk **) chunks->items)[i];

		for (uint32_t j = 0; is_done && j < chunk->block_count; j++)
		{
			JobBlock entry = {.block = chunk->blocks[j]};

			is_done = entry.block->count == 0 || VECTOR_PUSH(&blocks, entry);
		}
	}
	is_done = is_done && aggregate_all(job, stage, &blocks, takes_out);
	vector_free(&blocks);
	return is_done;
}

bool
aggregate_resident(Job *job, AggregateStage *stage)
{
	SavedTotals saved = {0};
	Difference difference = {0};
	bool is_done = saved_totals_take(job, &saved, &difference);

	stage->totals = saved.totals;
	saved.totals = (Totals){0};
	saved_totals_free(&saved);
	is_done = is_done && aggregate_chunks(job, stage, &difference.removed, true) &&
			  aggregate_chunks(job, stage, &difference.added, false);
	if (is_done && difference.removed.count > 0)
		is_done = totals_set_extremes(&stage->totals, job->chunks.items, job->chunks.count);
	difference_free(&difference);
	stage->may_be_saved = is_done;
	return is_done;
}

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

bool
aggregate_write(Job *job, const AggregateStage *stage)
{
	Vector listed = {0};
	Vector rows = {0};
	bool is_written = true;

	for (uint32_t number = 0; is_written && number < stage->totals.groups.count; number++)
	{
		KeyedGroup group = {.group = number};

		is_written = !total_of(&stage->totals, number) || VECTOR_PUSH(&listed, group);
	}
	is_written = is_written && vector_cover(&rows, MIN(listed.count, PAGE_GROUPS), sizeof(AggregateRow));
	key_space_sort(job->keys, listed.items, listed.count);
	for (size_t first = 0; is_written && first < listed.count; first += PAGE_GROUPS)
		is_written = write_page(job, &(Page){&stage->totals, (const KeyedGroup *) listed.items + first,
											 MIN(listed.count - first, PAGE_GROUPS),
											 job->request.wants_sketches, rows.items});
	vector_free(&listed);
	vector_free(&rows);
	return is_written;
}

bool
aggregate_as_current(Job *job, const AggregateStage *stage)
{
	for (uint32_t number = 0; number < stage->totals.groups.count; number++)
	{
		const Total *total = total_of(&stage->totals, number);

		if (!total)
			continue;

		AggregateRow row = total_row(total);
		Group group = {group_record_of(&row), number};

		if (!VECTOR_PUSH(&job->current, group))
			return false;
	}
	return true;
}

void
aggregate_remember(const Job *job, AggregateStage *stage)
{
	if (stage->may_be_saved)
		saved_totals_keep(job, &stage->totals);
}

void
aggregate_free(AggregateStage *stage)
{
	batch_free(&stage->batch);
	cell_table_free(&stage->table);
	totals_free(&stage->totals);
}
