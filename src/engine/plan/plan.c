#include "engine/plan/plan.h"

/* Consuming blocks has a cost for each group, however few the spans. So this many bytes are saved up for it.
 */
#define MAX_HELD_BYTES (256 * MEBIBYTE)

#define STAGE_TYPE(constant, name) [constant] = &name##_stage,
static const StageType *const stage_types[STAGE_COUNT] = {FOR_EACH_STAGE(STAGE_TYPE)};

typedef struct Stage
{
	const StageType *type;
	void *state;
} Stage;

typedef struct Plan
{
	Stage stages[STAGE_COUNT + 1]; /* ends with one that has no type */
	Batch batch;
	size_t blocks_batched; /* how many of the job's blocks have been through record and collect */
	size_t held_bytes;     /* in the blocks that the job owns */
} Plan;

unsigned
plan_needs(StageSet stages)
{
	unsigned needs = 0;

	for (unsigned id = 0; id < STAGE_COUNT; id++)
		if (stages >> id & 1)
			needs |= stage_types[id]->needs;
	return needs;
}

bool
plan_is_valid(const JobRequest *request)
{
	StageSet stages = request->stages;

	for (unsigned id = 0; id < STAGE_COUNT; id++)
		if ((stages >> id & 1) && (stage_types[id]->after & ~stages) != 0)
			return false;
	return stages != 0 && stages >> STAGE_COUNT == 0 &&
		   (!(stages & STAGE(PROFILE)) || (stages & ~STAGES_OF_PROFILES) == 0) &&
		   (!(stages & STAGE(BREAKDOWN)) || stages == STAGE(BREAKDOWN)) &&
		   __builtin_popcount(stages & STAGES_PICKING_SPANS) <= 1 &&
		   (request->slots_have_times || !(plan_needs(stages) & NEEDS_TIMES));
}

bool
plan_open(Job *job)
{
	if (job->plan)
		return true;

	Plan *plan = job->plan = memory_allocate_zeroed(1, sizeof(Plan));

	for (unsigned id = 0, count = 0; plan && id < STAGE_COUNT; id++)
	{
		const StageType *type = stage_types[id];

		if (!(job->request.stages >> id & 1))
			continue;
		job->stages[id] = type->state_size > 0 ? memory_allocate_zeroed(1, type->state_size) : NULL;
		if (type->state_size > 0 && !job->stages[id])
			return false;
		plan->stages[count++] = (Stage){type, job->stages[id]};
		if (type->open && !type->open(job, job->stages[id]))
			return false;
	}
	return plan != NULL;
}

static void
drop_blocks(Job *job)
{
	const JobBlock *blocks = job->blocks.items;

	for (size_t i = 0; i < job->blocks.count; i++)
		if (blocks[i].is_owned)
			block_free(blocks[i].block);
	job->blocks.count = 0;
	job->plan->blocks_batched = 0;
	job->plan->held_bytes = 0;
}

static bool
add_block(Job *job, JobBlock entry)
{
	const Block *block = entry.block;

	if (entry.first_index + block->count > MAX_SPANS)
		return FAIL(ERROR_LIMIT_EXCEEDED, "an analysis can have at most %llu spans",
					(unsigned long long) MAX_SPANS);
	for (const Stage *stage = job->plan->stages; stage->type; stage++)
		if (stage->type->admit && !stage->type->admit(job, stage->state, block))
			return false;
	if (!VECTOR_PUSH(&job->blocks, entry))
		return false;
	job->spans_read += block->count;
	job->result.has_services |= block->has_services;
	job->plan->held_bytes += entry.is_owned ? block->columns->size : 0;
	job->has_streamed |= entry.is_owned;
	return true;
}

bool
plan_add(Job *job, Block *block, uint32_t chunk, bool is_owned)
{
	bool is_empty = block->count == 0;
	bool is_added =
		!is_empty && plan_open(job) && add_block(job, (JobBlock){block, job->spans_read, chunk, is_owned});

	if (is_owned && !is_added)
		block_free(block);
	return is_added || is_empty;
}

/* The least of the stages' limits, or 0 if none of them works batch by batch. */
static uint32_t
spans_per_batch(const Job *job)
{
	uint32_t least = 0;

	for (const Stage *stage = job->plan->stages; stage->type; stage++)
	{
		uint32_t limit = stage->type->batch_limit ? stage->type->batch_limit(job) : least;

		least = least == 0 ? limit : MIN(least, limit);
	}
	return least;
}

/* The passes of all stages go in one submission, so the host waits for the device only once. */
static bool
run_batch(Job *job, Plan *plan)
{
	Batch *batch = &plan->batch;

	if (!mirror_reserve(job->executor, &batch->summary, sizeof(Summary)))
		return false;
	commands_zero(&job->commands, batch->summary.device, sizeof(Summary));
	for (const Stage *stage = plan->stages; stage->type; stage++)
		if (stage->type->record && !stage->type->record(job, stage->state, batch))
			return false;
	commands_download(&job->commands, &batch->summary, sizeof(Summary));
	if (!job_run(job))
		return false;
	job->spans_done += batch->span_count;
	for (const Stage *stage = plan->stages; stage->type; stage++)
		if (stage->type->collect && !stage->type->collect(job, stage->state, batch))
			return false;
	return true;
}

static bool
run_batches(Job *job, Plan *plan)
{
	for (Cursor cursor = cursor_over(&job->blocks, plan->blocks_batched); !cursor_is_done(&cursor);)
	{
		uint32_t limit = spans_per_batch(job);

		if (limit == 0)
			break;
		if (!batch_next(job, &plan->batch, &cursor, limit) || !run_batch(job, plan))
			return false;

		/*
		 * A parallel worker reads its results only once it has filled its next block. Sending now could block
		 * until then, with the job's lock held against the other workers.
		 */
		if (!job->request.is_parallel && !connection_drain(job->connection))
			return false;
	}
	plan->blocks_batched = job->blocks.count;
	return true;
}

static bool
consume_blocks(Job *job, bool is_last)
{
	for (const Stage *stage = job->plan->stages; stage->type; stage++)
		if (stage->type->consume && !stage->type->consume(job, stage->state, is_last))
			return false;
	return true;
}

bool
plan_advance(Job *job)
{
	Plan *plan = job->plan;

	if (!plan || (plan->held_bytes == 0 && !(job->needs & NEEDS_NO_DELAY)))
		return true;
	if (!run_batches(job, plan))
		return false;

	size_t limit = budget_limit(job->executor->device->budget);

	if ((job->needs & NEEDS_HELD_BLOCKS) && plan->held_bytes < MIN(limit / 32, MAX_HELD_BYTES))
		return true;
	if (!consume_blocks(job, false))
		return false;
	drop_blocks(job);
	return true;
}

bool
plan_finish(Job *job)
{
	job->phase = PHASE_COMPUTING;
	if (!plan_open(job) || !run_batches(job, job->plan) || !consume_blocks(job, true))
		return false;
	job->phase = PHASE_RETURNING;
	job->spans_done = job->spans_read;
	for (const Stage *stage = job->plan->stages; stage->type; stage++)
		if (stage->type->finish && !stage->type->finish(job, stage->state))
			return false;
	job->result.span_count = job->spans_read;
	job->result.passes = job->passes;
	job->has_finished = true;
	return true;
}

void
plan_free(Job *job)
{
	Plan *plan = job->plan;

	if (!plan)
		return;
	drop_blocks(job);
	vector_free(&job->blocks);
	batch_free(&plan->batch);
	for (const Stage *stage = plan->stages; stage->type; stage++)
	{
		if (stage->type->close)
			stage->type->close(stage->state);
		memory_free(stage->state);
	}
	memory_free(plan);
}
