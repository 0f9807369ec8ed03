#include "pg/client/feeder.h"

#include "pg/client/found.h"
#include "pg/support/keys.h"

/* Long ids end a block early. */
#define MAX_BLOCK_ID_BYTES (8 * 1024 * 1024)

/* Ids and times are held until the engine has said which spans are wanted. */
typedef struct Block
{
	uint32 count;
	uint32 *durations;
	uint32 *groups;
	uint64 *times; /* as distances from TIME_NULL, which is how the engine reads them */
	uint32 *id_offsets;
	StringInfoData ids; /* each span's two in the form of a key */
} Block;

typedef struct Feeder
{
	SpanSink sink;
	Link *link;
	JobKind kind;
	Outlet *outlet;
	MarkVisitor marks;
	KeyQueue keys;
	uint32 keys_sent;
	Block blocks[SLOT_COUNT];
	Block *filling;
	Block *sent;
	uint32 marks_seen;
} Feeder;

static bool
returns_spans(JobKind kind)
{
	return kind <= JOB_SCORE_SUMMARY || kind == JOB_ANALYZE;
}

static Span
span_at(const Feeder *feeder, uint32 row)
{
	const Block *block = feeder->sent;

	EXPECT_OF_ENGINE(row < block->count && returns_spans(feeder->kind));

	const uint8 *ids = (const uint8 *) block->ids.data + block->id_offsets[row];

	return (Span){.ids = {key_service(ids), key_operation(ids)},
				  .start_time = (int64) (block->times[row] + (uint64) TIME_NULL),
				  .duration = block->durations[row],
				  .is_error = block->groups[row] & GROUP_ERROR};
}

static void
on_result(void *context, MessageType type, Payload *payload)
{
	Feeder *feeder = context;

	if (type == RESULT_MARKS && feeder->marks.visit)
	{
		Span span = span_at(feeder, feeder->marks_seen);
		uint32 group = feeder->sent->groups[feeder->marks_seen++] & GROUP_MASK;

		feeder->marks.visit(feeder->marks.context, &span, group, feeder->keys.table.keys[group],
							load_u32(payload_bytes(payload, sizeof(uint32))));
		return;
	}

	Candidate candidate;

	EXPECT_OF_ENGINE(type == RESULT_CANDIDATES && feeder->outlet);
	PAYLOAD_TAKE(payload, &candidate);

	Span span = span_at(feeder, candidate.row);

	found_put(feeder->outlet, &candidate, span.start_time, span.ids[ID_TRACE], span.ids[ID_SPAN]);
}

static void
await_block(Feeder *feeder)
{
	if (!feeder->sent)
		return;
	feeder->marks_seen = 0;
	link_await(feeder->link, (Listener){on_result, feeder});
	EXPECT_OF_ENGINE(feeder->kind != JOB_SCORE || feeder->marks_seen == feeder->sent->count);
	feeder->sent->count = 0;
	feeder->sent->ids.len = 0;
	feeder->sent = NULL;
}

static void
send_block(Feeder *feeder)
{
	Block *block = feeder->filling;
	BlockRequest request = {.time_base = TIME_NULL,
							.span_count = block->count,
							.slot = (uint8) (block - feeder->blocks),
							.group_width = sizeof(*block->groups),
							.time_width = feeder->kind == JOB_TIMELINE ? sizeof(*block->times) : 0};

	key_queue_settle(&feeder->keys);
	await_block(feeder);
	for (; feeder->keys_sent < feeder->keys.table.count; feeder->keys_sent++)
		link_send_item(feeder->link, REQUEST_KEYS, NULL, 0, feeder->keys.table.keys[feeder->keys_sent]);
	link_send(feeder->link, REQUEST_BLOCK, &request, sizeof(request));
	feeder->sent = block;
	feeder->filling = &feeder->blocks[(request.slot + 1) % SLOT_COUNT];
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
	Feeder *feeder = (Feeder *) sink;
	Block *block = feeder->filling;

	block->groups[block->count] = span->is_error ? GROUP_ERROR : 0;
	key_queue_add(&feeder->keys, span->service, span->operation, &block->groups[block->count]);
	block->durations[block->count] = span->duration;
	if (block->times)
		block->times[block->count] = (uint64) span->start_time - (uint64) TIME_NULL;
	if (block->id_offsets)
		keep_ids(block, span);
	if (++block->count == BLOCK_SPANS || block->ids.len >= MAX_BLOCK_ID_BYTES)
		send_block(feeder);
}

static void
finish(SpanSink *sink)
{
	Feeder *feeder = (Feeder *) sink;

	if (feeder->filling->count > 0)
		send_block(feeder);
	await_block(feeder);
}

SpanSink *
feeder_create(Link *link, JobKind kind, Outlet *outlet, MarkVisitor marks)
{
	Feeder *feeder = palloc(sizeof(*feeder));

	*feeder =
		(Feeder){.sink = {add_span, finish}, .link = link, .kind = kind, .outlet = outlet, .marks = marks};
	feeder->filling = feeder->blocks;
	key_queue_init(&feeder->keys);
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
	{
		Block *block = &feeder->blocks[slot];

		block->durations = (uint32 *) link_slot(link, slot);
		block->groups = (uint32 *) (link_slot(link, slot) + SLOT_GROUPS_OFFSET);
		if (kind == JOB_TIMELINE)
			block->times = (uint64 *) (link_slot(link, slot) + SLOT_TIMES_OFFSET);
		if (returns_spans(kind))
		{
			block->times = palloc(BLOCK_SPANS * sizeof(*block->times));
			block->id_offsets = palloc(BLOCK_SPANS * sizeof(*block->id_offsets));
			initStringInfo(&block->ids);
		}
	}
	return &feeder->sink;
}

SpanSink *
feeder_attach(const SinkRecipe *recipe, Outlet *outlet)
{
	JobKind kind = (JobKind) recipe->parameters[0];
	AttachRequest request = {.generation = recipe->parameters[1], .leader = recipe->leader};
	Payload reply;

	return feeder_create(
		link_open(REQUEST_ATTACH, &request, sizeof(request), SLOT_BYTES(kind == JOB_TIMELINE), &reply), kind,
		outlet, (MarkVisitor){0});
}
