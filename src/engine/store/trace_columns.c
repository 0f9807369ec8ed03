#include "engine/store/trace_columns.h"

#include "core/analysis/traits.h"
#include "engine/support/numbering.h"

typedef struct Decoder
{
	const uint8_t *bytes;
	size_t size;
	const Host *host;
	ChunkHeader header;
	ChunkSections at;
	const uint8_t *directory;
} Decoder;

static void
require(bool holds, const char *what)
{
	if (holds)
		return;
	failure_record(ERROR_PROTOCOL, "the %s of some uploaded traces are malformed", what);
	scratch_fail();
}

static void
open_directory(Decoder *decoder)
{
	const ChunkHeader *header = &decoder->header;

	require(decoder->size >= sizeof(*header), "header");
	memcpy(&decoder->header, decoder->bytes, sizeof(*header));
	require(header->span_count > 0 && header->span_count <= MAX_TRACE_SPANS &&
				header->group_count <= header->span_count &&
				(header->group_width == sizeof(uint16_t) || header->group_width == sizeof(uint32_t)) &&
				header->time_width <= sizeof(int64_t),
			"header");
	decoder->at = chunk_sections(header);
	require(decoder->size >= decoder->at.id_offsets + DIRECTORY_BYTES(0), "sections");
	decoder->directory = decoder->bytes + decoder->at.id_offsets;
	require(load_u32(decoder->directory) <= MAX_EXTRA_SECTIONS &&
				decoder->size >= decoder->at.id_offsets + DIRECTORY_BYTES(load_u32(decoder->directory)),
			"sections");
}

static bool
find_section(const Decoder *decoder, ExtraType type, uint32_t key, ExtraSection *section)
{
	if (!directory_find(decoder->directory, type, key, section))
		return false;
	require((size_t) section->offset + section->size <= decoder->size, "sections");
	return true;
}

/* NULL if there is no such section. Every value is at most "most". */
static uint32_t *
decode_column(const Decoder *decoder, ExtraType type, uint32_t key, uint32_t most)
{
	size_t count = decoder->header.span_count;
	ExtraSection section;
	uint32_t greatest = 0;

	if (!find_section(decoder, type, key, &section))
		return NULL;
	require(section.width <= sizeof(uint32_t) && section.size == count * section.width, "columns");

	const uint8_t *stored = decoder->bytes + section.offset;
	uint32_t *values = host_allocate(decoder->host, count * sizeof(*values));

	for (size_t row = 0; row < count; row++)
	{
		values[row] = (uint32_t) load_uint(stored + row * section.width, section.width);
		greatest = MAX(greatest, values[row]);
	}
	require(greatest <= most, "columns");
	return values;
}

static TextList
decode_list(const Decoder *decoder, ExtraType type, uint32_t key, size_t *size)
{
	ExtraSection section;

	*size = 0;
	if (!find_section(decoder, type, key, &section))
		return (TextList){0};

	TextList list = {decoder->bytes + section.offset, section.count};

	require(text_list_is_valid(list, section.size), "lists");
	*size = section.size;
	return list;
}

/* A label's fields end at a zero byte, so text must have none. */
static bool
is_text(Text text)
{
	return !text.data || !memchr(text.data, 0, text.length);
}

static const uint8_t *const *
decode_keys(const Decoder *decoder)
{
	const uint8_t **keys = host_allocate(decoder->host, decoder->header.group_count * sizeof(*keys));
	size_t at = decoder->at.keys;

	for (uint32_t group = 0; group < decoder->header.group_count; group++)
	{
		size_t size = key_check(decoder->bytes + at, decoder->at.durations - at);

		keys[group] = decoder->bytes + at;
		require(size > 0 && is_text(key_service(keys[group])) && is_text(key_operation(keys[group])), "keys");
		at += size;
	}
	return keys;
}

/* Spans on a cycle do no harm, since no walk from a root reaches them. */
static void
decode_links(const Decoder *decoder, Forest *forest)
{
	uint32_t *parents = decode_column(decoder, EXTRA_PARENTS, 0, 2 * MAX_TRACE_SPANS);
	ExtraSection section;

	require(parents && find_section(decoder, EXTRA_FLAGS, 0, &section) && section.size == forest->count,
			"parents");
	forest->flags = decoder->bytes + section.offset;
	forest->parents = parents;
	for (uint32_t row = 0; row < forest->count; row++)
	{
		bool is_root = parents[row] == 0;

		parents[row] = chunk_parent(parents[row], row);
		require((is_root ? !(forest->flags[row] & SPAN_IS_REPEAT) : parents[row] < forest->count) &&
					forest_kind(forest, row) < SPAN_KINDS,
				"parents");
	}
}

static Forest
decode_forest(const Decoder *decoder)
{
	const ChunkHeader *header = &decoder->header;
	size_t count = header->span_count;
	uint32_t *durations = host_allocate(decoder->host, count * sizeof(*durations));
	uint32_t *groups = host_allocate(decoder->host, count * sizeof(*groups));
	int64_t *starts = host_allocate(decoder->host, count * sizeof(*starts));
	Forest forest = {.count = header->span_count,
					 .group_count = header->group_count,
					 .keys = decode_keys(decoder),
					 .durations = durations,
					 .groups = groups,
					 .starts = starts};

	for (size_t row = 0; row < count; row++)
	{
		uint32_t duration = load_u32(decoder->bytes + decoder->at.durations + row * sizeof(uint32_t));

		durations[row] = duration == REAL_SIGN ? 0 : duration;
		groups[row] = chunk_group(decoder->bytes + decoder->at.groups, row, header->group_width);
		starts[row] =
			chunk_time(decoder->bytes + decoder->at.times, row, header->time_width, header->time_base);
		require((groups[row] & ~GROUP_ERROR) < header->group_count, "groups");
	}
	decode_links(decoder, &forest);
	return forest;
}

/* Numbers the combinations of codes that occur, a key at a time, so that traits are written once for each. */
static uint32_t
number_traits(const Decoder *decoder, const TextList *values, uint32_t *numbers)
{
	uint32_t count = 1;

	for (uint32_t key = 0; key < TRAIT_KEY_COUNT; key++)
	{
		uint32_t *codes =
			values[key].count > 0 ? decode_column(decoder, EXTRA_CODES, key, values[key].count) : NULL;
		Numbering pairs = {.host = decoder->host};

		if (!codes)
			continue;
		decoder->host->check_for_cancel();
		for (uint32_t row = 0; row < decoder->header.span_count; row++)
			numbers[row] = number_of(&pairs, (WordPair){numbers[row], codes[row]});
		count = pairs.count;
		numbering_clear(&pairs);
		host_release(decoder->host, codes);
	}
	return count;
}

static Text
traits_of_row(const Decoder *decoder, const TextList *values, const ExtraSection *codes, size_t row,
			  uint8_t *room)
{
	Text texts[TRAIT_KEY_COUNT] = {0};

	for (uint32_t key = 0; key < TRAIT_KEY_COUNT; key++)
	{
		uint64_t code =
			load_uint(decoder->bytes + codes[key].offset + row * codes[key].width, codes[key].width);

		if (code > 0)
			texts[key] = text_list_at(values[key], code - 1);
		require(is_text(texts[key]), "attributes");
	}
	return traits_write(room, texts);
}

/* Values that differ only in their ids give the same traits, which then share a number. */
void
trace_columns_add_traits(TraceColumns *columns)
{
	const Decoder *decoder = columns->decoder;
	const Host *host = decoder->host;
	uint32_t *numbers = host_allocate_zeroed(host, decoder->header.span_count * sizeof(*numbers));
	TextList values[TRAIT_KEY_COUNT];
	ExtraSection codes[TRAIT_KEY_COUNT];
	uint8_t room[MAX_TRAITS_BYTES];
	size_t size;

	for (uint32_t key = 0; key < TRAIT_KEY_COUNT; key++)
	{
		values[key] = decode_list(decoder, EXTRA_VALUES, key, &size);
		if (values[key].count == 0 || !find_section(decoder, EXTRA_CODES, key, &codes[key]))
			codes[key] = (ExtraSection){0};
	}

	uint32_t combinations = number_traits(decoder, values, numbers);
	uint32_t *renumbered =
		memset(host_allocate(host, combinations * sizeof(uint32_t)), 0xFF, combinations * sizeof(uint32_t));
	Text *traits = host_allocate(host, combinations * sizeof(Text));
	Numbering distinct = {.host = host};

	for (uint32_t row = 0; row < decoder->header.span_count; row++)
	{
		uint32_t *number = &renumbered[numbers[row]];

		host_step(host, row);
		if (*number == UINT32_MAX)
		{
			Text written = traits_of_row(decoder, values, codes, row, room);

			*number = number_of(&distinct, text_digest(written, host->seed));
			if (*number == columns->trait_count)
				traits[columns->trait_count++] =
					(Text){host_copy(host, written.data, written.length), written.length};
		}
		numbers[row] = *number;
	}
	numbering_clear(&distinct);
	columns->trait_numbers = numbers;
	columns->traits = traits;
}

TraceColumns
trace_columns_decode(const uint8_t *bytes, size_t size, const Host *host)
{
	Decoder decoder = {.bytes = bytes, .size = size, .host = host};

	open_directory(&decoder);

	TraceColumns columns = {.forest = decode_forest(&decoder),
							.weights = decode_column(&decoder, EXTRA_WEIGHTS, 0, UINT32_MAX)};

	columns.trace_ids = decode_list(&decoder, EXTRA_TRACE_IDS, 0, &columns.trace_ids_size);
	columns.trace_numbers = decode_column(&decoder, EXTRA_TRACE_NUMBERS, 0, columns.trace_ids.count);
	require(columns.trace_numbers != NULL, "trace ids");
	columns.decoder = host_copy(host, &decoder, sizeof(decoder));
	return columns;
}

TextList
trace_columns_list(const TraceColumns *columns, ExtraType type, uint32_t key, size_t *size)
{
	return decode_list(columns->decoder, type, key, size);
}

uint32_t *
trace_columns_codes(const TraceColumns *columns, uint32_t key, uint32_t value_count)
{
	uint32_t *codes = decode_column(columns->decoder, EXTRA_CODES, key, value_count);

	require(codes != NULL, "attributes");
	return codes;
}
