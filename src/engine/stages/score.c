#include "engine/stages/score.h"

#include <float.h>

#include "engine/stages/normal_range.h"

/* Finding normal ranges pays from about this many spans a baseline. */
#define MIN_SPANS_PER_BASELINE 32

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

bool
score_open(Job *job, ScoreStage *stage)
{
	const Group *groups = job->baseline.items;

	for (size_t i = 0; i < job->baseline.count; i++)
		stage->last_baseline = MAX(stage->last_baseline, groups[i].number + 1);

	size_t count = (size_t) stage->last_baseline + 1;

	stage->baseline_places = memory_allocate_zeroed(count, sizeof(*stage->baseline_places));
	if (!stage->baseline_places ||
		!mirror_reserve(job->executor, &stage->baselines, count * sizeof(Baseline)) ||
		!mirror_reserve(job->executor, &stage->summary, sizeof(Summary)))
		return false;

	Baseline *baselines = memset(stage->baselines.host, 0, count * sizeof(Baseline));

	for (size_t i = 0; i < job->baseline.count; i++)
	{
		baselines[groups[i].number] = baseline_of(&groups[i].record, &job->request.scoring);
		stage->baseline_places[groups[i].number] = (uint32_t) i + 1;
	}
	commands_upload(&job->commands, &stage->baselines, count * sizeof(Baseline));
	return true;
}

static bool
add_normal_ranges(Job *job, ScoreStage *stage)
{
	size_t baselines = (size_t) stage->last_baseline + 1;
	size_t size = 2 * baselines * sizeof(uint32_t);

	if (job->request.kind != JOB_SCORE_SUMMARY || stage->normal_ranges.device ||
		job->spans_read < MAX(baselines * MIN_SPANS_PER_BASELINE, (size_t) 2 * TILE_SPANS))
		return true;
	if (!mirror_reserve(job->executor, &stage->normal_ranges, size))
		return false;
	normal_ranges_fill(stage->normal_ranges.host, stage->baselines.host, baselines, &job->request.scoring);
	commands_upload(&job->commands, &stage->normal_ranges, size);
	return true;
}

bool
score_record(Job *job, ScoreStage *stage, const Batch *batch)
{
	Executor *executor = job->executor;
	Arena *marks_arena = job->request.kind == JOB_SCORE ? executor->shared : executor->device;

	if (!buffer_reserve(executor->device, &stage->tile_ranks, batch->tile_count * sizeof(uint64_t)))
		return false;
	if (job->request.kind != JOB_SCORE_SUMMARY &&
		!buffer_reserve(marks_arena, &stage->marks, batch->span_count * sizeof(uint32_t)))
		return false;
	if (!add_normal_ranges(job, stage))
		return false;
	commands_zero(&job->commands, stage->summary.device, sizeof(Summary));
	batch_add_passes(
		job, batch, KERNEL_SCORE,
		(KernelArguments){
			.score = {.baselines = stage->baselines.device->address,
					  .summary = stage->summary.device->address,
					  .marks = stage->marks ? stage->marks->address : 0,
					  .tile_ranks = stage->tile_ranks->address,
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

bool
score_collect(Job *job, const ScoreStage *stage, const Batch *batch)
{
	size_t size = batch->span_count * sizeof(uint32_t);

	outcome_add(&job->result.spans, stage->summary.host, batch->span_count);
	if (job->request.kind != JOB_SCORE)
		return true;

	void *marks = connection_result(job->connection, RESULT_MARKS, size);

	return marks && memcpy(marks, stage->marks->host, size);
}

void
score_free(ScoreStage *stage)
{
	mirror_free(&stage->baselines);
	mirror_free(&stage->normal_ranges);
	mirror_free(&stage->summary);
	buffer_free(&stage->marks);
	buffer_free(&stage->tile_ranks);
	memory_free(stage->baseline_places);
}
