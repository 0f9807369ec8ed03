#include "engine/stages/score.h"

#include <float.h>

#include "engine/stages/normal_range.h"

/* Working out normal ranges costs more than it saves, unless groups average this many spans. */
#define MIN_SPANS_PER_BASELINE 32
#define MIN_SPANS_FOR_RANGES ((size_t) 2 * TILE_SPANS)

typedef struct ScoreStage
{
	BaselineTables own; /* empty if the job's baseline is resident */
} ScoreStage;

static const BaselineTables *
tables_of(const Job *job)
{
	const ScoreStage *stage = job->stages[STAGE_SCORE];

	return job->resident_baseline ? &job->resident_baseline->tables : &stage->own;
}

static Baseline
baseline_of(const GroupRecord *group, const ScorePolicy *policy)
{
	if (policy->min_baseline_count > 0 && group->count < policy->min_baseline_count)
		return (Baseline){0};
	if (!is_within(group->mean, FLT_MAX) || !is_within(group->stddev, FLT_MAX) ||
		!is_within(group->error_rate, 1))
		return (Baseline){.reciprocal = -1};
	return (Baseline){flushed(group->mean), flushed(group->error_rate),
					  1.0 / MAX(group->stddev, policy->deviation_floor)};
}

static bool
score_open(Job *job, void *state)
{
	BaselineTables *tables = &((ScoreStage *) state)->own;
	const Group *groups = job->baseline.items;

	if (job->resident_baseline)
		return true;
	for (size_t i = 0; i < job->baseline.count; i++)
		tables->last_baseline = MAX(tables->last_baseline, groups[i].number + 1);

	size_t count = (size_t) tables->last_baseline + 1;

	tables->positions = memory_allocate_zeroed(count, sizeof(*tables->positions));
	if (!tables->positions || !mirror_reserve(job->executor, &tables->baselines, count * sizeof(Baseline)))
		return false;

	Baseline *baselines = memset(tables->baselines.host, 0, count * sizeof(Baseline));

	for (size_t i = 0; i < job->baseline.count; i++)
	{
		baselines[groups[i].number] = baseline_of(&groups[i].record, &job->request.scoring);
		tables->positions[groups[i].number] = (uint32_t) i + 1;
	}
	commands_upload(&job->commands, &tables->baselines, count * sizeof(Baseline));
	return true;
}

/* A baseline that will stay resident gets them in any case, since the next job may want them. */
static bool
add_normal_ranges(Job *job, BaselineTables *tables)
{
	size_t baselines = (size_t) tables->last_baseline + 1;
	size_t size = 2 * baselines * sizeof(uint32_t);
	bool is_worthwhile = job->request.is_packed ||
						 (!(job->needs & NEEDS_MARKS) &&
						  job->spans_read >= MAX(baselines * MIN_SPANS_PER_BASELINE, MIN_SPANS_FOR_RANGES));

	if (job->resident_baseline || tables->normal_ranges.device || !is_worthwhile)
		return true;
	if (!mirror_reserve(job->executor, &tables->normal_ranges, size))
		return false;
	normal_ranges_fill(tables->normal_ranges.host, tables->baselines.host, baselines, &job->request.scoring);
	commands_upload(&job->commands, &tables->normal_ranges, size);
	return true;
}

/* The kernel skips the spans within their groups' ranges, if it is given this address and not 0. */
static uint64_t
normal_ranges_address(const Job *job)
{
	const Buffer *ranges = tables_of(job)->normal_ranges.device;

	return ranges && !(job->needs & NEEDS_MARKS) && job->spans_read >= MIN_SPANS_FOR_RANGES ? ranges->address
																							: 0;
}

static uint32_t
score_batch_limit(const Job *job)
{
	return batch_limit(job, 1, 0);
}

static bool
score_record(Job *job, void *state, Batch *batch)
{
	const BaselineTables *tables = tables_of(job);
	Executor *executor = job->executor;
	Arena *marks_arena = job->needs & NEEDS_MARKS_ON_HOST ? executor->shared : executor->device;

	if (!buffer_reserve(executor->device, &batch->tile_ranks, batch->tile_count * sizeof(uint64_t)))
		return false;
	if ((job->needs & NEEDS_MARKS) &&
		!buffer_reserve(marks_arena, &batch->marks, batch->span_count * sizeof(uint32_t)))
		return false;
	if (!add_normal_ranges(job, &((ScoreStage *) state)->own))
		return false;
	batch_add_passes(job, batch, KERNEL_SCORE,
					 (KernelArguments){.score = {.baselines = tables->baselines.device->address,
												 .summary = batch->summary.device->address,
												 .marks = batch->marks ? batch->marks->address : 0,
												 .tile_ranks = batch->tile_ranks->address,
												 .normal_ranges = normal_ranges_address(job),
												 .weights = job->request.scoring.weights,
												 .last_baseline = tables->last_baseline,
												 .two_sided = job->request.scoring.two_sided != 0}});
	return true;
}

void
outcome_add(Outcome *outcome, const Summary *summary, uint64_t count)
{
	outcome->count += count;
	outcome->above_threshold += summary->above_threshold;
	for (uint32_t flag = 0; flag < FLAG_COUNT; flag++)
		outcome->problems[flag] += summary->problems[flag];
	outcome->best_rank = MAX(outcome->best_rank, summary->best_rank);
	outcome->first_problem = MAX(outcome->first_problem, summary->first_problem);
	outcome->flags |= summary->flags;
}

static bool
score_collect(Job *job, void *state, const Batch *batch)
{
	(void) state;
	outcome_add(&job->result.spans, batch->summary.host, batch->span_count);
	return true;
}

uint32_t
score_baseline_position(const Job *job, uint32_t group)
{
	const BaselineTables *tables = tables_of(job);

	return tables->positions[MIN(group, tables->last_baseline)] - 1;
}

/* Once a batch of chunks has run, the tables are on the device, and their key space is a shared one. */
static bool
score_finish(Job *job, void *state)
{
	ScoreStage *stage = state;

	if (!job->request.is_packed || job->resident_baseline || job->result.spans.count == 0)
		return true;
	job->resident_baseline =
		baselines_keep(job->executor, &job->request, job->keys, job->baseline, stage->own);
	if (job->resident_baseline)
		stage->own = (BaselineTables){0};
	return true;
}

static void
score_close(void *state)
{
	baseline_tables_free(&((ScoreStage *) state)->own);
}

const StageType score_stage = {
	.needs = NEEDS_SPANS,
	.state_size = sizeof(ScoreStage),
	.open = score_open,
	.batch_limit = score_batch_limit,
	.record = score_record,
	.collect = score_collect,
	.finish = score_finish,
	.close = score_close,
};
