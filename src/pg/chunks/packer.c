#include "pg/chunks/packer.h"

#include "pg/support/host.h"
#include "pg/types/chunk_type.h"

#include "core/packing/chunk_builder.h"

typedef struct Packer
{
	SpanSink sink;
	RecordSink *output;
	const PackedKeys *keys;
	ChunkBuilder *builder;
	AttributeList attributes;
	bool converts_text;
} Packer;

static void
flush(SpanSink *sink)
{
	Packer *packer = (Packer *) sink;
	size_t size;

	packed_keys_declare(packer->keys, packer->builder);

	uint8 *chunk = chunk_builder_finish(packer->builder, &size);

	if (!chunk)
		return;
	chunk_digest(chunk, size, chunk);
	packer->output->put(packer->output, chunk, size);
	pfree(chunk);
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
	ChunkSpan packed = {.service = stored(packer, span->service),
						.operation = stored(packer, span->operation),
						.start_time = span->start_time,
						.duration = span->duration,
						.weight = span->weight,
						.kind = span->kind,
						.is_error = span->is_error};

	for (int i = 0; i < IDS_PER_SPAN; i++)
		packed.ids[i] = stored(packer, span->ids[i]);
	attribute_list_read(&packer->attributes, span->attributes);
	packed.attributes = packer->attributes.items;
	packed.attribute_count = packer->attributes.count;
	chunk_builder_add(packer->builder, &packed);
	if (chunk_builder_room(packer->builder) == 0)
		flush(sink);
}

SpanSink *
packer_create(const PackedKeys *keys, RecordSink *output)
{
	Packer *packer = palloc(sizeof(*packer));

	*packer = (Packer){
		.sink = {add_span, flush},
		.output = output,
		.keys = keys,
		.builder =
			chunk_builder_create(backend_host(), (ChunkOptions){.attributes = packed_keys_choice(keys)}),
		.attributes = {.context = CurrentMemoryContext},
		.converts_text = !stored_text_is_native(),
	};
	return &packer->sink;
}

SpanSink *
packer_for_worker(const SinkSpec *spec, RecordSink *output)
{
	return packer_create(palloc0(sizeof(PackedKeys)), output);
}
