#include "engine/plan/compaction.h"

#include "engine/plan/plan.h"
#include "engine/stages/masks.h"

/* The part of the device's memory limit that copies may fill before the stages have seen them. */
#define COPIES_SHARE 32

static uint32_t
counted_in(const ChunkMask *mask, const Block *block)
{
	return mask->block_counts[block->first_row / BLOCK_SPANS];
}

/* Its times and services are those of the blocks that it draws on, which is all that stages need. */
static Block
describe_copy(const Job *job, const ChunkMask *mask, Block *const *blocks, uint32_t count)
{
	Block copy = {.has_times = job->needs & NEEDS_TIMES, .earliest = TIME_FUTURE, .latest = TIME_PAST};

	for (uint32_t i = 0; i < blocks[0]->first_row / BLOCK_SPANS; i++)
		copy.first_row += mask->block_counts[i];
	for (uint32_t i = 0; i < count; i++)
	{
		if (counted_in(mask, blocks[i]) == 0)
			continue;
		copy.count += counted_in(mask, blocks[i]);
		copy.has_services |= blocks[i]->has_services;
		copy.earliest = MIN(copy.earliest, MAX(blocks[i]->earliest, mask->earliest));
		copy.latest = MAX(copy.latest, MIN(blocks[i]->latest, mask->latest));
	}
	return copy;
}

static bool
add_tasks(Compaction *compaction, const ChunkMask *mask, Block *const *blocks, uint32_t count,
		  const Block *copy)
{
	uint64_t columns = copy->columns->address;

	for (uint64_t i = 0, place = 0; i < count; place += counted_in(mask, blocks[i++]))
	{
		CompactTask task = {.mask = mask->bits->address + blocks[i]->first_row / 8,
							.columns = blocks[i]->columns->address,
							.durations = columns + place * sizeof(uint32_t),
							.groups = columns + (copy->count + place) * sizeof(uint32_t),
							.times = copy->has_times ? columns + (copy->count + place) * sizeof(int64_t) : 0,
							.count = blocks[i]->count};

		if (counted_in(mask, blocks[i]) > 0 && !VECTOR_PUSH(&compaction->tasks, task))
			return false;
	}
	compaction->bytes += copy->columns->size;
	return true;
}

bool
compaction_add(Job *job, Compaction *compaction, Block *const *blocks, uint32_t count, uint32_t chunk)
{
	const ChunkMask *mask = job_chunk_mask(job, chunk);
	Block described = describe_copy(job, mask, blocks, count);

	if (described.count == 0)
		return true;

	Block *copy = memory_allocate(sizeof(*copy));

	if (!copy)
		return false;
	*copy = described;
	copy->columns = buffer_allocate(job->executor->device, block_bytes(copy->count, copy->has_times));
	if (copy->columns && add_tasks(compaction, mask, blocks, count, copy))
		return plan_add(job, copy, chunk, true);
	block_free(copy);
	return false;
}

bool
compaction_is_due(const Job *job, const Compaction *compaction)
{
	return compaction->bytes > 0 &&
		   (compaction->bytes >= budget_limit(job->executor->device->budget) / COPIES_SHARE ||
			compaction->tasks.count >= mask_tasks_per_run(job));
}

bool
compaction_run(Job *job, Compaction *compaction)
{
	size_t size = compaction->tasks.count * sizeof(CompactTask);

	if (size == 0)
		return true;
	if (!mirror_reserve(job->executor, &compaction->uploaded, size))
		return false;
	memcpy(compaction->uploaded.host, compaction->tasks.items, size);
	commands_upload(&job->commands, &compaction->uploaded, size);
	commands_pass(&job->commands, KERNEL_COMPACT,
				  &(KernelArguments){.compact = {compaction->uploaded.device->address}},
				  (uint32_t) compaction->tasks.count, false);
	compaction->tasks.count = 0;
	compaction->bytes = 0;
	return job_run(job);
}

void
compaction_free(Compaction *compaction)
{
	vector_free(&compaction->tasks);
	mirror_free(&compaction->uploaded);
}
