/*
 * The libFuzzer target for stored chunks. An input is tried as a chunk, and also read as a few spans and some
 * damage: the spans are packed, and the chunk is tried again after each blow.
 *
 * Besides the sanitizers' checks, it aborts if spans do not come back as they went in, or if a chunk that
 * passes the check has a span that cannot be read.
 */
#include "core/format/chunk_check.h"
#include "core/format/extras_view.h"
#include "core/packing/chunk_builder.h"

#include "input.h"

#define MAX_TAKEN_SPANS 16
#define MAX_TAKEN_ATTRIBUTES 3

static void *
allocate(void *context, size_t size)
{
	void *memory = malloc(size);

	(void) context;
	REQUIRE(memory != NULL);
	return memory;
}

static void
never_cancel(void)
{
}

static const Host host = {{allocate, free, NULL}, qsort_r, never_cancel, 1};

/* It reads every byte, for the sanitizer to see. */
static bool
is_readable(Text text)
{
	static char copy[MAX_TEXT_BYTES];

	REQUIRE(text.length <= MAX_TEXT_BYTES);
	return !text.data || memcpy(copy, text.data, text.length);
}

/* Follows each number that the engine or a backend would. */
static void
use_extras(const ExtrasView *extras, uint32_t row, uint32_t span_count)
{
	uint32_t trace = number_column_at(extras->trace_numbers, row);
	uint32_t depth = 0;

	REQUIRE(trace <= extras->trace_ids.count);
	REQUIRE((number_column_at(extras->flags, row) & SPAN_KIND_MASK) < SPAN_KINDS);
	for (uint32_t at = row; at != NO_SPAN; at = chunk_parent(number_column_at(extras->parents, at), at))
		REQUIRE(at < span_count && depth++ < span_count &&
				number_column_at(extras->trace_numbers, at) == trace);
	for (uint32_t key = 0; key < extras->kept_keys.count; key++)
	{
		uint32_t code = number_column_at(extras->codes[key], row);

		REQUIRE(code <= extras->values[key].count);
		if (code > 0)
			is_readable(text_list_at(extras->values[key], code - 1));
	}
}

static void
try_chunk(const uint8_t *bytes, size_t size)
{
	ChunkHeader header;
	ExtrasView extras;
	SpanIds span;

	if (chunk_check(bytes, size, is_readable, &host))
		return;
	memcpy(&header, bytes, sizeof(header));

	ChunkSections at = chunk_sections(&header);

	REQUIRE(at.end == size);
	REQUIRE(extras_view_open(&extras, bytes, &header) == NULL);
	for (uint32_t row = 0; row < header.span_count; row++)
	{
		int64_t time = chunk_time(bytes + at.times, row, header.time_width, header.time_base);

		REQUIRE(time == TIME_NULL || (time >= header.first_start && time <= header.last_start));
		REQUIRE((chunk_group(bytes + at.groups, row, header.group_width) & ~GROUP_ERROR) <
				header.group_count);
		REQUIRE(chunk_ids(bytes, &header, &extras, row, &span));
		for (int id = 0; id < IDS_PER_SPAN; id++)
			is_readable(span.ids[id]);
		use_extras(&extras, row, header.span_count);
	}
}

static int64_t
take_time(Input *input)
{
	static const int64_t odd_ones[] = {TIME_NULL, TIME_PAST, TIME_FUTURE, TIME_EARLIEST, TIME_END - 1};
	int64_t time = (int64_t) take_number(input);

	if (time >= 0 && time < 5)
		return odd_ones[time];
	return time < TIME_EARLIEST || time >= TIME_END ? 0 : time;
}

/* One of a few texts, or a new one, so that spans often share a trace, a parent or an attribute. */
static Text
take_common_text(Input *input)
{
	static const char *const common[] = {"", "1", "2", "0a", "url.path"};
	size_t choice = take_byte(input) % 8;

	return choice < 5 ? (Text){common[choice], (uint32_t) strlen(common[choice])} : take_text(input);
}

static void
take_span(Input *input, ChunkSpan *span, Attribute *attributes)
{
	uint8_t shape = take_byte(input);

	*span = (ChunkSpan){.kind = shape % SPAN_KINDS, .is_error = shape >= 128, .attributes = attributes};
	span->service = take_common_text(input);
	span->operation = take_common_text(input);
	span->duration = (uint32_t) take_number(input);
	span->start_time = take_time(input);
	span->weight = shape & 64 ? (uint32_t) take_number(input) % REAL_INFINITY : 0;
	for (int id = 0; id < IDS_PER_SPAN; id++)
		span->ids[id] = take_common_text(input);
	for (int left = take_byte(input) % (MAX_TAKEN_ATTRIBUTES + 1); left > 0; left--)
	{
		attributes[span->attribute_count].key = take_common_text(input);
		attributes[span->attribute_count].value = take_common_text(input);
		span->attribute_count += attributes[span->attribute_count].key.data != NULL;
	}
}

static void
require_attributes(const ExtrasView *extras, uint32_t row, const ChunkSpan *given)
{
	for (uint32_t key = 0; key < extras->kept_keys.count; key++)
	{
		uint32_t code = number_column_at(extras->codes[key], row);
		Text value = {0};

		for (uint32_t i = 0; i < given->attribute_count; i++)
			if (given->attributes[i].value.data &&
				text_compare(given->attributes[i].key, text_list_at(extras->kept_keys, key)) == 0)
				value = given->attributes[i].value;
		REQUIRE(text_compare(code == 0 ? (Text){0} : text_list_at(extras->values[key], code - 1), value) ==
				0);
	}
	for (uint32_t i = 0; i < given->attribute_count; i++)
	{
		bool is_kept = false;

		for (uint32_t key = 0; key < extras->kept_keys.count; key++)
			is_kept |= text_compare(given->attributes[i].key, text_list_at(extras->kept_keys, key)) == 0;
		REQUIRE(is_kept || !given->attributes[i].value.data);
	}
}

static void
require_spans(const uint8_t *bytes, size_t size, const ChunkSpan *spans)
{
	ChunkHeader header;
	ExtrasView extras;
	SpanIds ids;

	REQUIRE(chunk_check(bytes, size, is_readable, &host) == NULL);
	memcpy(&header, bytes, sizeof(header));
	REQUIRE(extras_view_open(&extras, bytes, &header) == NULL);

	ChunkSections at = chunk_sections(&header);

	for (uint32_t row = 0; row < header.span_count; row++)
	{
		const ChunkSpan *span = &spans[row];
		uint32_t group = chunk_group(bytes + at.groups, row, header.group_width);
		const uint8_t *key = bytes + at.keys;

		for (uint32_t i = 0; i < (group & GROUP_MASK); i++)
			key += key_size(key);
		REQUIRE(text_compare(key_service(key), span->service) == 0);
		REQUIRE(text_compare(key_operation(key), span->operation) == 0);
		REQUIRE(((group & GROUP_ERROR) != 0) == span->is_error);
		REQUIRE(load_u32(bytes + at.durations + row * sizeof(uint32_t)) == span->duration);
		REQUIRE(chunk_time(bytes + at.times, row, header.time_width, header.time_base) == span->start_time);
		REQUIRE((number_column_at(extras.flags, row) & SPAN_KIND_MASK) == span->kind);
		REQUIRE(number_column_at(extras.weights, row) == span->weight);
		REQUIRE(chunk_ids(bytes, &header, &extras, row, &ids));
		for (int id = 0; id < IDS_PER_SPAN; id++)
			REQUIRE(text_compare(ids.ids[id], span->ids[id]) == 0);
		require_attributes(&extras, row, span);
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static ChunkBuilder *builder;
	Input input = {data, size};
	ChunkSpan spans[MAX_TAKEN_SPANS] = {0};
	Attribute attributes[MAX_TAKEN_SPANS][MAX_TAKEN_ATTRIBUTES];
	int count = take_byte(&input) % MAX_TAKEN_SPANS + 1;
	size_t chunk_size;

	try_chunk(data, size);
	if (!builder)
		builder = chunk_builder_create(&host, (ChunkOptions){.attributes.kept = KEEP_AUTOMATIC});
	for (int row = 0; row < count; row++)
	{
		take_span(&input, &spans[row], attributes[row]);
		chunk_builder_add(builder, &spans[row]);
	}

	uint8_t *bytes = chunk_builder_finish(builder, &chunk_size);

	require_spans(bytes, chunk_size, spans);
	for (int blow = 0; blow < 16 && input.left > 0; blow++)
	{
		size_t offset = take_number(&input) % chunk_size;

		bytes[offset] = take_byte(&input);
		try_chunk(bytes, chunk_size);
	}
	free(bytes);
	return 0;
}
