#include "engine/stages/histogram.h"

static size_t
bin_bytes(const Job *job)
{
	return (job->bounds.count + 1) * sizeof(uint64_t);
}

bool
histogram_open(Job *job, HistogramNode *node)
{
	size_t size = job->bounds.count * sizeof(uint32_t);

	if (!mirror_reserve(job->executor, &node->bounds, size) ||
		!mirror_reserve(job->executor, &node->bins, bin_bytes(job)))
		return false;
	if (size > 0)
		memcpy(node->bounds.host, job->bounds.items, size);
	commands_upload(&job->commands, &node->bounds, size);
	commands_zero(&job->commands, node->bins.device, bin_bytes(job));
	return true;
}

void
histogram_record(Job *job, const HistogramNode *node, const ScoreNode *score, const Batch *batch)
{
	batch_add_passes(job, batch, KERNEL_HISTOGRAM,
					 (KernelArguments){.histogram = {.marks = score->marks->address,
													 .bounds = node->bounds.device->address,
													 .bins = node->bins.device->address,
													 .bound_count = (uint32_t) job->bounds.count}});
}

bool
histogram_write(Job *job, const HistogramNode *node)
{
	commands_download(&job->commands, &node->bins, bin_bytes(job));

	void *bins = job_run(job) ? connection_result(job->connection, RESULT_HISTOGRAM, bin_bytes(job)) : NULL;

	return bins && memcpy(bins, node->bins.host, bin_bytes(job));
}

void
histogram_free(HistogramNode *node)
{
	mirror_free(&node->bounds);
	mirror_free(&node->bins);
}
