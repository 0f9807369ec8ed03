#include "engine/store/block.h"

static inline __attribute__((always_inline)) bool
translate(Block *block, const Upload *upload, uint32_t *durations, unsigned group_width)
{
	const uint8_t *slot = upload->slot;
	Extremes *dictionary = upload->dictionary->items;
	size_t dictionary_size = upload->dictionary->count;
	size_t count = block->count;
	uint32_t *groups = durations + count;
	uint32_t seen = 0;
	uint32_t seen_in_all = UINT32_MAX;

	for (size_t row = 0; row < count; row++)
	{
		uint32_t duration = load_u32(slot + row * sizeof(uint32_t));
		uint32_t word = chunk_group(slot + SLOT_GROUPS_OFFSET, row, group_width);

		/* The backend can still write there, so the compiler must not read a checked value again. */
		__asm__ volatile("" : "+r"(word), "+r"(duration));
		if ((word & ~GROUP_ERROR) >= dictionary_size)
			return FAIL(ERROR_PROTOCOL, "a span's group is not in the dictionary");

		Extremes *entry = &dictionary[word & ~GROUP_ERROR];

		if (duration >= REAL_INFINITY)
			duration = duration == REAL_SIGN ? 0 : REAL_INFINITY;
		if (duration != REAL_INFINITY)
		{
			entry->min = MIN(entry->min, duration);
			entry->max = MAX(entry->max, duration);
		}
		seen |= entry->group;
		seen_in_all &= entry->group;
		durations[row] = duration;
		groups[row] = (entry->group & GROUP_MASK) | (word & GROUP_ERROR);
	}
	block->has_services = seen & GROUP_HAS_SERVICE;
	block->has_null_services = !(seen_in_all & GROUP_HAS_SERVICE);
	return true;
}

static bool
translate_spans(Block *block, const Upload *upload, uint32_t *durations)
{
	/* Each width gets a loop of its own. */
	if (upload->request.group_width == sizeof(uint16_t))
		return translate(block, upload, durations, sizeof(uint16_t));
	return translate(block, upload, durations, sizeof(uint32_t));
}

static bool
translate_times(Block *block, const Upload *upload, int64_t *times)
{
	for (uint32_t i = 0; i < block->count; i++)
	{
		int64_t time = chunk_time(upload->slot + SLOT_TIMES_OFFSET, i, upload->request.time_width,
								  upload->request.time_base);

		times[i] = time;
		if (time <= TIME_NULL || time == TIME_FUTURE)
			continue;
		if (time < TIME_EARLIEST || time >= TIME_END)
			return FAIL(ERROR_PROTOCOL, "a span's start time is out of range");
		block->earliest = MIN(block->earliest, time);
		block->latest = MAX(block->latest, time);
	}
	return true;
}

static bool
fill(Block *block, Commands *commands, const Upload *upload, Mirror *columns)
{
	size_t size = block_bytes(block->count, block->has_times);

	if (upload->is_read_once && buffer_reserve(commands->executor->shared, &columns->device, size))
		columns->host = columns->device->host;
	else if (upload->is_read_once || !mirror_reserve(commands->executor, columns, size))
		return false;
	if (!translate_spans(block, upload, columns->host))
		return false;
	if (block->has_times && !translate_times(block, upload, (int64_t *) columns->host + block->count))
		return false;
	commands_upload(commands, columns, size);
	return commands_run(commands);
}

Block *
block_upload(Commands *commands, const Upload *upload)
{
	Block *block = memory_allocate(sizeof(*block));
	Mirror columns = {0};

	if (!block)
		return NULL;
	*block = (Block){.count = upload->request.span_count,
					 .has_times = upload->keeps_times,
					 .earliest = TIME_FUTURE,
					 .latest = TIME_PAST,
					 .first_row = upload->first_row};

	bool is_done = fill(block, commands, upload, &columns);

	block->columns = columns.device;
	buffer_free(&columns.staging);
	if (is_done)
		return block;
	block_free(block);
	return NULL;
}

void
block_free(Block *block)
{
	buffer_free(&block->columns);
	memory_free(block);
}
