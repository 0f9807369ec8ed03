#include "pg/client/mask_sender.h"

#include "common/hashfn.h"

#include "pg/chunks/coded_column.h"
#include "pg/support/host.h"
#include "pg/types/stored_type.h"

#include "core/protocol/masks.h"

#define PART_BYTES SLOT_BYTES(false)

typedef struct MaskSender
{
	Connection *connection;
	ChunkStore *store;
	bool goes_by_group;
} MaskSender;

static void
append(StringInfo to, const void *bytes, size_t size)
{
	appendBinaryStringInfo(to, bytes, (int) size);
}

static uint8 *
extend(StringInfo to, size_t size)
{
	enlargeStringInfo(to, (int) size);
	to->len += (int) size;
	return (uint8 *) to->data + to->len - size;
}

static void
append_list(StringInfo to, const Text *texts, uint32 count)
{
	uint32 end = 0;

	append(to, &end, sizeof(end));
	for (uint32 i = 0; i < count; i++)
	{
		end += texts[i].length;
		append(to, &end, sizeof(end));
	}
	for (uint32 i = 0; i < count; i++)
		append(to, texts[i].data, texts[i].length);
}

static void
append_condition(StringInfo to, const Condition *condition)
{
	MaskCondition head = {.column = hash_bytes_extended((const uint8 *) condition->name,
														(int) strlen(condition->name), condition->inherits),
						  .value_count = list_length(condition->values),
						  .matches_null = condition->matches_null,
						  .excludes = condition->excludes};
	Text *values = palloc(head.value_count * sizeof(*values));
	StringInfo list = makeStringInfo();

	for (uint32 i = 0; i < head.value_count; i++)
	{
		const char *value = list_nth(condition->values, (int) i);

		values[i] = stored_text_from_server((Text){value, (uint32) strlen(value)});
	}
	append_list(list, values, head.value_count);
	head.values_size = list->len;
	append(to, &head, sizeof(head));
	append(to, list->data, list->len);
}

static void
append_codes(StringInfo to, ChunkStore *store, const StoredChunk *chunk, const Condition *condition,
			 const uint32 *places)
{
	CodedColumn column = coded_column_read(store, chunk, condition);
	uint32 width = column.value_count <= UINT8_MAX ? 1 : column.value_count <= UINT16_MAX ? 2 : 4;

	append(to, &(ColumnHeader){width, column.value_count}, sizeof(ColumnHeader));

	uint8 *numbers = extend(to, (size_t) chunk->header.span_count * width);

	for (size_t row = 0; row < chunk->header.span_count; row++)
		store_uint(numbers + (places ? places[row] : row) * width, column.codes[row], width);
	append_list(to, column.values, column.value_count);
}

static void
append_times(StringInfo to, ChunkStore *store, const StoredChunk *chunk, const uint32 *places)
{
	const ChunkHeader *header = &chunk->header;
	size_t size = (size_t) header->span_count * header->time_width;
	uint8 *stored = palloc(size);

	chunk_store_copy(store, chunk, chunk_sections(header).times, size, stored);
	append(to, &(ColumnHeader){sizeof(int64), 0}, sizeof(ColumnHeader));

	uint8 *numbers = extend(to, header->span_count * sizeof(int64));

	for (size_t row = 0; row < header->span_count; row++)
	{
		int64 time = time_order(chunk_time(stored, row, header->time_width, header->time_base));

		memcpy(numbers + (places ? places[row] : row) * sizeof(time), &time, sizeof(time));
	}
	append_list(to, NULL, 0);
}

/* Returns how many of the columns last asked for the engine then has. */
static uint32
ask(Connection *connection, MessageType type, const void *request, size_t size)
{
	Progress progress;

	connection_send(connection, type, request, size);

	Payload reply = connection_await(connection, (Listener){0});

	PAYLOAD_TAKE(&reply, &progress);
	return progress.chunks_taken;
}

/* The place is that of a condition, or the one after them for the times. */
static uint32
upload_column(const MaskSender *sender, const StoredChunk *chunk, const List *conditions, int place)
{
	Connection *connection = sender->connection;
	const uint32 *places = sender->goes_by_group ? places_by_group(chunk_read_groups(sender->store, chunk),
																   chunk->header.span_count,
																   chunk->header.group_count, backend_host())
												 : NULL;
	StringInfo column = makeStringInfo();
	uint32 taken = 0;

	if (place < list_length(conditions))
		append_codes(column, sender->store, chunk, list_nth(conditions, place), places);
	else
		append_times(column, sender->store, chunk, places);
	for (size_t at = 0; at < (size_t) column->len; at += PART_BYTES)
	{
		TracesPart part = {.total_size = column->len, .size = (uint32) Min(column->len - at, PART_BYTES)};

		memcpy(connection_slot(connection, part.slot), column->data + at, part.size);
		taken = ask(connection, REQUEST_COLUMN, &part, sizeof(part));
	}
	return taken;
}

static void
make_masks(const MaskSender *sender, Jsonb *filter, const MaskedChunk *chunks, uint32 count)
{
	List *conditions = filter ? filter_read(filter) : NIL;
	uint32 per_chunk = list_length(conditions) + 1;
	StringInfo request = makeStringInfo();
	ListCell *cell;

	append(request, &(MasksRequest){count, per_chunk - 1}, sizeof(MasksRequest));
	append(request, chunks, count * sizeof(*chunks));

	int conditions_at = request->len;

	foreach (cell, conditions)
		append_condition(request, lfirst(cell));
	if ((size_t) (request->len - conditions_at) > MAX_FILTER_BYTES)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the values of a filter on packed spans can take at most %zu bytes", MAX_FILTER_BYTES));

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace column", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	for (uint32 taken = ask(sender->connection, REQUEST_MASKS, request->data, request->len);
		 taken < count * per_chunk;)
	{
		uint32 now_taken =
			upload_column(sender, chunk_store_at(sender->store, chunks[taken / per_chunk].number), conditions,
						  (int) (taken % per_chunk));

		EXPECT_OF_ENGINE(now_taken > taken);
		taken = now_taken;
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

void
send_masks(Connection *connection, StageSet stages, ChunkStore *store)
{
	MaskSender sender = {connection, store, masks_go_by_group(stages)};
	size_t total = chunk_store_count(store);
	MaskedChunk *chunks = palloc(Min(total, MAX_MASKS_PER_REQUEST) * sizeof(*chunks));

	for (size_t next = 0; next < total;)
	{
		Jsonb *filter = chunk_store_at(store, next)->filter;
		uint32 count = 0;

		for (; next < total && count < MAX_MASKS_PER_REQUEST && chunk_store_at(store, next)->filter == filter;
			 next++)
			if (filter || chunk_store_at(store, next)->name.earliest != TIME_NULL)
				chunks[count++] = (MaskedChunk){chunk_store_at(store, next)->name, next};
		if (count > 0)
			make_masks(&sender, filter, chunks, count);
	}
	pfree(chunks);
}
