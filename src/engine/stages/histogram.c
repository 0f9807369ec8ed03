/* The stage that counts valid scores by bin. The counts stay on the device until the job finishes. */
#include "engine/stages/stage.h"

typedef struct HistogramStage
{
	Mirror bounds;
	Mirror bins;
} HistogramStage;

static size_t
bin_bytes(const Job *job)
{
	return (job->bounds.count + 1) * sizeof(uint64_t);
}

static bool
histogram_open(Job *job, void *state)
{
	HistogramStage *stage = state;
	size_t size = job->bounds.count * sizeof(uint32_t);

	if (!mirror_reserve(job->executor, &stage->bounds, size) ||
		!mirror_reserve(job->executor, &stage->bins, bin_bytes(job)))
		return false;
	if (size > 0)
		memcpy(stage->bounds.host, job->bounds.items, size);
	commands_upload(&job->commands, &stage->bounds, size);
	commands_zero(&job->commands, stage->bins.device, bin_bytes(job));
	return true;
}

static uint32_t
histogram_batch_limit(const Job *job)
{
	return batch_limit(job, 4, sizeof(uint32_t));
}

static bool
histogram_record(Job *job, void *state, Batch *batch)
{
	const HistogramStage *stage = state;

	batch_add_passes(job, batch, KERNEL_HISTOGRAM,
					 (KernelArguments){.histogram = {.marks = batch->marks->address,
													 .bounds = stage->bounds.device->address,
													 .bins = stage->bins.device->address,
													 .bound_count = (uint32_t) job->bounds.count}});
	return true;
}

static bool
histogram_finish(Job *job, void *state)
{
	const HistogramStage *stage = state;

	commands_download(&job->commands, &stage->bins, bin_bytes(job));

	void *bins = job_run(job) ? connection_result(job->connection, RESULT_HISTOGRAM, bin_bytes(job)) : NULL;

	return bins && memcpy(bins, stage->bins.host, bin_bytes(job));
}

static void
histogram_close(void *state)
{
	HistogramStage *stage = state;

	mirror_free(&stage->bounds);
	mirror_free(&stage->bins);
}

const StageType histogram_stage = {
	.after = STAGE(SCORE),
	.needs = NEEDS_MARKS,
	.state_size = sizeof(HistogramStage),
	.open = histogram_open,
	.batch_limit = histogram_batch_limit,
	.record = histogram_record,
	.finish = histogram_finish,
	.close = histogram_close,
};
