/*
 * The stage that adds up spans and their marks by time bucket and group. Each batch fills the table of cells,
 * which is then added to rows on the host.
 */
#include <math.h>
#include <stdlib.h>

#include "engine/stages/cell_table.h"
#include "engine/stages/stage.h"

typedef struct Row
{
	long double duration_sum;
	uint64_t key; /* the group and the bucket's code, as in a cell's key */
	uint64_t span_count;
	uint64_t valid_durations;
	uint64_t invalid_count;
	uint64_t error_count;
	uint64_t anomaly_count;
	uint32_t max_score;
	uint32_t key_order;
} Row;

typedef struct TimelineStage
{
	CellTable table;
	bool has_times;
	int64_t first_bucket; /* cells count buckets from this one, which lies before any that a span may have */
	int64_t earliest_bucket;
	int64_t latest_bucket;

	Vector rows;
	Vector index; /* a hash table of positions in rows, counting from 1 */
} TimelineStage;

static bool
timeline_open(Job *job, void *state)
{
	(void) state;
	return job->request.bucket_width > 0 || FAIL(ERROR_PROTOCOL, "a timeline's buckets have no width");
}

/* Refuses a block that would stretch the timeline over too many buckets. */
static bool
timeline_admit(Job *job, void *state, const Block *block)
{
	TimelineStage *stage = state;

	if (block->earliest > block->latest)
		return true;

	int64_t earliest = timeline_bucket(block->earliest, job->request.bucket_width);
	int64_t latest = timeline_bucket(block->latest, job->request.bucket_width);

	if (!stage->has_times)
	{
		stage->has_times = true;
		stage->first_bucket = earliest - MAX_TIMELINE_BUCKETS;
		stage->earliest_bucket = stage->latest_bucket = earliest;
	}
	stage->earliest_bucket = MIN(stage->earliest_bucket, earliest);
	stage->latest_bucket = MAX(stage->latest_bucket, latest);
	return (uint64_t) stage->latest_bucket - (uint64_t) stage->earliest_bucket < MAX_TIMELINE_BUCKETS ||
		   FAIL(ERROR_LIMIT_EXCEEDED,
				"a timeline can reach over at most %lld buckets from its first span to its last",
				(long long) MAX_TIMELINE_BUCKETS);
}

/* Every span may need a cell of its own, and the largest table has room for that. */
static uint32_t
timeline_batch_limit(const Job *job)
{
	uint32_t by_table = 1U << (cell_table_bits_for(job, UINT32_MAX) - 1);
	uint32_t usual = batch_limit(job, 16, 20);

	return MIN(by_table, usual);
}

static uint32_t *
slot_of(const TimelineStage *stage, uint64_t key)
{
	uint32_t *slots = stage->index.items;
	const Row *rows = stage->rows.items;
	size_t at = (uint64_t) cell_hash(key) * stage->index.count >> 32;

	while (slots[at] != 0 && rows[slots[at] - 1].key != key)
		at = (at + 1) & (stage->index.count - 1);
	return &slots[at];
}

static bool
grow_index(TimelineStage *stage)
{
	size_t count = MAX(stage->index.count * 2, 1024);

	vector_free(&stage->index);
	if (!vector_extend(&stage->index, count, sizeof(uint32_t)))
		return false;
	for (size_t i = 0; i < stage->rows.count; i++)
		*slot_of(stage, ((const Row *) stage->rows.items)[i].key) = (uint32_t) i + 1;
	return true;
}

static Row *
row_of(TimelineStage *stage, uint64_t key)
{
	if (stage->rows.count * 2 >= stage->index.count && !grow_index(stage))
		return NULL;

	uint32_t *slot = slot_of(stage, key);

	if (*slot != 0)
		return (Row *) stage->rows.items + *slot - 1;
	if (stage->rows.count == MAX_TIMELINE_ROWS)
	{
		failure_record(ERROR_LIMIT_EXCEEDED, "a timeline can have at most %d rows", MAX_TIMELINE_ROWS);
		return NULL;
	}

	Row *row = vector_extend(&stage->rows, 1, sizeof(Row));

	if (row)
	{
		row->key = key;
		*slot = (uint32_t) stage->rows.count;
	}
	return row;
}

static bool
add_cell(TimelineStage *stage, const Cell *cell)
{
	Row *row = row_of(stage, cell->key >> TIMELINE_CODE_SHIFT);
	int size_class = (int) (cell->key & TIMELINE_CLASS_MASK);

	if (!row)
		return false;
	row->span_count += cell->count;
	row->invalid_count += cell->key & TIMELINE_PROBLEM ? cell->count : 0;
	row->error_count += cell->errors;
	row->anomaly_count += (uint32_t) cell->extra;
	row->max_score = MAX(row->max_score, (uint32_t) (cell->extra >> 32));
	if (size_class != TIMELINE_CLASS_INVALID)
	{
		row->valid_durations += cell->count;
		row->duration_sum += (long double) cell->sum * ldexp(1, 8 * size_class - 150);
	}
	return true;
}

/* Starts with the size of table that held the last batch, and doubles it until this batch fits. */
static bool
fill_table(Job *job, TimelineStage *stage, const Batch *batch)
{
	uint32_t usual_bits = cell_table_bits_for(job, batch->span_count / 16);
	bool is_full = true;

	for (uint32_t bits = MAX(stage->table.slot_bits, usual_bits); is_full; bits++)
	{
		if (!cell_table_clear(job, &stage->table, bits))
			return false;

		KernelArguments arguments = cell_table_arguments(&stage->table);

		arguments.cells.marks = batch->marks->address;
		arguments.cells.bucket_width = job->request.bucket_width;
		arguments.cells.first_bucket = stage->first_bucket;
		batch_add_passes(job, batch, KERNEL_TIMELINE, arguments);
		if (!cell_table_run(job, &stage->table, &is_full))
			return false;
	}
	return true;
}

/* The passes may have to run again with a larger table, so they are not recorded with the batch. */
static bool
timeline_collect(Job *job, void *state, const Batch *batch)
{
	TimelineStage *stage = state;

	if (!fill_table(job, stage, batch) || !cell_table_drain(job, &stage->table))
		return false;

	const Cell *cells = stage->table.drained.host;
	uint32_t count = ((const CellStatus *) stage->table.status.host)->cells;

	for (uint32_t i = 0; i < count; i++)
		if (!add_cell(stage, &cells[i]))
			return false;
	return true;
}

static uint32_t
row_group(const Row *row)
{
	return cell_group(row->key << TIMELINE_CODE_SHIFT);
}

static int
compare_rows(const void *a, const void *b)
{
	const Row *left = a;
	const Row *right = b;
	uint64_t left_order = (left->key & RANK_INDEX_MASK) << 24 | left->key_order;
	uint64_t right_order = (right->key & RANK_INDEX_MASK) << 24 | right->key_order;

	return (left_order > right_order) - (left_order < right_order);
}

/* Sorts the rows by bucket and then by key, and lists their groups in key order. */
static bool
sort_rows(Job *job, TimelineStage *stage, Vector *groups)
{
	Row *rows = stage->rows.items;
	uint32_t *orders = memory_allocate_zeroed(key_space_count(job->keys), sizeof(uint32_t));
	bool is_listed = orders != NULL;

	for (size_t i = 0; is_listed && i < stage->rows.count; i++)
	{
		KeyedGroup group = {.group = row_group(&rows[i])};

		is_listed = orders[group.group] != 0 || VECTOR_PUSH(groups, group);
		orders[group.group] = 1;
	}
	if (is_listed && stage->rows.count > 0)
	{
		key_space_sort(job->keys, groups->items, groups->count);
		for (size_t i = 0; i < groups->count; i++)
			orders[((const KeyedGroup *) groups->items)[i].group] = (uint32_t) i;
		for (size_t i = 0; i < stage->rows.count; i++)
			rows[i].key_order = orders[row_group(&rows[i])];
		qsort(rows, stage->rows.count, sizeof(Row), compare_rows);
	}
	memory_free(orders);
	return is_listed;
}

static int64_t
bucket_start(const Job *job, const TimelineStage *stage, uint64_t code)
{
	if (code == TIMELINE_CODE_PAST)
		return TIME_PAST;
	if (code >= TIMELINE_CODE_FUTURE)
		return code == TIMELINE_CODE_NULL ? TIME_NULL : TIME_FUTURE;
	return (stage->first_bucket + (int64_t) (code - TIMELINE_CODE_FIRST)) * job->request.bucket_width;
}

static bool
timeline_finish(Job *job, void *state)
{
	TimelineStage *stage = state;
	Vector groups = {0};
	bool is_written = sort_rows(job, stage, &groups);

	for (size_t i = 0; is_written && groups.items && i < stage->rows.count; i++)
	{
		const Row *row = (const Row *) stage->rows.items + i;
		TimelineRow result = {
			.bucket_start = bucket_start(job, stage, row->key & RANK_INDEX_MASK),
			.span_count = row->span_count,
			.invalid_count = row->invalid_count,
			.error_count = row->error_count,
			.anomaly_count = row->anomaly_count,
			.duration_mean = row->valid_durations ? (double) (row->duration_sum / row->valid_durations) : NAN,
			.max_score = row->max_score,
		};

		is_written = connection_keyed_result(job->connection, RESULT_TIMELINE, &result, sizeof(result),
											 ((const KeyedGroup *) groups.items)[row->key_order].key);
	}
	vector_free(&groups);
	return is_written;
}

static void
timeline_close(void *state)
{
	TimelineStage *stage = state;

	cell_table_free(&stage->table);
	vector_free(&stage->rows);
	vector_free(&stage->index);
}

const StageType timeline_stage = {
	.after = STAGE(SCORE),
	.needs = NEEDS_MARKS | NEEDS_TIMES,
	.state_size = sizeof(TimelineStage),
	.open = timeline_open,
	.admit = timeline_admit,
	.batch_limit = timeline_batch_limit,
	.collect = timeline_collect,
	.finish = timeline_finish,
	.close = timeline_close,
};
