#include "pg/chunks/packer.h"

#include "pg/types/chunk_type.h"
#include "pg/support/keys.h"
#include "pg/types/stored_type.h"

/*
 * Ids and keys end a chunk at this size. A million spans with OpenTelemetry's ids stay below it, and the few
 * copies that a chunk needs on its way into a table stay within a backend's allowance.
 */
#define MAX_TEXT_BYTES_PER_CHUNK ((size_t) 36 << 20)

typedef struct Packer
{
	SpanSink sink;
	RecordSink *output;
	bool converts_text;
	KeyQueue keys;
	uint32 count;
	uint32 *durations;
	uint32 *groups;
	int64 *times;
	uint32 *id_offsets;
	uint8 *ids;
} Packer;

static void
flush(SpanSink *sink)
{
	Packer *packer = (Packer *) sink;

	if (packer->count == 0)
		return;
	key_queue_settle(&packer->keys);

	ChunkContent content = {packer->count,           packer->keys.table.count,
							packer->keys.table.keys, packer->durations,
							packer->groups,          packer->times,
							packer->id_offsets,      packer->ids};
	ChunkHeader header = chunk_plan(&content);
	size_t size = chunk_sections(&header).end;
	uint8 *chunk = palloc(size);

	chunk_write(chunk, &header, &content);
	chunk_digest(chunk, size, chunk);
	packer->output->put(packer->output, chunk, size);
	pfree(chunk);
	packer->count = 0;
	key_table_clear(&packer->keys.table);
}

static inline Text
stored(const Packer *packer, Text text)
{
	return packer->converts_text ? stored_text_from_server(text) : text;
}

static void
add_span(SpanSink *sink, const Span *span)
{
	Packer *packer = (Packer *) sink;
	uint32 row = packer->count++;
	uint8 *end = packer->ids + packer->id_offsets[row];

	for (int i = 0; i < IDS_PER_SPAN; i++)
		end = id_encode(end, stored(packer, span->ids[i]));
	packer->id_offsets[row + 1] = (uint32) (end - packer->ids);
	packer->groups[row] = span->is_error ? GROUP_ERROR : 0;
	key_queue_add(&packer->keys, stored(packer, span->service), stored(packer, span->operation),
				  &packer->groups[row]);
	packer->durations[row] = span->duration;
	packer->times[row] = span->start_time;
	if (packer->count == MAX_CHUNK_SPANS ||
		packer->id_offsets[row + 1] + packer->keys.table.key_bytes >= MAX_TEXT_BYTES_PER_CHUNK)
		flush(sink);
}

/* Pages that are never touched cost nothing, so a small source does not pay for this room. */
SpanSink *
packer_create(RecordSink *output)
{
	Packer *packer = palloc(sizeof(*packer));

	*packer = (Packer){
		.sink = {add_span, flush},
		.output = output,
		.converts_text = !stored_text_is_native(),
		.durations = palloc(MAX_CHUNK_SPANS * sizeof(uint32)),
		.groups = palloc(MAX_CHUNK_SPANS * sizeof(uint32)),
		.times = palloc(MAX_CHUNK_SPANS * sizeof(int64)),
		.id_offsets = palloc((MAX_CHUNK_SPANS + 1) * sizeof(uint32)),
		.ids =
			palloc(MAX_TEXT_BYTES_PER_CHUNK + (size_t) IDS_PER_SPAN * (MAX_TEXT_BYTES + ID_OVERHEAD_BYTES)),
	};
	packer->id_offsets[0] = 0;
	key_queue_init(&packer->keys);
	return &packer->sink;
}

SpanSink *
packer_for_worker(const SinkSpec *spec, RecordSink *output)
{
	return packer_create(output);
}
