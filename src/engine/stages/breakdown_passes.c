#include "engine/stages/breakdown_passes.h"

/* A task is a workgroup, and Vulkan guarantees 65,535 of those in one dispatch. */
#define MAX_PASS_TASKS 16384

#define MAX_TABLE_BYTES (32 * MEBIBYTE)
#define TABLE_SHARE 32

size_t
passes_table_words(const Passes *passes)
{
	size_t limit =
		MIN(budget_limit(passes->index->job->executor->device->budget), budget_limit(&host_budget));

	return MIN(limit / TABLE_SHARE, MAX_TABLE_BYTES) / sizeof(uint64_t);
}

void
passes_plan(Passes *passes, const IndexedGroup *group, Standing first, Standing end, uint64_t table,
			Yardstick yardstick)
{
	for (uint32_t i = group->first_task[first]; i < group->first_task[end]; i++)
	{
		BreakdownTask task = passes->index->tasks[i];

		task.table = table;
		task.yardstick = yardstick;
		if (!VECTOR_PUSH(&passes->planned, task))
			scratch_fail();
	}
}

/* Returns the end of a batch's tasks. Each column costs a span about half of what scoring it does. */
static size_t
end_batch(const Passes *passes, size_t first)
{
	const Job *job = passes->index->job;
	const BreakdownTask *tasks = passes->planned.items;
	uint32_t cost = 1 + (passes->arguments.key_count + passes->arguments.test_count) / 8;
	size_t limit = MIN(job->executor->batch_spans(job->executor) / cost, job->request.max_rows_per_pass);
	size_t end = first + 1;

	for (size_t spans = tasks[first].span_count;
		 end < passes->planned.count && end - first < MAX_PASS_TASKS &&
		 spans + tasks[end].span_count <= limit;
		 end++)
		spans += tasks[end].span_count;
	return end;
}

const uint64_t *
passes_run(Passes *passes, size_t table_words)
{
	Job *job = passes->index->job;
	size_t table_bytes = MAX(table_words, 1) * sizeof(uint64_t);
	size_t count = passes->planned.count;
	KernelArguments arguments = {.breakdown = passes->arguments};
	void *tasks = mirror_to_fill(job, &passes->tasks, count * sizeof(BreakdownTask));

	if (!mirror_reserve(job->executor, &passes->tables, table_bytes))
		scratch_fail();
	if (count > 0)
		memcpy(tasks, passes->planned.items, count * sizeof(BreakdownTask));
	commands_zero(&job->commands, passes->tables.device, table_bytes);
	arguments.breakdown.parts = passes->index->parts.device->address;
	arguments.breakdown.tables = passes->tables.device->address;
	for (size_t first = 0, end; first < count; first = end)
	{
		end = end_batch(passes, first);
		arguments.breakdown.tasks = passes->tasks.device->address + first * sizeof(BreakdownTask);
		commands_pass(&job->commands, KERNEL_BREAKDOWN, &arguments, (uint32_t) (end - first), false);
		job->passes++;
		if (end < count && !job_run(job))
			scratch_fail();
	}
	commands_download(&job->commands, &passes->tables, table_bytes);
	if (!job_run(job))
		scratch_fail();
	passes->planned.count = 0;
	return passes->tables.host;
}

void
passes_free(Passes *passes)
{
	mirror_free(&passes->columns);
	mirror_free(&passes->exclusions);
	mirror_free(&passes->tasks);
	mirror_free(&passes->tables);
	vector_free(&passes->planned);
}
