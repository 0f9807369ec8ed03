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

/*
 * Its times are those of the blocks that it draws on, which is all that stages need. It has services only if
 * that is certain whichever spans of those blocks count.
 */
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
		copy.has_services |= !blocks[i]->has_null_services;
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

static bool
may_have_services(const ChunkMask *mask, Block *const *blocks, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (blocks[i]->has_services && counted_in(mask, blocks[i]) > 0)
			return true;
	return false;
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
		return plan_add(job, copy, chunk, true) &&
			   (job->result.has_services || !may_have_services(mask, blocks, count) ||
				vector_append(&compaction->doubted, (void *) &copy, 1, sizeof(Block *)));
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

/* Where a block mixes spans with and without a service, only a copy's groups tell which of them count. */
static bool
look_for_services(Job *job, const Block *copy)
{
	size_t size = block_bytes(copy->count, false);
	Buffer *fetched = NULL;

	if (!buffer_reserve(job->executor->shared, &fetched, size))
		return false;
	commands_copy(&job->commands, fetched, copy->columns, size);

	bool is_done = job_run(job);
	const uint32_t *groups = (const uint32_t *) fetched->host + copy->count;

	for (uint32_t i = 0; is_done && i < copy->count && !job->result.has_services; i++)
		job->result.has_services = key_service(key_space_key(job->keys, groups[i] & GROUP_MASK)).data != NULL;
	buffer_free(&fetched);
	return is_done;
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

	bool is_done = job_run(job);

	for (size_t i = 0; is_done && i < compaction->doubted.count && !job->result.has_services; i++)
		is_done = look_for_services(job, ((Block **) compaction->doubted.items)[i]);
	compaction->doubted.count = 0;
	return is_done;
}

void
compaction_free(Compaction *compaction)
{
	vector_free(&compaction->tasks);
	vector_free(&compaction->doubted);
	mirror_free(&compaction->uploaded);
}
