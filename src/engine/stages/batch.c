#include "engine/stages/batch.h"

/* A tile is a workgroup, and Vulkan guarantees 65,535 of those in one dispatch. */
#define MAX_BATCH_TILES 16384

Cursor
cursor_over(const Vector *blocks, size_t first)
{
	const JobBlock *items = blocks->items;

	return first < blocks->count ? (Cursor){items + first, items + blocks->count, 0} : (Cursor){0};
}

uint64_t
cursor_spans_left(Cursor cursor)
{
	uint64_t spans = 0;

	for (; !cursor_is_done(&cursor); cursor.entry++)
		spans += cursor.entry->block->count;
	return spans - cursor.position;
}

uint32_t
batch_limit(const Job *job, uint32_t cost, uint32_t scratch_bytes)
{
	size_t by_time = job->executor->batch_spans(job->executor) / cost;
	size_t limit = budget_limit(job->executor->device->budget);
	size_t by_memory = scratch_bytes == 0 ? SIZE_MAX : limit / 16 / scratch_bytes;

	return (uint32_t) MAX(MIN(by_time, by_memory), BLOCK_SPANS);
}

/* Writes the batch's next tile, and returns how many spans it has. */
static uint32_t
take_tile(const Batch *batch, Cursor *cursor, uint32_t max_spans)
{
	const Block *block = cursor->entry->block;
	uint64_t columns = block->columns->address;
	uint64_t position = cursor->position;
	uint32_t count = MIN(block->count - cursor->position, MIN(max_spans, TILE_SPANS));

	((Tile *) batch->tiles.host)[batch->tile_count] = (Tile){
		.durations = columns + position * sizeof(uint32_t),
		.groups = columns + (block->count + position) * sizeof(uint32_t),
		.times = block->has_times ? columns + (block->count + position) * sizeof(int64_t) : 0,
		.first_index = cursor->entry->first_index + position,
		.count = count,
		.first_mark = batch->span_count,
		.number = batch->tile_count,
	};
	cursor->position += count;
	if (cursor->position == block->count)
		*cursor = (Cursor){cursor->entry + 1, cursor->end, 0};
	return count;
}

bool
batch_next(Job *job, Batch *batch, Cursor *cursor, uint32_t max_spans)
{
	uint32_t pass_room = 0;

	/* A block has so many tiles, and the end of each pass may cut one in two. */
	size_t most_tiles =
		MIN((size_t) (cursor->end - cursor->entry) * (BLOCK_SPANS / TILE_SPANS) + MAX_BATCH_PASSES,
			MAX_BATCH_TILES);

	if (!mirror_reserve(job->executor, &batch->tiles, most_tiles * sizeof(Tile)))
		return false;
	batch->span_count = batch->tile_count = batch->pass_count = 0;
	while (!cursor_is_done(cursor) && batch->span_count < max_spans && batch->tile_count < most_tiles &&
		   (pass_room > 0 || batch->pass_count < MAX_BATCH_PASSES))
	{
		if (pass_room == 0)
		{
			batch->pass_starts[batch->pass_count++] = batch->tile_count;
			pass_room = job->request.max_rows_per_pass;
		}

		uint32_t count = take_tile(batch, cursor, MIN(pass_room, max_spans - batch->span_count));

		pass_room -= count;
		batch->span_count += count;
		batch->tile_count++;
	}
	batch->pass_starts[batch->pass_count] = batch->tile_count;
	commands_upload(&job->commands, &batch->tiles, batch->tile_count * sizeof(Tile));
	return true;
}

void
batch_add_passes(Job *job, const Batch *batch, Kernel kernel, KernelArguments arguments)
{
	for (uint32_t pass = 0; pass < batch->pass_count; pass++)
	{
		arguments.tiles = batch->tiles.device->address + batch->pass_starts[pass] * sizeof(Tile);
		commands_pass(&job->commands, kernel, &arguments,
					  batch->pass_starts[pass + 1] - batch->pass_starts[pass], pass > 0);
	}
	job->passes += batch->pass_count;
}

void
batch_free(Batch *batch)
{
	mirror_free(&batch->tiles);
	mirror_free(&batch->summary);
	buffer_free(&batch->marks);
	buffer_free(&batch->tile_ranks);
}
