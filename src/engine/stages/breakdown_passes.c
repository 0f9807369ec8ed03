#include "engine/stages/breakdown_passes.h"

/* A task is a workgroup, and Vulkan guarantees 65,535 of those in one dispatch. */
#define MAX_PASS_TASKS 16384

/* Tasks may be tiny, and each has a cost of its own. */
#define MAX_BATCH_PASSES 8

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

/* Each column costs a span about half of what scoring it does. */
static size_t
batch_spans(const Passes *passes)
{
	const Executor *executor = passes->index->job->executor;

	return executor->batch_spans(executor) /
		   (1 + (passes->arguments.key_count + passes->arguments.test_count) / 8);
}

/* Returns the end of a pass's tasks, and takes their spans from the room that its batch has left. */
static size_t
end_pass(const Passes *passes, size_t first, size_t *room)
{
	const BreakdownTask *tasks = passes->planned.items;
	size_t limit = MIN(*room, passes->index->job->request.max_rows_per_pass);
	size_t spans = tasks[first].span_count;
	size_t end = first + 1;

	while (end < passes->planned.count && end - first < MAX_PASS_TASKS &&
		   spans + tasks[end].span_count <= limit)
		spans += tasks[end++].span_count;
	*room -= MIN(spans, *room);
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

	/* Passes only add to the tables, so those of one batch may overlap. */
	for (size_t first = 0, end, room = batch_spans(passes), in_batch = 0; first < count; first = end)
	{
		end = end_pass(passes, first, &room);
		arguments.breakdown.tasks = passes->tasks.device->address + first * sizeof(BreakdownTask);
		commands_pass(&job->commands, KERNEL_BREAKDOWN, &arguments, (uint32_t) (end - first), in_batch++ > 0);
		job->passes++;
		if (end == count || (room >= MAX_BREAKDOWN_TASK_SPANS && in_batch < MAX_BATCH_PASSES))
			continue;
		if (!job_run(job))
			scratch_fail();
		room = batch_spans(passes);
		in_batch = 0;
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
