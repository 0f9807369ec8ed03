#include "engine/stages/group_scores.h"

#include "engine/stages/candidates.h"

typedef struct GroupScoresStage
{
	Mirror scores; /* GroupScores by group, which stay on the device until the finish */
	size_t group_count;
	Selector selector;
	Vector unsent; /* Candidates: over rows, those of the latest batch; over chunks, the best by group */
} GroupScoresStage;

static uint32_t
group_scores_batch_limit(const Job *job)
{
	return batch_limit(job, 4, sizeof(uint32_t));
}

/* Groups keep arriving while a job reads, so their scores move to larger buffers. */
static bool
cover_groups(Job *job, GroupScoresStage *stage)
{
	size_t needed = key_space_count(job->keys);
	size_t count = needed + needed / 4;
	Mirror larger = {0};

	if (needed <= stage->group_count)
		return true;
	if (!mirror_reserve(job->executor, &larger, count * sizeof(GroupScore)))
	{
		mirror_free(&larger);
		return false;
	}
	commands_zero(&job->commands, larger.device, count * sizeof(GroupScore));
	commands_copy(&job->commands, larger.device, stage->scores.device,
				  stage->group_count * sizeof(GroupScore));

	bool is_moved = stage->group_count == 0 || job_run(job);

	mirror_free(&stage->scores);
	stage->scores = larger;
	stage->group_count = count;
	return is_moved;
}

/* One kernel finds each group's best rank so far, and a second lists the spans that have those ranks. */
static bool
group_scores_record(Job *job, void *state, Batch *batch)
{
	GroupScoresStage *stage = state;

	if (!cover_groups(job, stage))
		return false;
	batch_add_passes(job, batch, KERNEL_GROUP_SCORE,
					 (KernelArguments){.group_score = {.marks = batch->marks->address,
													   .group_scores = stage->scores.device->address}});
	stage->selector.group_scores = stage->scores.device->address;
	return selector_record(job, &stage->selector, batch);
}

static bool
keep(const Job *job, GroupScoresStage *stage, Candidate candidate)
{
	size_t group = candidate.group & GROUP_MASK;

	if (!job->request.is_packed)
		return VECTOR_PUSH(&stage->unsent, candidate);
	if (!vector_cover(&stage->unsent, group + 1, sizeof(Candidate)))
		return false;
	((Candidate *) stage->unsent.items)[group] = candidate;
	return true;
}

static bool
group_scores_collect(Job *job, void *state, const Batch *batch)
{
	GroupScoresStage *stage = state;
	uint32_t count;
	const Selection *selections = selector_collect(job, &stage->selector, batch, &count);

	if (!selections)
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!keep(job, stage, candidate_of(job, selections[i])))
			return false;
	return job->request.is_packed || candidates_write(job, &stage->unsent, 0);
}

static bool
group_scores_finish(Job *job, void *state)
{
	GroupScoresStage *stage = state;

	if (stage->group_count == 0)
		return true;
	commands_download(&job->commands, &stage->scores, stage->group_count * sizeof(GroupScore));
	return job_run(job) && candidates_write(job, &stage->unsent, 0);
}

GroupScore
group_score_of(const Job *job, uint32_t group)
{
	const GroupScoresStage *stage = job->stages[STAGE_GROUP_SCORES];

	return stage && group < stage->group_count ? ((const GroupScore *) stage->scores.host)[group]
											   : (GroupScore){0};
}

static void
group_scores_close(void *state)
{
	GroupScoresStage *stage = state;

	mirror_free(&stage->scores);
	buffer_free(&stage->selector.selections);
	vector_free(&stage->unsent);
}

const StageType group_scores_stage = {
	.after = STAGE(SCORE),
	.needs = NEEDS_MARKS,
	.state_size = sizeof(GroupScoresStage),
	.batch_limit = group_scores_batch_limit,
	.record = group_scores_record,
	.collect = group_scores_collect,
	.finish = group_scores_finish,
	.close = group_scores_close,
};
