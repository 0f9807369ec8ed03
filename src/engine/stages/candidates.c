#include "engine/stages/candidates.h"

#include <stdlib.h>

#include "engine/stages/masks.h"
#include "engine/stages/score.h"

#define FIRST_CAPACITY 65536

static uint32_t
capacity_of(const Selector *selector)
{
	return (uint32_t) (selector->selections->size / sizeof(Selection));
}

static bool
add_passes(Job *job, Selector *selector, const Batch *batch, uint32_t capacity)
{
	if (!buffer_reserve(job->executor->shared, &selector->selections, capacity * sizeof(Selection)))
		return false;
	batch_add_passes(job, batch, KERNEL_SELECT,
					 (KernelArguments){.select = {.marks = batch->marks->address,
												  .tile_ranks = batch->tile_ranks->address,
												  .summary = batch->summary.device->address,
												  .selections = selector->selections->address,
												  .group_scores = selector->group_scores,
												  .cutoff = selector->cutoff,
												  .capacity = capacity_of(selector)}});
	return true;
}

bool
selector_record(Job *job, Selector *selector, const Batch *batch)
{
	return add_passes(job, selector, batch, MIN(batch->span_count, FIRST_CAPACITY));
}

/* For when the selected spans did not fit. The marks are still on the device, so nothing is scored again. */
static bool
select_again(Job *job, Selector *selector, const Batch *batch)
{
	Summary *summary = batch->summary.host;
	uint32_t count = summary->selected;

	summary->selected = 0;
	commands_upload(&job->commands, &batch->summary, sizeof(Summary));
	if (!add_passes(job, selector, batch, count))
		return false;
	commands_download(&job->commands, &batch->summary, sizeof(Summary));
	return job_run(job) &&
		   (summary->selected <= capacity_of(selector) ||
			FAIL(ERROR_DEVICE_FAILED, "the device selected different spans from the same marks"));
}

const Selection *
selector_collect(Job *job, Selector *selector, const Batch *batch, uint32_t *count)
{
	const Summary *summary = batch->summary.host;

	if (summary->selected > capacity_of(selector) && !select_again(job, selector, batch))
		return NULL;
	*count = summary->selected;
	return selector->selections->host;
}

Candidate
candidate_of(const Job *job, Selection selection)
{
	const JobBlock *entry = job->blocks.items;
	uint64_t index = rank_index(selection.rank);

	for (size_t count = job->blocks.count; count > 1; count -= count / 2)
		if (entry[count / 2].first_index <= index)
			entry += count / 2;
	return (Candidate){.rank = selection.rank,
					   .duration = selection.duration,
					   .group = selection.group,
					   .baseline = score_baseline_position(job, selection.group & GROUP_MASK),
					   .chunk = entry->chunk,
					   .row = entry->block->first_row + (uint32_t) (index - entry->first_index)};
}

static int
compare_by_index(const void *a, const void *b)
{
	uint64_t left = rank_index(((const Candidate *) a)->rank);
	uint64_t right = rank_index(((const Candidate *) b)->rank);

	return (left > right) - (left < right);
}

bool
candidates_write(Job *job, Vector *list, uint64_t least_rank)
{
	Candidate *candidates = list->items;
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		if (candidates[i].rank >= MAX(least_rank, 1))
			candidates[count++] = candidates[i];
	list->count = 0;
	if (count > 1)
		qsort(candidates, count, sizeof(Candidate), compare_by_index);
	if (!masks_find_rows(job, candidates, count))
		return false;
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
