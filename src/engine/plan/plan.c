#include "engine/plan/plan.h"

#include "engine/stages/aggregate.h"
#include "engine/stages/compare.h"
#include "engine/stages/histogram.h"
#include "engine/stages/select.h"
#include "engine/stages/timeline.h"

/* Each round of aggregating costs by groups as well as by spans, so streamed spans are saved up for it. */
#define MAX_HELD_BYTES (256 * MEBIBYTE)

typedef struct Plan
{
	Batch batch;
	ScoreStage score;
	SelectStage select;
	HistogramStage histogram;
	TimelineStage timeline;
	AggregateStage aggregate;

	size_t blocks_scored;
	size_t held_bytes;     /* in the blocks that the job owns */
	bool has_owned_blocks; /* or has had */
} Plan;

static bool
aggregates(const Job *job)
{
	return job_kind_aggregates(job->request.kind);
}

static bool
selects(const Job *job)
{
	return job->request.kind == JOB_ANOMALIES || job->request.kind == JOB_ANALYZE;
}

static bool
open_plan(Job *job)
{
	if (job->plan)
		return true;

	Plan *plan = job->plan = memory_allocate_zeroed(1, sizeof(Plan));

	return plan && (!job_kind_scores(job->request.kind) || score_open(job, &plan->score)) &&
		   (job->request.kind != JOB_HISTOGRAM || histogram_open(job, &plan->histogram));
}

static void
drop_blocks(Job *job)
{
	const JobBlock *blocks = job->blocks.items;

	for (size_t i = 0; i < job->blocks.count; i++)
		if (blocks[i].is_owned)
			block_free(blocks[i].block);
	job->blocks.count = 0;
	job->plan->blocks_scored = 0;
	job->plan->held_bytes = 0;
}

static bool
add_block(Job *job, JobBlock entry)
{
	const Block *block = entry.block;

	if (entry.first_index + block->count > MAX_SPANS)
		return FAIL(ERROR_LIMIT_EXCEEDED, "an analysis can have at most %llu spans",
					(unsigned long long) MAX_SPANS);
	if (job->request.kind == JOB_TIMELINE && !timeline_admit(job, &job->plan->timeline, block))
		return false;
	if (!VECTOR_PUSH(&job->blocks, entry))
		return false;
	job->spans_read += block->count;
	job->result.has_services |= block->has_services;
	job->plan->held_bytes += entry.is_owned ? block->columns->size : 0;
	job->plan->has_owned_blocks |= entry.is_owned;
	return true;
}

bool
plan_add(Job *job, Block *block, uint32_t chunk, bool is_owned)
{
	bool is_empty = block->count == 0;
	bool is_added =
		!is_empty && open_plan(job) && add_block(job, (JobBlock){block, job->spans_read, chunk, is_owned});

	if (is_owned && !is_added)
		block_free(block);
	return is_added || is_empty;
}

static uint32_t
scoring_batch_limit(const Job *job)
{
	switch (job->request.kind)
	{
		case JOB_SCORE_SUMMARY:
			return batch_limit(job, 1, 0);
		case JOB_SCORE:
			return BLOCK_SPANS;
		case JOB_TIMELINE:
			return timeline_batch_limit(job);
		case JOB_HISTOGRAM:
			return batch_limit(job, 4, sizeof(uint32_t));
		default:
			return select_batch_limit(job);
	}
}

/* Scores a batch and feeds its marks to the other stages, in one submission. */
static bool
score_batch(Job *job, Plan *plan)
{
	const Batch *batch = &plan->batch;
	JobKind kind = job->request.kind;

	if (!score_record(job, &plan->score, batch) ||
		(selects(job) && !select_record(job, &plan->select, &plan->score, batch)))
		return false;
	if (kind == JOB_HISTOGRAM)
		histogram_record(job, &plan->histogram, &plan->score, batch);
	commands_download(&job->commands, &plan->score.summary, sizeof(Summary));
	if (!job_run(job) || !score_collect(job, &plan->score, batch))
		return false;
	job->spans_done += batch->span_count;
	if (kind == JOB_TIMELINE)
		return timeline_add(job, &plan->timeline, &plan->score, batch);
	if (kind == JOB_SCORE_SUMMARY)
		return select_best(job, &plan->select, &plan->score);
	return !selects(job) || select_collect(job, &plan->select, &plan->score, batch);
}

static bool
score_blocks(Job *job, Plan *plan)
{
	if (!job_kind_scores(job->request.kind))
		return true;
	for (Cursor cursor = cursor_over(&job->blocks, plan->blocks_scored); !cursor_is_done(&cursor);)
	{
		if (!batch_next(job, &plan->batch, &cursor, scoring_batch_limit(job)) || !score_batch(job, plan))
			return false;

		/* A worker reads its results only after its next block, and the others would wait for the lock. */
		if (!job->request.is_parallel && !connection_drain(job->connection))
			return false;
	}
	plan->blocks_scored = job->blocks.count;
	return true;
}

bool
plan_advance(Job *job)
{
	Plan *plan = job->plan;

	if (!plan || (plan->held_bytes == 0 && job->request.kind != JOB_SCORE))
		return true;
	if (!score_blocks(job, plan))
		return false;
	if (aggregates(job))
	{
		size_t limit = budget_limit(job->executor->device->budget);

		if (plan->held_bytes < MIN(limit / 32, MAX_HELD_BYTES))
			return true;
		if (!aggregate_blocks(job, &plan->aggregate, &job->blocks))
			return false;
	}
	drop_blocks(job);
	return true;
}

static bool
compute_rest(Job *job, Plan *plan)
{
	if (!score_blocks(job, plan))
		return false;
	if (!aggregates(job))
		return true;
	if (job->request.is_packed && job->request.may_reuse && !plan->has_owned_blocks)
		return aggregate_resident(job, &plan->aggregate);
	return aggregate_blocks(job, &plan->aggregate, &job->blocks);
}

static bool
write_results(Job *job, Plan *plan)
{
	switch (job->request.kind)
	{
		case JOB_ANOMALIES:
		case JOB_SCORE_SUMMARY:
			return select_write(job, &plan->select);
		case JOB_TIMELINE:
			return timeline_write(job, &plan->timeline);
		case JOB_HISTOGRAM:
			return histogram_write(job, &plan->histogram);
		case JOB_AGGREGATE:
			return aggregate_write(job, &plan->aggregate);
		case JOB_COMPARE:
		case JOB_COMPARE_SUMMARY:
			return compare_groups(job, NULL);
		case JOB_ANALYZE:
			return select_write(job, &plan->select) && aggregate_as_current(job, &plan->aggregate) &&
				   compare_groups(job, select_group_scores(&plan->select));
		default:
			return true;
	}
}

bool
plan_finish(Job *job)
{
	job->phase = PHASE_COMPUTING;
	if (!open_plan(job) || !compute_rest(job, job->plan))
		return false;
	job->phase = PHASE_RETURNING;
	job->spans_done = job->spans_read;
	if (!write_results(job, job->plan))
		return false;
	if (aggregates(job))
		aggregate_remember(job, &job->plan->aggregate);
	job->result.span_count = job->spans_read;
	job->result.passes = job->passes;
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
	score_free(&plan->score);
	select_free(&plan->select);
	histogram_free(&plan->histogram);
	timeline_free(&plan->timeline);
	aggregate_free(&plan->aggregate);
	memory_free(plan);
}
