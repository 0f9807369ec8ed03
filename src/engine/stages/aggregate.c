#include "engine/stages/aggregate.h"

#include "engine/stages/saved_totals.h"

/* A cell adds up 34-bit squares in 64 bits, so a round must end before that could overflow. */
#define MAX_ROUND_SPANS (UINT64_C(1) << 29)

/* A first guess at a group's cells: its durations range over a factor of 256, at 64 buckets a doubling. */
#define USUAL_CELLS_PER_GROUP 512

typedef struct AggregateStage
{
	Batch batch;
	CellTable table;
	uint64_t round_spans; /* a limit on a round's spans, once the largest table has overflowed; else 0 */
	Totals totals;
	const Job *saves_for; /* the job, if the totals are those of its resident chunks and worth saving */
} AggregateStage;

/* Adds one round's spans to the table, stopping if it overflows. `spans` counts those that were tried. */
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

	/* In a job that scores, the plan has already counted these spans as done. */
	if (!(job->request.stages & STAGE(SCORE)) && !takes_out)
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

/* Starts from an earlier job's totals where it can, and aggregates only the chunks that differ. */
static bool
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
	stage->saves_for = is_done ? job : NULL;
	return is_done;
}

static bool
aggregate_consume(Job *job, void *state, bool is_last)
{
	if (is_last && job->request.is_packed && job->request.may_reuse && !job->has_streamed)
		return aggregate_resident(job, state);
	return aggregate_all(job, state, &job->blocks, false);
}

const Totals *
aggregate_totals(const Job *job)
{
	const AggregateStage *stage = job->stages[STAGE_AGGREGATE];

	return stage ? &stage->totals : NULL;
}

/* Later stages read the totals until they have finished, so this is the first chance to give them away. */
static void
aggregate_close(void *state)
{
	AggregateStage *stage = state;

	if (stage->saves_for && stage->saves_for->has_finished)
		saved_totals_keep(stage->saves_for, &stage->totals);
	batch_free(&stage->batch);
	cell_table_free(&stage->table);
	totals_free(&stage->totals);
}

const StageType aggregate_stage = {
	.needs = NEEDS_SPANS | NEEDS_HELD_BLOCKS,
	.state_size = sizeof(AggregateStage),
	.consume = aggregate_consume,
	.close = aggregate_close,
};
