/* The stage that picks the spans at or above the threshold: all of them, or the request's top few. */
#include "engine/stages/candidates.h"
#include "engine/stages/stage.h"

/* A longer top is left to the backend's sort, which can spill. */
#define MAX_KEPT_TOP 262144

/* The cutoff kernel rules out all but `top` tiles. Beyond this, too many are left to allow large batches. */
#define MAX_SHORT_TOP 256

typedef struct AnomaliesStage
{
	Selector selector;
	Vector unsent; /* the Candidates of the latest batch */
	Vector top;    /* the best Candidates so far, as a heap with the least first */
} AnomaliesStage;

static bool
keeps_top(const Job *job)
{
	return job->request.top <= MAX_KEPT_TOP;
}

static uint32_t
anomalies_batch_limit(const Job *job)
{
	/* At worst every span is selected, and then held as a Selection, a Candidate and output. */
	size_t by_host =
		MAX(budget_limit(&host_budget) / 8 / (sizeof(Selection) + 2 * sizeof(Candidate)), TILE_SPANS);
	uint32_t usual = batch_limit(job, 4, sizeof(uint32_t));

	if (job->request.top <= MIN(MAX_SHORT_TOP, by_host / TILE_SPANS))
		return usual;
	return (uint32_t) MIN(usual, MIN(by_host, MAX_CHUNK_SPANS));
}

/* The rank that a span must beat to enter the top. */
static uint64_t
top_cutoff(const Job *job, const AnomaliesStage *stage)
{
	if (!keeps_top(job) || stage->top.count < job->request.top)
		return 0;
	return job->request.top == 0 ? UINT64_MAX : ((const Candidate *) stage->top.items)->rank;
}

static bool
anomalies_record(Job *job, void *state, Batch *batch)
{
	AnomaliesStage *stage = state;

	if (job->request.top <= batch->tile_count)
	{
		KernelArguments arguments = {.cutoff = {batch->tile_ranks->address, batch->summary.device->address,
												batch->tile_count, (uint32_t) job->request.top}};

		commands_pass(&job->commands, KERNEL_CUTOFF, &arguments, 1, false);
	}
	stage->selector.cutoff = top_cutoff(job, stage);
	return selector_record(job, &stage->selector, batch);
}

/* Adds to the heap, in place of its least if it is full. */
static bool
add_to_top(Vector *heap, size_t top, Candidate candidate)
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
keep(const Job *job, AnomaliesStage *stage, Candidate candidate)
{
	if (keeps_top(job) && !add_to_top(&stage->top, job->request.top, candidate))
		return false;
	return (job->request.is_packed && keeps_top(job)) || VECTOR_PUSH(&stage->unsent, candidate);
}

static bool
anomalies_collect(Job *job, void *state, const Batch *batch)
{
	AnomaliesStage *stage = state;
	uint32_t count;
	const Selection *selections = selector_collect(job, &stage->selector, batch, &count);

	if (!selections)
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (selections[i].rank > top_cutoff(job, stage) &&
			!keep(job, stage, candidate_of(job, selections[i])))
			return false;
	return candidates_write(job, &stage->unsent, top_cutoff(job, stage));
}

static bool
anomalies_finish(Job *job, void *state)
{
	AnomaliesStage *stage = state;

	return !job->request.is_packed || candidates_write(job, &stage->top, 0);
}

static void
anomalies_close(void *state)
{
	AnomaliesStage *stage = state;

	buffer_free(&stage->selector.selections);
	vector_free(&stage->unsent);
	vector_free(&stage->top);
}

const StageType anomalies_stage = {
	.after = STAGE(SCORE),
	.needs = NEEDS_MARKS,
	.state_size = sizeof(AnomaliesStage),
	.batch_limit = anomalies_batch_limit,
	.record = anomalies_record,
	.collect = anomalies_collect,
	.finish = anomalies_finish,
	.close = anomalies_close,
};
