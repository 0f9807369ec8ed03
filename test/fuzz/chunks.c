/*
 * The libFuzzer target for stored chunks. An input is tried as a chunk, and also read as a few spans and some
 * damage: the spans are packed, and the chunk is tried again after each blow.
 *
 * Besides the sanitizers' checks, it aborts if spans do not come back as they went in, or if a chunk that
 * passes the check has a span that cannot be read.
 */
#include "core/format/chunk.h"

#include "input.h"

#define MAX_TAKEN_SPANS 16

typedef struct Spans
{
	uint8_t key_bytes[MAX_TAKEN_SPANS][MAX_TAKEN_KEY_BYTES];
	const uint8_t *keys[MAX_TAKEN_SPANS];
	uint32_t durations[MAX_TAKEN_SPANS];
	uint32_t groups[MAX_TAKEN_SPANS];
	int64_t times[MAX_TAKEN_SPANS];
	Text ids[MAX_TAKEN_SPANS][IDS_PER_SPAN];
	uint32_t id_offsets[MAX_TAKEN_SPANS + 1];
	uint8_t encoded_ids[MAX_TAKEN_SPANS * IDS_PER_SPAN * (128 + ID_OVERHEAD_BYTES)];
} Spans;

/* It reads every byte, for the sanitizer to see. */
static bool
is_readable(Text text)
{
	static char copy[MAX_TEXT_BYTES];

	REQUIRE(text.length <= MAX_TEXT_BYTES);
	return !text.data || memcpy(copy, text.data, text.length);
}

static void
try_chunk(const uint8_t *bytes, size_t size)
{
	ChunkHeader header;
	SpanIds span;

	if (chunk_check(bytes, size, is_readable))
		return;
	memcpy(&header, bytes, sizeof(header));

	ChunkSections at = chunk_sections(&header);

	REQUIRE(at.end == size);
	for (uint32_t row = 0; row < header.span_count; row++)
	{
		int64_t time = chunk_time(bytes + at.times, row, header.time_width, header.time_base);

		REQUIRE(time == TIME_NULL || (time >= header.first_start && time <= header.last_start));
		REQUIRE((chunk_group(bytes + at.groups, row, header.group_width) & ~GROUP_ERROR) <
				header.group_count);
		REQUIRE(chunk_ids(bytes, &header, row, &span));
		for (int id = 0; id < IDS_PER_SPAN; id++)
			is_readable(span.ids[id]);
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

static ChunkContent
take_spans(Input *input, Spans *spans)
{
	uint32_t count = take_byte(input) % MAX_TAKEN_SPANS + 1;
	uint32_t groups = take_byte(input) % count + 1;

	REQUIRE(groups > 0);

	uint8_t *end = spans->encoded_ids;

	for (uint32_t group = 0; group < groups; group++)
	{
		take_key(input, spans->key_bytes[group]);
		spans->keys[group] = spans->key_bytes[group];
	}
	for (uint32_t row = 0; row < count; row++)
	{
		uint8_t group = take_byte(input);

		spans->groups[row] = group % groups | (group >= 128 ? GROUP_ERROR : 0);
		spans->durations[row] = (uint32_t) take_number(input);
		spans->times[row] = take_time(input);
		for (int id = 0; id < IDS_PER_SPAN; id++)
		{
			spans->ids[row][id] = take_text(input);
			end = id_encode(end, spans->ids[row][id]);
		}
		spans->id_offsets[row + 1] = (uint32_t) (end - spans->encoded_ids);
	}
	return (ChunkContent){count,         groups,       spans->keys,       spans->durations,
						  spans->groups, spans->times, spans->id_offsets, spans->encoded_ids};
}

static void
require_spans(const uint8_t *bytes, const ChunkHeader *header, const Spans *spans)
{
	ChunkSections at = chunk_sections(header);
	SpanIds span;

	REQUIRE(chunk_check(bytes, at.end, is_readable) == NULL);
	for (uint32_t row = 0; row < header->span_count; row++)
	{
		REQUIRE(load_u32(bytes + at.durations + row * sizeof(uint32_t)) == spans->durations[row]);
		REQUIRE(chunk_group(bytes + at.groups, row, header->group_width) == spans->groups[row]);
		REQUIRE(chunk_time(bytes + at.times, row, header->time_width, header->time_base) ==
				spans->times[row]);
		REQUIRE(chunk_ids(bytes, header, row, &span));
		for (int id = 0; id < IDS_PER_SPAN; id++)
			REQUIRE(text_compare(span.ids[id], spans->ids[row][id]) == 0);
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static Spans spans;
	Input input = {data, size};
	ChunkContent content = take_spans(&input, &spans);
	ChunkHeader header = chunk_plan(&content);
	size_t chunk_size = chunk_sections(&header).end;
	uint8_t *bytes = malloc(chunk_size);

	try_chunk(data, size);
	chunk_write(bytes, &header, &content);
	require_spans(bytes, &header, &spans);
	for (int blow = 0; blow < 16 && input.left > 0; blow++)
	{
		size_t offset = take_number(&input) % chunk_size;

		bytes[offset] = take_byte(&input);
		try_chunk(bytes, chunk_size);
	}
	free(bytes);
	return 0;
}
