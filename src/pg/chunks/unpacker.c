#include "pg/chunks/unpacker.h"

#include "pg/chunks/unpacked_attributes.h"
#include "pg/chunks/coded_column.h"
#include "pg/types/stored_type.h"

const uint8 **
unpack_keys(const ChunkHeader *header, const uint8 *section)
{
	const uint8 **keys = palloc(header->group_count * sizeof(*keys));
	size_t at = 0;

	for (uint32 group = 0; group < header->group_count; group++)
	{
		size_t size = key_check(section + at, header->keys_size - at);

		if (size == 0)
			reject_chunk("Its keys are malformed.");
		keys[group] = stored_key_to_server(section + at);
		at += size;
	}
	return keys;
}

/* A chunk that came from elsewhere may hold any bits, and a Span has only one zero and one NaN. */
static inline uint32
plain_duration(uint32 bits)
{
	if (bits == REAL_SIGN)
		return 0;
	return bits != DURATION_NULL && (bits & ~REAL_SIGN) > REAL_INFINITY ? DURATION_NULL - 1 : bits;
}

typedef struct Unpacker
{
	ColumnSet columns;
	SpanSink *sink;
	ToastSlices *slices;
	const Source *source;
} Unpacker;

static void
open_extras(ExtrasView *extras, const uint8 *bytes, const ChunkHeader *header)
{
	const char *fault = extras_view_open(extras, bytes, header);

	if (fault)
		reject_chunk(fault);
}

static inline void
unpack_details(const ExtrasView *extras, UnpackedAttributes *attributes, uint32 row, Span *span)
{
	span->kind = number_column_at(extras->flags, row) & SPAN_KIND_MASK;
	if (span->kind >= SPAN_KINDS)
		reject_chunk("One of its spans is malformed.");
	span->weight = number_column_at(extras->weights, row);
	span->attributes = attributes ? unpacked_attributes_at(attributes, row) : NULL;
}

static void
unpack_traces(const StoredChunk *chunk, const uint8 *bytes, ColumnSet columns, TraceTest wanted,
			  SpanSink *sink)
{
	const ChunkHeader *header = &chunk->header;
	ChunkSections at = chunk_sections(header);
	const uint8 **keys = unpack_keys(header, bytes + at.keys);
	const bool *counted = chunk_counted_spans(chunk, bytes);
	bool is_native = stored_text_is_native();
	ExtrasView extras;

	open_extras(&extras, bytes, header);

	UnpackedAttributes *attributes = columns & WITH(ATTRIBUTES) ? unpacked_attributes_open(&extras) : NULL;
	MemoryContext span_context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace span", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(span_context);

	for (uint32 i = 0; i < header->span_count; i++)
	{
		Span span = {.start_time = chunk_time(bytes + at.times, i, header->time_width, header->time_base)};
		uint32 group = chunk_group(bytes + at.groups, i, header->group_width);
		SpanIds ids;

		CHECK_FOR_INTERRUPTS();

		/* Only from version 2 on is the rest of a span's trace sure to be in its chunk. */
		bool is_in_window = chunk_name_covers(&chunk->name, span.start_time);

		span.is_uncounted = !is_in_window || (counted && !counted[i]);
		if (span.is_uncounted && (!(columns & WITH(COUNTED)) || (!is_in_window && header->version == 1)))
			continue;
		if ((group & ~GROUP_ERROR) >= header->group_count || !chunk_ids(bytes, header, &extras, i, &ids))
			reject_chunk("One of its spans is malformed.");
		for (int id = 0; id < IDS_PER_SPAN; id++)
			span.ids[id] = is_native ? ids.ids[id] : stored_text_to_server(ids.ids[id]);
		if (wanted.passes && !wanted.passes(wanted.context, span.ids[ID_TRACE]))
		{
			MemoryContextReset(span_context);
			continue;
		}
		span.service = key_service(keys[group & ~GROUP_ERROR]);
		span.operation = key_operation(keys[group & ~GROUP_ERROR]);
		span.duration = plain_duration(load_u32(bytes + at.durations + i * sizeof(uint32)));
		span.is_error = group & GROUP_ERROR;
		unpack_details(&extras, attributes, i, &span);
		sink->add(sink, &span);
		MemoryContextReset(span_context);
	}
	MemoryContextSwitchTo(caller);
}

void
unpack_spans(const StoredChunk *chunk, const uint8 *bytes, ColumnSet columns, SpanSink *sink)
{
	unpack_traces(chunk, bytes, columns, (TraceTest){0}, sink);
}

static void
unpack_chunk(void *context, Row *row)
{
	const Unpacker *unpacker = context;
	StoredChunk chunk;

	if (!stored_chunk_describe(row, unpacker->slices, &chunk))
		return;

	const uint8 *bytes = (const uint8 *) VARDATA(pg_detoast_datum(chunk.value));
	const Source *source = unpacker->source;

	if (source->watch_chunk)
	{
		ExtrasView extras;

		open_extras(&extras, bytes, &chunk.header);
		source->watch_chunk(source->watch_context, &extras);
	}
	unpack_traces(&chunk, bytes, unpacker->columns, source->wanted_traces, unpacker->sink);
}

void
unpack_source(const Source *source, ColumnSet columns, SpanSink *sink)
{
	Unpacker unpacker = {columns, sink, toast_slices_open(), source};

	source_scan(source, columns, unpack_chunk, &unpacker);
	toast_slices_close(unpacker.slices);
}
