#include "core/packing/chunk_builder.h"

#include "core/packing/chunk_links.h"

/* Leaves room for the trace that a caller has begun, unless it is a very large one. */
#define DEFAULT_TARGET_SPANS (MAX_CHUNK_SPANS - 8192)

/*
 * A million spans with OpenTelemetry's ids and a few attributes stay below the first, and so the copies that
 * a chunk needs on its way into a table stay within a backend's allowance. One more span can add 64 MB of
 * codes and 64 MB of values to the second, which is then still within MAX_CHUNK_BYTES.
 */
#define TARGET_BYTES ((size_t) 72 << 20)
#define FULL_BYTES ((size_t) 120 << 20)
#define FULL_TRANSIENT_BYTES ((size_t) 1 << 30)

/* Of a span's duration, group, start, place among the ids, parent, flags, weight and trace. */
#define USUAL_COLUMN_BYTES 20
#define MOST_COLUMN_BYTES 32

#define FIRST_CAPACITY 1024

/* What is held for the chunk that is being built. */
typedef struct Columns
{
	uint32_t count;
	uint32_t capacity;
	uint32_t *durations;
	uint32_t *groups;
	int64_t *times;
	uint32_t *id_offsets;
	uint32_t *traces; /* a number in trace_ids plus one, or 0 */
	uint32_t *weights;
	uint8_t *flags;
	ByteBuffer ids;     /* of each span and its parent, until the chunk is written */
	size_t trace_bytes; /* that the trace ids will add to those, at most */
	Dictionary keys;
	Dictionary trace_ids;
	uint8_t header_flags;
	bool has_weights;
} Columns;

struct ChunkBuilder
{
	const Host *host;
	ChunkOptions options;
	Columns columns;
	AttributeColumns *attributes;
	ByteBuffer key;
};

typedef struct SortedTrace
{
	uint64_t prefix; /* the id's first bytes, which decide nearly every comparison */
	uint32_t number;
} SortedTrace;

ChunkBuilder *
chunk_builder_create(const Host *host, ChunkOptions options)
{
	ChunkBuilder *builder = host_allocate(host, sizeof(*builder));

	if (options.target_spans == 0)
		options.target_spans = DEFAULT_TARGET_SPANS;
	*builder = (ChunkBuilder){
		.host = host, .options = options, .attributes = attribute_columns_create(host, options.attributes)};
	return builder;
}

static void *
grow_column(const Columns *columns, const Host *host, void *column, size_t width)
{
	return host_grow(host, column, columns->count * width, ((size_t) columns->capacity + 1) * width);
}

static void
grow_columns(Columns *columns, const Host *host)
{
	columns->capacity = columns->capacity == 0 ? FIRST_CAPACITY : 4 * columns->capacity;
	columns->durations = grow_column(columns, host, columns->durations, sizeof(*columns->durations));
	columns->groups = grow_column(columns, host, columns->groups, sizeof(*columns->groups));
	columns->times = grow_column(columns, host, columns->times, sizeof(*columns->times));
	columns->id_offsets = grow_column(columns, host, columns->id_offsets, sizeof(*columns->id_offsets));
	columns->traces = grow_column(columns, host, columns->traces, sizeof(*columns->traces));
	columns->weights = grow_column(columns, host, columns->weights, sizeof(*columns->weights));
	columns->flags = grow_column(columns, host, columns->flags, sizeof(*columns->flags));
}

static void
clear_columns(Columns *columns, const Host *host)
{
	host_release(host, columns->durations);
	host_release(host, columns->groups);
	host_release(host, columns->times);
	host_release(host, columns->id_offsets);
	host_release(host, columns->traces);
	host_release(host, columns->weights);
	host_release(host, columns->flags);
	byte_buffer_clear(&columns->ids, host);
	dictionary_clear(&columns->keys, host);
	dictionary_clear(&columns->trace_ids, host);
	*columns = (Columns){0};
}

static uint32_t
number_group(ChunkBuilder *builder, const ChunkSpan *span)
{
	uint8_t *key =
		byte_buffer_room(&builder->key, builder->host,
						 (size_t) KEY_HEADER_BYTES + span->service.length + span->operation.length);
	size_t size = key_write(key, span->service, span->operation);

	return dictionary_intern(&builder->columns.keys, builder->host,
							 (Text){(const char *) key, (uint32_t) size});
}

static uint32_t
number_trace(ChunkBuilder *builder, Text id)
{
	Columns *columns = &builder->columns;
	uint32_t last = columns->count > 0 ? columns->traces[columns->count - 1] : 0;

	if (!id.data)
		return 0;
	if (last != 0 && dictionary_has_at(&columns->trace_ids, last - 1, id))
		return last;
	return dictionary_intern(&columns->trace_ids, builder->host, id) + 1;
}

/* A transient chunk needs these ids only for linking, so they are not worth compressing. */
static void
append_ids(ChunkBuilder *builder, const Text *ids)
{
	Columns *columns = &builder->columns;
	uint8_t *start =
		byte_buffer_room(&columns->ids, builder->host,
						 (size_t) 2 * ID_OVERHEAD_BYTES + ids[ID_SPAN].length + ids[ID_PARENT].length);
	uint8_t *end;

	if (builder->options.is_transient)
		end = id_encode_verbatim(id_encode_verbatim(start, ids[ID_SPAN]), ids[ID_PARENT]);
	else
	{
		end = id_encode(id_encode(start, ids[ID_SPAN]), ids[ID_PARENT]);
		columns->trace_bytes += ids[ID_TRACE].length < MAX_LISTED_ID_BYTES
									? LISTED_TRACE_BYTES
									: ID_OVERHEAD_BYTES + ids[ID_TRACE].length;
	}
	columns->id_offsets[columns->count] = (uint32_t) columns->ids.size;
	columns->ids.size += (size_t) (end - start);
}

void
chunk_builder_add(ChunkBuilder *builder, const ChunkSpan *span)
{
	Columns *columns = &builder->columns;
	uint32_t row = columns->count;

	if (row == columns->capacity)
		grow_columns(columns, builder->host);
	columns->traces[row] = number_trace(builder, span->ids[ID_TRACE]);
	columns->groups[row] = number_group(builder, span) | (span->is_error ? GROUP_ERROR : 0);
	columns->durations[row] = span->duration;
	columns->times[row] = span->start_time;
	columns->weights[row] = span->weight;
	columns->flags[row] = (uint8_t) (span->kind | (span->is_uncounted ? SPAN_IS_UNCOUNTED : 0));
	columns->has_weights |= span->weight != 0;
	columns->header_flags |= chunk_id_flags(span->ids, span->start_time);
	append_ids(builder, span->ids);
	attribute_columns_add(builder->attributes, span->attributes, span->attribute_count, columns->traces[row]);
	columns->count++;
}

void
chunk_builder_leave_out(ChunkBuilder *builder, Text key, LeftOut when)
{
	attribute_columns_leave_out(builder->attributes, key, when);
}

uint32_t
chunk_builder_span_count(const ChunkBuilder *builder)
{
	return builder->columns.count;
}

static size_t
estimated_size(const ChunkBuilder *builder, size_t column_bytes)
{
	const Columns *columns = &builder->columns;

	return columns->count * column_bytes + columns->ids.size + columns->trace_bytes +
		   columns->keys.texts.size + columns->trace_ids.texts.size +
		   columns->trace_ids.count * sizeof(uint32_t) + attribute_columns_size(builder->attributes);
}

bool
chunk_builder_is_nearly_full(const ChunkBuilder *builder)
{
	return builder->columns.count >= builder->options.target_spans ||
		   estimated_size(builder, USUAL_COLUMN_BYTES) >= TARGET_BYTES;
}

uint32_t
chunk_builder_room(const ChunkBuilder *builder)
{
	bool is_transient = builder->options.is_transient;

	if (estimated_size(builder, MOST_COLUMN_BYTES) >= (is_transient ? FULL_TRANSIENT_BYTES : FULL_BYTES))
		return 0;
	return (is_transient ? MAX_TRACE_SPANS : MAX_CHUNK_SPANS) - builder->columns.count;
}

static int
compare_traces(const void *left, const void *right, void *ids)
{
	const SortedTrace *a = left;
	const SortedTrace *b = right;

	return text_compare(dictionary_at(ids, a->number), dictionary_at(ids, b->number));
}

/* A radix sort, which takes a fifth of the time of one that compares. */
static void
sort_by_prefix(SortedTrace *order, uint32_t count, const Host *host)
{
	SortedTrace *other = host_allocate(host, count * sizeof(*other));

	for (unsigned shift = 0; shift < 64; shift += 8)
	{
		uint32_t next[UINT8_MAX + 2] = {0};
		SortedTrace *sorted = other;

		host->check_for_cancel();
		for (uint32_t i = 0; i < count; i++)
			next[(uint8_t) (order[i].prefix >> shift) + 1]++;
		for (unsigned byte = 1; byte <= UINT8_MAX; byte++)
			next[byte] += next[byte - 1];
		for (uint32_t i = 0; i < count; i++)
			sorted[next[(uint8_t) (order[i].prefix >> shift)]++] = order[i];
		other = order;
		order = sorted;
	}
	host_release(host, other);
}

static SortedTrace *
traces_in_order(Dictionary *ids, const Host *host)
{
	SortedTrace *order = host_allocate(host, ids->count * sizeof(*order));

	for (uint32_t i = 0; i < ids->count; i++)
	{
		Text id = dictionary_at(ids, i);
		unsigned width = id.length < sizeof(uint64_t) ? id.length : sizeof(uint64_t);

		host_step(host, i);
		order[i] = (SortedTrace){__builtin_bswap64(load_uint((const uint8_t *) id.data, width)), i};
	}
	sort_by_prefix(order, ids->count, host);
	for (uint32_t first = 0, end = 1; first < ids->count; first = end++)
	{
		while (end < ids->count && order[end].prefix == order[first].prefix)
			end++;
		if (end - first > 1)
			host->sort(order + first, end - first, sizeof(*order), compare_traces, ids);
	}
	return order;
}

/* Leaves the trace ids sorted and encoded, as a list that can no longer be searched, and renumbers the spans.
 */
static void
sort_traces(Columns *columns, const Host *host)
{
	Dictionary *ids = &columns->trace_ids;
	SortedTrace *order = traces_in_order(ids, host);
	size_t numbers_size = ((size_t) ids->count + 1) * sizeof(uint32_t);
	uint32_t *renumbered = host_allocate(host, numbers_size);
	Dictionary sorted = {.offsets = host_allocate(host, numbers_size), .count = ids->count};

	byte_buffer_room(&sorted.texts, host, ids->texts.size + (size_t) ids->count * ID_OVERHEAD_BYTES);
	renumbered[0] = sorted.offsets[0] = 0;
	for (uint32_t i = 0; i < ids->count; i++)
	{
		const uint8_t *end =
			id_encode(sorted.texts.bytes + sorted.offsets[i], dictionary_at(ids, order[i].number));

		host_step(host, i);
		sorted.texts.size = sorted.offsets[i + 1] = (uint32_t) (end - sorted.texts.bytes);
		renumbered[order[i].number + 1] = i + 1;
	}
	for (uint32_t row = 0; row < columns->count; row++)
		columns->traces[row] = renumbered[columns->traces[row]];
	host_release(host, order);
	host_release(host, renumbered);
	dictionary_clear(ids, host);
	*ids = sorted;
}

static Text
encoded_span_id(const Columns *columns, uint32_t row)
{
	const uint8_t *start = columns->ids.bytes + columns->id_offsets[row];

	return (Text){(const char *) start,
				  (uint32_t) (id_skip(start, columns->ids.bytes + columns->ids.size) - start)};
}

/* Returns the end of what it wrote. The list's texts will lie at the given place. */
static inline uint8_t *
write_trace_id(uint8_t *to, const Columns *columns, uint32_t trace, size_t list_place)
{
	if (trace == 0)
		return id_encode(to, (Text){0});

	Text id = dictionary_at(&columns->trace_ids, trace - 1);

	if (id.length <= LISTED_TRACE_BYTES || id.length > MAX_LISTED_ID_BYTES)
	{
		text_copy(to, id);
		return to + id.length;
	}
	*to = ID_OF_LISTED_TRACE;
	store_u32(to + 1, (uint32_t) list_place + columns->trace_ids.offsets[trace - 1]);
	return to + LISTED_TRACE_BYTES;
}

/* Gives each span's ids their stored form: the trace id first, and one byte for a parent id that the link
 * implies. */
static void
complete_ids(Columns *columns, const uint32_t *parents, size_t list_place, const Host *host)
{
	size_t capacity = columns->ids.size + columns->trace_bytes;
	uint8_t *bytes = host_allocate(host, capacity);
	uint32_t *offsets = host_allocate(host, ((size_t) columns->count + 1) * sizeof(*offsets));
	uint8_t *to = bytes;

	for (uint32_t row = 0; row < columns->count; row++)
	{
		Text kept = {(const char *) columns->ids.bytes + columns->id_offsets[row],
					 columns->id_offsets[row + 1] - columns->id_offsets[row]};
		Text linked =
			parents[row] != 0 ? encoded_span_id(columns, chunk_parent(parents[row], row)) : (Text){0};
		uint32_t own = linked.data ? encoded_span_id(columns, row).length : 0;
		bool is_implied = linked.data && text_is_same((Text){kept.data + own, kept.length - own}, linked);

		host_step(host, row);
		offsets[row] = (uint32_t) (to - bytes);
		to = write_trace_id(to, columns, columns->traces[row], list_place);
		kept.length = is_implied ? own : kept.length;
		text_copy(to, kept);
		to += kept.length;
		if (is_implied)
			*to++ = ID_OF_LINKED_PARENT;
	}
	offsets[columns->count] = (uint32_t) (to - bytes);
	host_release(host, columns->id_offsets);
	byte_buffer_clear(&columns->ids, host);
	columns->id_offsets = offsets;
	columns->ids = (ByteBuffer){bytes, offsets[columns->count], capacity};
}

static ChunkContent
content_of(Columns *columns, const Host *host)
{
	const uint8_t **keys = host_allocate(host, columns->keys.count * sizeof(*keys));

	for (uint32_t group = 0; group < columns->keys.count; group++)
		keys[group] = (const uint8_t *) dictionary_at(&columns->keys, group).data;
	columns->id_offsets[columns->count] = (uint32_t) columns->ids.size;
	return (ChunkContent){columns->count,      columns->keys.count, keys,
						  columns->durations,  columns->groups,     columns->times,
						  columns->id_offsets, columns->ids.bytes};
}

static const ExtraSection *
plan_numbers(ExtrasWriter *writer, ExtraType type, const uint32_t *numbers, uint32_t count)
{
	uint32_t bits = 0;

	for (uint32_t row = 0; row < count; row++)
		bits |= numbers[row];
	return extras_add_column(writer, type, 0, count, uint_width(bits));
}

static void
write_numbers(uint8_t *chunk, const ExtraSection *section, const uint32_t *numbers, uint32_t count)
{
	for (size_t row = 0; row < count; row++)
		store_uint(chunk + section->offset + row * section->width, numbers[row], section->width);
}

static uint8_t *
write_chunk(ChunkBuilder *builder, ChunkContent *content, const uint32_t *parents, size_t *size)
{
	Columns *columns = &builder->columns;
	uint32_t count = columns->count;
	ExtrasWriter writer = {0};
	const ExtraSection *parents_at = plan_numbers(&writer, EXTRA_PARENTS, parents, count);
	const ExtraSection *flags_at = extras_add_column(&writer, EXTRA_FLAGS, 0, count, 1);
	const ExtraSection *weights_at =
		columns->has_weights ? extras_add_column(&writer, EXTRA_WEIGHTS, 0, count, sizeof(uint32_t)) : NULL;
	const ExtraSection *traces_at = plan_numbers(&writer, EXTRA_TRACE_NUMBERS, columns->traces, count);
	const ExtraSection *trace_ids_at = extras_add_list(&writer, EXTRA_TRACE_IDS, 0, &columns->trace_ids);

	attribute_columns_plan(builder->attributes, &writer);
	if (!builder->options.is_transient)
		complete_ids(columns, parents, extras_texts_place(&writer, trace_ids_at), builder->host);
	content->id_offsets = columns->id_offsets;
	content->ids = builder->options.is_transient ? NULL : columns->ids.bytes;

	ChunkHeader header = chunk_plan(content);

	header.flags |= columns->header_flags;
	header.extras_size = (uint32_t) extras_size(&writer);
	*size = chunk_sections(&header).end;

	uint8_t *chunk = host_allocate(builder->host, *size);

	chunk_write(chunk, &header, content);
	builder->host->check_for_cancel();
	extras_write(&writer, chunk, chunk_sections(&header).extras);
	write_numbers(chunk, parents_at, parents, count);
	write_numbers(chunk, traces_at, columns->traces, count);
	memcpy(chunk + flags_at->offset, columns->flags, flags_at->size);
	if (weights_at)
		memcpy(chunk + weights_at->offset, columns->weights, weights_at->size);
	attribute_columns_finish(builder->attributes, chunk);
	return chunk;
}

uint8_t *
chunk_builder_finish(ChunkBuilder *builder, size_t *size)
{
	Columns *columns = &builder->columns;
	const Host *host = builder->host;

	if (columns->count == 0)
		return NULL;

	ChunkContent content = content_of(columns, host);
	uint32_t *parents = host_allocate(host, columns->count * sizeof(*parents));

	if (builder->options.has_no_links)
		memset(parents, 0, columns->count * sizeof(*parents));
	else
		chunk_link(&content,
				   &(ChunkLinks){columns->traces, columns->trace_ids.count, columns->flags, parents}, host);
	sort_traces(columns, host);

	uint8_t *chunk = write_chunk(builder, &content, parents, size);

	host_release(host, parents);
	host_release(host, (const void *) content.keys);
	clear_columns(columns, host);
	return chunk;
}
