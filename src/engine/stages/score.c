#include "engine/stages/score.h"

#include <float.h>

#include "engine/stages/normal_range.h"

/* Working out normal ranges costs more than it saves, unless groups average this many spans. */
#define MIN_SPANS_PER_BASELINE 32

typedef struct ScoreStage
{
	Mirror baselines; /* by group, up to last_baseline, which is empty and stands for all later groups */
	uint32_t last_baseline;
	uint32_t *positions; /* by group too: where the backend listed it, counting from 1 */
	Mirror normal_ranges;
} ScoreStage;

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
	ScoreStage *stage = state;
	const Group *groups = job->baseline.items;

	for (size_t i = 0; i < job->baseline.count; i++)
		stage->last_baseline = MAX(stage->last_baseline, groups[i].number + 1);

	size_t count = (size_t) stage->last_baseline + 1;

	stage->positions = memory_allocate_zeroed(count, sizeof(*stage->positions));
	if (!stage->positions || !mirror_reserve(job->executor, &stage->baselines, count * sizeof(Baseline)))
		return false;

	Baseline *baselines = memset(stage->baselines.host, 0, count * sizeof(Baseline));

	for (size_t i = 0; i < job->baseline.count; i++)
	{
		baselines[groups[i].number] = baseline_of(&groups[i].record, &job->request.scoring);
		stage->positions[groups[i].number] = (uint32_t) i + 1;
	}
	commands_upload(&job->commands, &stage->baselines, count * sizeof(Baseline));
	return true;
}

static bool
add_normal_ranges(Job *job, ScoreStage *stage)
{
	size_t baselines = (size_t) stage->last_baseline + 1;
	size_t size = 2 * baselines * sizeof(uint32_t);

	if ((job->needs & NEEDS_MARKS) || stage->normal_ranges.device ||
		job->spans_read < MAX(baselines * MIN_SPANS_PER_BASELINE, (size_t) 2 * TILE_SPANS))
		return true;
	if (!mirror_reserve(job->executor, &stage->normal_ranges, size))
		return false;
	normal_ranges_fill(stage->normal_ranges.host, stage->baselines.host, baselines, &job->request.scoring);
	commands_upload(&job->commands, &stage->normal_ranges, size);
	return true;
}

static uint32_t
score_batch_limit(const Job *job)
{
	return batch_limit(job, 1, 0);
}

static bool
score_record(Job *job, void *state, Batch *batch)
{
	ScoreStage *stage = state;
	Executor *executor = job->executor;
	Arena *marks_arena = job->needs & NEEDS_MARKS_ON_HOST ? executor->shared : executor->device;

	if (!buffer_reserve(executor->device, &batch->tile_ranks, batch->tile_count * sizeof(uint64_t)))
		return false;
	if ((job->needs & NEEDS_MARKS) &&
		!buffer_reserve(marks_arena, &batch->marks, batch->span_count * sizeof(uint32_t)))
		return false;
	if (!add_normal_ranges(job, stage))
		return false;
	batch_add_passes(
		job, batch, KERNEL_SCORE,
		(KernelArguments){
			.score = {.baselines = stage->baselines.device->address,
					  .summary = batch->summary.device->address,
					  .marks = batch->marks ? batch->marks->address : 0,
					  .tile_ranks = batch->tile_ranks->address,
					  .normal_ranges = stage->normal_ranges.device ? stage->normal_ranges.device->address : 0,
					  .weights = job->request.scoring.weights,
					  .last_baseline = stage->last_baseline,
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
	const ScoreStage *stage = job->stages[STAGE_SCORE];

	return stage->positions[MIN(group, stage->last_baseline)] - 1;
}

static void
score_close(void *state)
{
	ScoreStage *stage = state;

	mirror_free(&stage->baselines);
	mirror_free(&stage->normal_ranges);
	memory_free(stage->positions);
}

const StageType score_stage = {
	.needs = NEEDS_SPANS,
	.state_size = sizeof(ScoreStage),
	.open = score_open,
	.batch_limit = score_batch_limit,
	.record = score_record,
	.collect = score_collect,
	.close = score_close,
};
