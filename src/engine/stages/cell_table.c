#include "engine/stages/cell_table.h"

/* A table has at least WORKGROUP_ITEMS slots, and takes at most 512 MB. */
#define MIN_SLOT_BITS 12
#define MAX_SLOT_BITS 24

uint32_t
cell_table_bits_for(const Job *job, uint64_t cells)
{
	size_t device_limit = budget_limit(job->executor->device->budget);
	size_t host_limit = budget_limit(&host_budget);
	size_t by_memory = MIN(device_limit, host_limit) / 16 / sizeof(Cell);

	/* Clearing or draining it is one pass, which must not take much longer than a batch. */
	size_t by_time = (size_t) job->executor->batch_spans(job->executor) * 2;
	uint32_t bits = MIN_SLOT_BITS;

	while (bits < MAX_SLOT_BITS && (UINT64_C(1) << bits) < 2 * cells &&
		   ((size_t) 2 << bits) <= MIN(by_memory, by_time))
		bits++;
	return bits;
}

bool
cell_table_clear(Job *job, CellTable *table, uint32_t slot_bits)
{
	Executor *executor = job->executor;

	table->slot_bits = slot_bits;
	table->group_count = key_space_count(job->keys);
	if (!buffer_reserve(executor->device, &table->slots, sizeof(Cell) << slot_bits) ||
		!mirror_reserve(executor, &table->runs, table->group_count * sizeof(CellRun)) ||
		!mirror_reserve(executor, &table->status, sizeof(CellStatus)))
		return false;
	commands_zero(&job->commands, table->slots, sizeof(Cell) << slot_bits);
	commands_zero(&job->commands, table->runs.device, table->group_count * sizeof(CellRun));
	commands_zero(&job->commands, table->status.device, sizeof(CellStatus));
	return true;
}

KernelArguments
cell_table_arguments(const CellTable *table)
{
	return (KernelArguments){.cells = {.table = table->slots->address,
									   .runs = table->runs.device->address,
									   .status = table->status.device->address,
									   .slot_bits = table->slot_bits,
									   .group_count = table->group_count}};
}

bool
cell_table_run(Job *job, CellTable *table, bool *is_full)
{
	commands_download(&job->commands, &table->status, sizeof(CellStatus));
	if (!job_run(job))
		return false;
	*is_full = ((const CellStatus *) table->status.host)->full;
	return true;
}

bool
cell_table_drain(Job *job, CellTable *table)
{
	KernelArguments arguments = cell_table_arguments(table);
	bool is_full;

	commands_pass(&job->commands, KERNEL_PLACE, &arguments, workgroups_for(table->group_count), false);
	if (!cell_table_run(job, table, &is_full))
		return false;

	size_t size = ((const CellStatus *) table->status.host)->cells * sizeof(Cell);

	if (!mirror_reserve(job->executor, &table->drained, size))
		return false;
	arguments.cells.drained = table->drained.device->address;
	commands_pass(&job->commands, KERNEL_DRAIN, &arguments, workgroups_for((size_t) 1 << table->slot_bits),
				  false);
	commands_download(&job->commands, &table->drained, size);
	commands_download(&job->commands, &table->runs, table->group_count * sizeof(CellRun));
	return job_run(job);
}

void
cell_table_free(CellTable *table)
{
	buffer_free(&table->slots);
	mirror_free(&table->status);
	mirror_free(&table->runs);
	mirror_free(&table->drained);
}
