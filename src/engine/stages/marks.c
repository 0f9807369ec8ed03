/* The stage that sends the backend every span's mark, a block at a time, while it still has the block's ids.
 */
#include "engine/stages/stage.h"

static uint32_t
marks_batch_limit(const Job *job)
{
	(void) job;
	return BLOCK_SPANS;
}

static bool
marks_collect(Job *job, void *state, const Batch *batch)
{
	size_t size = batch->span_count * sizeof(uint32_t);
	void *marks = connection_result(job->connection, RESULT_MARKS, size);

	(void) state;
	return marks && memcpy(marks, batch->marks->host, size);
}

const StageType marks_stage = {
	.after = STAGE(SCORE),
	.needs = NEEDS_MARKS | NEEDS_MARKS_ON_HOST | NEEDS_NO_DELAY,
	.batch_limit = marks_batch_limit,
	.collect = marks_collect,
};
