#include "engine/stages/histogram.h"

static size_t
bin_bytes(const Job *job)
{
	return (job->bounds.count + 1) * sizeof(uint64_t);
}

bool
histogram_open(Job *job, HistogramStage *stage)
{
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

void
histogram_record(Job *job, const HistogramStage *stage, const ScoreStage *score, const Batch *batch)
{
	batch_add_passes(job, batch, KERNEL_HISTOGRAM,
					 (KernelArguments){.histogram = {.marks = score->marks->address,
													 .bounds = stage->bounds.device->address,
													 .bins = stage->bins.device->address,
													 .bound_count = (uint32_t) job->bounds.count}});
}

bool
histogram_write(Job *job, const HistogramStage *stage)
{
	commands_download(&job->commands, &stage->bins, bin_bytes(job));

	void *bins = job_run(job) ? connection_result(job->connection, RESULT_HISTOGRAM, bin_bytes(job)) : NULL;

	return bins && memcpy(bins, stage->bins.host, bin_bytes(job));
}

void
histogram_free(HistogramStage *stage)
{
	mirror_free(&stage->bounds);
	mirror_free(&stage->bins);
}
