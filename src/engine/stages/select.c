#include "engine/stages/select.h"

#include <stdlib.h>

/* A longer top is left to the backend's sort, which can spill. */
#define MAX_KEPT_TOP 262144

/* With a top longer than this, the tiles' cutoff rules out too little to allow large batches. */
#define MAX_SHORT_TOP 256

#define FIRST_CAPACITY 65536

static bool
is_by_group(const Job *job)
{
	return job->request.kind == JOB_ANALYZE;
}

static bool
keeps_top(const Job *job)
{
	return !is_by_group(job) && job->request.top <= MAX_KEPT_TOP;
}

uint32_t
select_batch_limit(const Job *job)
{
	/* At worst every span is selected, and then held as a Selection, a Candidate and output. */
	size_t by_host =
		MAX(budget_limit(&host_budget) / 8 / (sizeof(Selection) + 2 * sizeof(Candidate)), TILE_SPANS);
	uint32_t usual = batch_limit(job, 4, sizeof(uint32_t));

	if (is_by_group(job) || job->request.top <= MIN(MAX_SHORT_TOP, by_host / TILE_SPANS))
		return usual;
	return (uint32_t) MIN(usual, MIN(by_host, MAX_CHUNK_SPANS));
}

/* Groups keep arriving while a job reads, so their scores move to larger buffers. */
static bool
cover_groups(Job *job, SelectStage *stage)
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
	commands_copy(&job->commands, larger.device, stage->group_scores.device,
				  stage->group_count * sizeof(GroupScore));

	bool is_moved = stage->group_count == 0 || job_run(job);

	mirror_free(&stage->group_scores);
	stage->group_scores = larger;
	stage->group_count = count;
	return is_moved;
}

static uint64_t
kept_cutoff(const Job *job, const SelectStage *stage)
{
	if (!keeps_top(job) || stage->kept.count < job->request.top)
		return 0;
	return job->request.top == 0 ? UINT64_MAX : ((const Candidate *) stage->kept.items)->rank;
}

static uint32_t
capacity_of(const SelectStage *stage)
{
	return (uint32_t) (stage->selections->size / sizeof(Selection));
}

static void
add_select_passes(Job *job, const SelectStage *stage, const ScoreStage *score, const Batch *batch)
{
	batch_add_passes(
		job, batch, KERNEL_SELECT,
		(KernelArguments){
			.select = {.marks = score->marks->address,
					   .tile_ranks = score->tile_ranks->address,
					   .summary = score->summary.device->address,
					   .selections = stage->selections->address,
					   .group_scores = is_by_group(job) ? stage->group_scores.device->address : 0,
					   .cutoff = kept_cutoff(job, stage),
					   .capacity = capacity_of(stage)}});
}

bool
select_record(Job *job, SelectStage *stage, const ScoreStage *score, const Batch *batch)
{
	if (!buffer_reserve(job->executor->shared, &stage->selections,
						MIN(batch->span_count, FIRST_CAPACITY) * sizeof(Selection)))
		return false;
	if (is_by_group(job))
	{
		if (!cover_groups(job, stage))
			return false;
		batch_add_passes(
			job, batch, KERNEL_GROUP_SCORE,
			(KernelArguments){.group_score = {.marks = score->marks->address,
											  .group_scores = stage->group_scores.device->address}});
	}
	else if (job->request.top <= batch->tile_count)
	{
		KernelArguments arguments = {.cutoff = {score->tile_ranks->address, score->summary.device->address,
												batch->tile_count, (uint32_t) job->request.top}};

		commands_pass(&job->commands, KERNEL_CUTOFF, &arguments, 1, false);
	}
	add_select_passes(job, stage, score, batch);
	return true;
}

/* The marks are still there, so only the selection runs again. */
static bool
select_again(Job *job, SelectStage *stage, const ScoreStage *score, const Batch *batch)
{
	Summary *summary = score->summary.host;

	if (!buffer_reserve(job->executor->shared, &stage->selections, summary->selected * sizeof(Selection)))
		return false;
	summary->selected = 0;
	commands_upload(&job->commands, &score->summary, sizeof(Summary));
	add_select_passes(job, stage, score, batch);
	commands_download(&job->commands, &score->summary, sizeof(Summary));
	return job_run(job);
}

static Candidate
candidate_of(const Job *job, const ScoreStage *score, Selection selection)
{
	const JobBlock *entry = job->blocks.items;
	uint64_t index = rank_index(selection.rank);

	for (size_t count = job->blocks.count; count > 1; count -= count / 2)
		if (entry[count / 2].first_index <= index)
			entry += count / 2;
	return (Candidate){
		.rank = selection.rank,
		.duration = selection.duration,
		.group = selection.group,
		.baseline = score->baseline_places[MIN(selection.group & GROUP_MASK, score->last_baseline)] - 1,
		.chunk = entry->chunk,
		.row = block_row(entry->block, (uint32_t) (index - entry->first_index))};
}

static bool
keep_if_top(Vector *heap, size_t top, Candidate candidate)
{
	size_t at = heap->count;

	if (at < top && !VECTOR_PUSH(heap, candidate))
		return false;

	Candidate *items = heap->items;

	if (at < top)
		for (; at > 0 && items[(at - 1) / 2].rank > candidate.rank; at = (at - 1) / 2)
			items[at] = items[(at - 1) / 2];
	else
	{
		at = 0;
		for (size_t child = 1; child < top; child = 2 * at + 1)
		{
			child += child + 1 < top && items[child + 1].rank < items[child].rank;
			if (items[child].rank > candidate.rank)
				break;
			items[at] = items[child];
			at = child;
		}
	}
	items[at] = candidate;
	return true;
}

static bool
keep(const Job *job, SelectStage *stage, Candidate candidate)
{
	size_t group = candidate.group & GROUP_MASK;

	if (keeps_top(job) && !keep_if_top(&stage->kept, job->request.top, candidate))
		return false;
	if (!job->request.is_packed || (!keeps_top(job) && !is_by_group(job)))
		return VECTOR_PUSH(&stage->candidates, candidate);
	if (is_by_group(job))
	{
		if (!vector_cover(&stage->kept, group + 1, sizeof(Candidate)))
			return false;
		((Candidate *) stage->kept.items)[group] = candidate;
	}
	return true;
}

static int
compare_by_index(const void *a, const void *b)
{
	uint64_t left = rank_index(((const Candidate *) a)->rank);
	uint64_t right = rank_index(((const Candidate *) b)->rank);

	return (left > right) - (left < right);
}

/* Empties the list. */
static bool
write_candidates(Job *job, Vector *list, uint64_t least_rank)
{
	Candidate *candidates = list->items;
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		if (candidates[i].rank >= MAX(least_rank, 1))
			candidates[count++] = candidates[i];
	list->count = 0;
	if (count > 1)
		qsort(candidates, count, sizeof(Candidate), compare_by_index);
	for (size_t i = 0; i < count; i++)
	{
		void *room = connection_result(job->connection, RESULT_CANDIDATES, sizeof(Candidate));

		if (!room)
			return false;
		memcpy(room, &candidates[i], sizeof(Candidate));
		if (!job->request.is_parallel && !connection_drain(job->connection))
			return false;
	}
	return true;
}

bool
select_collect(Job *job, SelectStage *stage, const ScoreStage *score, const Batch *batch)
{
	const Summary *summary = score->summary.host;

	if (summary->selected > capacity_of(stage) && !select_again(job, stage, score, batch))
		return false;
	if (summary->selected > capacity_of(stage))
		return FAIL(ERROR_DEVICE_FAILED, "the device selected different spans from the same marks");
	for (uint32_t i = 0; i < summary->selected; i++)
	{
		Selection selection = ((const Selection *) stage->selections->host)[i];

		if (selection.rank > kept_cutoff(job, stage) &&
			!keep(job, stage, candidate_of(job, score, selection)))
			return false;
	}
	return write_candidates(job, &stage->candidates, kept_cutoff(job, stage));
}

bool
select_best(Job *job, SelectStage *stage, const ScoreStage *score)
{
	uint64_t rank = ((const Summary *) score->summary.host)->best_rank;

	if (rank != job->result.spans.best_rank)
		return true;

	/* Only its ids are wanted. */
	Candidate best = candidate_of(job, score, (Selection){rank, 0, GROUP_MASK});

	stage->kept.count = 0;
	return VECTOR_PUSH(&stage->kept, best) &&
		   (job->request.is_packed || write_candidates(job, &stage->kept, 0));
}

bool
select_write(Job *job, SelectStage *stage)
{
	if (stage->group_count > 0)
	{
		commands_download(&job->commands, &stage->group_scores, stage->group_count * sizeof(GroupScore));
		if (!job_run(job))
			return false;
		stage->final_scores = (Vector){.items = stage->group_scores.host, .count = stage->group_count};
	}
	return !job->request.is_packed || write_candidates(job, &stage->kept, 0);
}

const Vector *
select_group_scores(const SelectStage *stage)
{
	return &stage->final_scores;
}

void
select_free(SelectStage *stage)
{
	buffer_free(&stage->selections);
	mirror_free(&stage->group_scores);
	vector_free(&stage->candidates);
	vector_free(&stage->kept);
}
