/* The stage that picks the span with the highest score. The batch's summary names it, so it needs no kernel.
 */
#include "engine/stages/candidates.h"
#include "engine/stages/stage.h"

typedef struct BestSpanStage
{
	Vector unsent; /* at most one Candidate */
} BestSpanStage;

static bool
best_span_collect(Job *job, void *state, const Batch *batch)
{
	BestSpanStage *stage = state;
	uint64_t rank = ((const Summary *) batch->summary.host)->best_rank;

	if (rank != job->result.spans.best_rank)
		return true;

	/* The backend wants only the span's ids, so its duration and group are not looked up. */
	Candidate best = candidate_of(job, (Selection){rank, 0, GROUP_MASK});

	stage->unsent.count = 0;
	return VECTOR_PUSH(&stage->unsent, best) &&
		   (job->request.is_packed || candidates_write(job, &stage->unsent, 0));
}

static bool
best_span_finish(Job *job, void *state)
{
	return candidates_write(job, &((BestSpanStage *) state)->unsent, 0);
}

static void
best_span_close(void *state)
{
	vector_free(&((BestSpanStage *) state)->unsent);
}

const StageType best_span_stage = {
	.after = STAGE(SCORE),
	.state_size = sizeof(BestSpanStage),
	.collect = best_span_collect,
	.finish = best_span_finish,
	.close = best_span_close,
};
