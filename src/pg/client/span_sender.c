#include "pg/client/span_sender.h"

#include "pg/client/selected_span.h"
#include "pg/support/keys.h"

/* A block is sent before it is full if its ids reach this size, so that long ids cannot exhaust memory. */
#define MAX_BLOCK_ID_BYTES (8 * 1024 * 1024)

/*
 * The durations and groups lie in shared memory. The ids and times stay in the backend until the engine has
 * said which spans it selects.
 */
typedef struct Block
{
	uint32 count;
	uint32 *durations;
	uint32 *groups;
	uint64 *times; /* as distances from TIME_NULL, which is how the engine reads them */
	uint32 *id_offsets;
	StringInfoData ids; /* each span's trace id and span id, laid out like a key */
} Block;

typedef struct SpanSender
{
	SpanSink sink;
	Connection *connection;
	StageSet stages;
	RecordSink *output;
	MarkVisitor marks;
	KeyQueue keys;
	uint32 keys_sent;
	Block blocks[SLOT_COUNT];
	Block *filling;
	Block *sent;
	uint32 marks_seen;
} SpanSender;

static Span
span_at(const SpanSender *sender, uint32 row)
{
	const Block *block = sender->sent;

	EXPECT_OF_ENGINE(row < block->count && (sender->stages & STAGES_RETURNING_SPANS));

	const uint8 *ids = (const uint8 *) block->ids.data + block->id_offsets[row];

	return (Span){.ids = {key_service(ids), key_operation(ids)},
				  .start_time = (int64) (block->times[row] + (uint64) TIME_NULL),
				  .duration = block->durations[row],
				  .is_error = block->groups[row] & GROUP_ERROR};
}

static void
on_result(void *context, MessageType type, Payload *payload)
{
	SpanSender *sender = context;

	if (type == RESULT_MARKS && sender->marks.visit)
	{
		Span span = span_at(sender, sender->marks_seen);
		uint32 group = sender->sent->groups[sender->marks_seen++] & GROUP_MASK;

		sender->marks.visit(sender->marks.context, &span, group, sender->keys.table.keys[group],
							load_u32(payload_bytes(payload, sizeof(uint32))));
		return;
	}

	Candidate candidate;

	EXPECT_OF_ENGINE(type == RESULT_CANDIDATES && sender->output);
	PAYLOAD_TAKE(payload, &candidate);

	Span span = span_at(sender, candidate.row);

	selected_span_put(sender->output, &candidate, span.start_time, span.ids[ID_TRACE], span.ids[ID_SPAN]);
}

static void
await_block(SpanSender *sender)
{
	if (!sender->sent)
		return;
	sender->marks_seen = 0;
	connection_await(sender->connection, (Listener){on_result, sender});
	EXPECT_OF_ENGINE(!(sender->stages & STAGE(MARKS)) || sender->marks_seen == sender->sent->count);
	sender->sent->count = 0;
	sender->sent->ids.len = 0;
	sender->sent = NULL;
}

static void
send_block(SpanSender *sender)
{
	Block *block = sender->filling;
	BlockRequest request = {.time_base = TIME_NULL,
							.span_count = block->count,
							.slot = (uint8) (block - sender->blocks),
							.group_width = sizeof(*block->groups),
							.time_width = sender->stages & STAGES_READING_TIMES ? sizeof(*block->times) : 0};

	key_queue_settle(&sender->keys);
	await_block(sender);
	for (; sender->keys_sent < sender->keys.table.count; sender->keys_sent++)
		connection_send_item(sender->connection, REQUEST_KEYS, NULL, 0,
							 sender->keys.table.keys[sender->keys_sent]);
	connection_send(sender->connection, REQUEST_BLOCK, &request, sizeof(request));
	sender->sent = block;
	sender->filling = &sender->blocks[(request.slot + 1) % SLOT_COUNT];
}

static inline void
keep_ids(Block *block, const Span *span)
{
	StringInfo ids = &block->ids;
	int size = (int) (KEY_HEADER_BYTES + span->ids[ID_TRACE].length + span->ids[ID_SPAN].length);

	if (unlikely(ids->len + size >= ids->maxlen))
		enlargeStringInfo(ids, size);
	block->id_offsets[block->count] = (uint32) ids->len;
	ids->len += (int) key_write((uint8 *) ids->data + ids->len, span->ids[ID_TRACE], span->ids[ID_SPAN]);
}

static void
add_span(SpanSink *sink, const Span *span)
{
	SpanSender *sender = (SpanSender *) sink;
	Block *block = sender->filling;

	block->groups[block->count] = span->is_error ? GROUP_ERROR : 0;
	key_queue_add(&sender->keys, span->service, span->operation, &block->groups[block->count]);
	block->durations[block->count] = span->duration;
	if (block->times)
		block->times[block->count] = (uint64) span->start_time - (uint64) TIME_NULL;
	if (block->id_offsets)
		keep_ids(block, span);
	if (++block->count == BLOCK_SPANS || block->ids.len >= MAX_BLOCK_ID_BYTES)
		send_block(sender);
}

static void
finish(SpanSink *sink)
{
	SpanSender *sender = (SpanSender *) sink;

	if (sender->filling->count > 0)
		send_block(sender);
	await_block(sender);
}

SpanSink *
span_sender_create(Connection *connection, StageSet stages, RecordSink *output, MarkVisitor marks)
{
	SpanSender *sender = palloc(sizeof(*sender));

	*sender = (SpanSender){.sink = {add_span, finish},
						   .connection = connection,
						   .stages = stages,
						   .output = output,
						   .marks = marks};
	sender->filling = sender->blocks;
	key_queue_init(&sender->keys);
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
	{
		Block *block = &sender->blocks[slot];

		block->durations = (uint32 *) connection_slot(connection, slot);
		block->groups = (uint32 *) (connection_slot(connection, slot) + SLOT_GROUPS_OFFSET);
		if (stages & STAGES_READING_TIMES)
			block->times = (uint64 *) (connection_slot(connection, slot) + SLOT_TIMES_OFFSET);
		if (stages & STAGES_RETURNING_SPANS)
		{
			if (!(stages & STAGES_READING_TIMES))
				block->times = palloc(BLOCK_SPANS * sizeof(*block->times));
			block->id_offsets = palloc(BLOCK_SPANS * sizeof(*block->id_offsets));
			initStringInfo(&block->ids);
		}
	}
	return &sender->sink;
}

SpanSink *
span_sender_for_worker(const SinkSpec *spec, RecordSink *output)
{
	StageSet stages = (StageSet) spec->parameters[0];
	AttachRequest request = {.generation = spec->parameters[1], .leader = spec->leader};
	Payload reply;

	return span_sender_create(connection_open(REQUEST_ATTACH, &request, sizeof(request),
											  SLOT_BYTES(stages & STAGES_READING_TIMES), &reply),
							  stages, output, (MarkVisitor){0});
}
