#include "pg/client/uploader.h"

#include "pg/chunks/unpacker.h"
#include "pg/client/mask_sender.h"

typedef struct Uploader
{
	Connection *connection;
	const JobRequest *request;
	ChunkStore *store;
	Listener listener;
} Uploader;

static uint32
await_chunks_taken(const Uploader *uploader)
{
	Payload reply = connection_await(uploader->connection, uploader->listener);
	Progress progress;

	PAYLOAD_TAKE(&reply, &progress);
	return progress.chunks_taken;
}

static void
send_keys(const Uploader *uploader, const StoredChunk *chunk)
{
	uint8 *section = palloc(chunk->header.keys_size);

	chunk_store_copy(uploader->store, chunk, chunk_sections(&chunk->header).keys, chunk->header.keys_size,
					 section);

	const uint8 **keys = unpack_keys(&chunk->header, section);

	for (uint32 group = 0; group < chunk->header.group_count; group++)
		connection_send_item(uploader->connection, REQUEST_KEYS, NULL, 0, keys[group]);
}

static BlockRequest
fill_slot(const Uploader *uploader, const StoredChunk *chunk, size_t first_row)
{
	const ChunkHeader *header = &chunk->header;
	ChunkSections at = chunk_sections(header);
	bool needs_times = uploader->request->stages & STAGES_READING_TIMES;
	size_t count = Min(header->span_count - first_row, BLOCK_SPANS);
	BlockRequest block = {.time_base = header->time_base,
						  .span_count = (uint32) count,
						  .slot = (uint8) (first_row / BLOCK_SPANS % SLOT_COUNT),
						  .group_width = header->group_width,
						  .time_width = needs_times ? header->time_width : 0};
	uint8 *slot = connection_slot(uploader->connection, block.slot);

	chunk_store_copy(uploader->store, chunk, at.durations + first_row * sizeof(uint32),
					 count * sizeof(uint32), slot);
	chunk_store_copy(uploader->store, chunk, at.groups + first_row * block.group_width,
					 count * block.group_width, slot + SLOT_GROUPS_OFFSET);
	chunk_store_copy(uploader->store, chunk, at.times + first_row * block.time_width,
					 count * block.time_width, slot + SLOT_TIMES_OFFSET);
	return block;
}

/* Each block is fetched while the engine takes the one before. Returns how many named chunks it then has. */
static uint32
upload_chunk(const Uploader *uploader, const StoredChunk *chunk)
{
	send_keys(uploader, chunk);
	for (size_t row = 0; row < chunk->header.span_count; row += BLOCK_SPANS)
	{
		BlockRequest block = fill_slot(uploader, chunk, row);

		if (row > 0)
			await_chunks_taken(uploader);
		connection_send(uploader->connection, REQUEST_BLOCK, &block, sizeof(block));
	}
	return await_chunks_taken(uploader);
}

void
send_chunk_names(Connection *connection, const ChunkStore *store, size_t first)
{
	size_t count = Min(chunk_store_count(store) - first, MAX_CHUNKS_PER_REQUEST);
	ChunkName *names = palloc(count * sizeof(*names));

	for (size_t i = 0; i < count; i++)
		names[i] = chunk_store_at(store, first + i)->name;
	connection_send(connection, REQUEST_CHUNKS, names, count * sizeof(*names));
	pfree(names);
}

/* Awaits the reply to `count` names. Returns how many of their chunks had to be uploaded. */
static size_t
upload_missing(const Uploader *uploader, size_t first, size_t count)
{
	uint32 taken = await_chunks_taken(uploader);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace upload", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	size_t uploads = 0;

	for (; taken < count; uploads++)
	{
		uint32 now_taken = upload_chunk(uploader, chunk_store_at(uploader->store, first + taken));

		EXPECT_OF_ENGINE(now_taken > taken);
		taken = now_taken;
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return uploads;
}

void
upload_chunks(Connection *connection, const JobRequest *request, ChunkStore *store, Listener listener)
{
	Uploader uploader = {connection, request, store, listener};

	send_masks(connection, request->stages, store);
	for (size_t first = 0; first < chunk_store_count(store); first += MAX_CHUNKS_PER_REQUEST)
	{
		send_chunk_names(connection, store, first);
		upload_missing(&uploader, first, Min(chunk_store_count(store) - first, MAX_CHUNKS_PER_REQUEST));
	}
}

size_t
upload_named_chunks(Connection *connection, const JobRequest *request, ChunkStore *store, Listener listener)
{
	return upload_missing(&(Uploader){connection, request, store, listener}, 0, chunk_store_count(store));
}
