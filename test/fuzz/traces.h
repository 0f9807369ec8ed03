/* Makes an upload of traces out of a fuzzer's input: one that is well formed, and then a few changed bytes.
 */
#ifndef GPUTRACE_FUZZ_TRACES_H
#define GPUTRACE_FUZZ_TRACES_H

#include "core/analysis/traits.h"
#include "core/format/chunk_extras.h"

#include "input.h"

#define MAX_TAKEN_SPANS 16
#define TAKEN_SECTIONS 8

typedef struct Upload
{
	uint8_t *bytes;
	size_t size;
	uint8_t *directory;
	uint32_t span_count;
} Upload;

static inline void
list_section(Upload *upload, ExtraSection section)
{
	uint32_t count = load_u32(upload->directory);

	section.offset = (uint32_t) upload->size;
	memcpy(upload->directory + DIRECTORY_BYTES(count), &section, sizeof(section));
	store_u32(upload->directory, count + 1);
	upload->size += section.size;
}

/* Each of its bytes is below the bound. */
static inline void
take_column(Upload *upload, Input *input, ExtraSection section, unsigned bound)
{
	section.count = upload->span_count;
	section.size = section.count * section.width;
	for (size_t i = 0; i < section.size; i++)
		upload->bytes[upload->size + i] = (uint8_t) (take_byte(input) % bound);
	list_section(upload, section);
}

/* A list of one text. */
static inline void
take_list(Upload *upload, Input *input, ExtraSection section)
{
	Text text = take_text(input);
	uint8_t *list = upload->bytes + upload->size;

	store_u32(list, 0);
	store_u32(list + sizeof(uint32_t), text.length);
	text_copy(list + 2 * sizeof(uint32_t), text);
	section.count = 1;
	section.size = 2 * sizeof(uint32_t) + text.length;
	list_section(upload, section);
}

static inline size_t
take_spans(Input *input, uint8_t *bytes, uint32_t span_count)
{
	ChunkHeader header = {.group_width = sizeof(uint16_t), .time_width = 2, .span_count = span_count};

	header.group_count = span_count > 1 ? 2 : 1;
	header.time_base = (int64_t) take_number(input);
	for (uint32_t group = 0; group < header.group_count; group++)
		header.keys_size += (uint32_t) take_key(input, bytes + sizeof(header) + header.keys_size);
	memcpy(bytes, &header, sizeof(header));

	ChunkSections at = chunk_sections(&header);

	take(input, bytes + at.durations, at.id_offsets - at.durations);
	for (size_t row = 0; row < span_count; row++)
	{
		bytes[at.groups + 2 * row] %= header.group_count;
		bytes[at.groups + 2 * row + 1] &= 0x80;
	}
	return at.id_offsets;
}

/* Returns the size, which is a few kilobytes at most. */
static inline size_t
take_traces(Input *input, uint8_t *bytes)
{
	uint32_t span_count = take_byte(input) % MAX_TAKEN_SPANS + 1;
	uint16_t key = take_byte(input) % TRAIT_KEY_COUNT;
	size_t directory = take_spans(input, bytes, span_count);
	Upload upload = {bytes, directory + DIRECTORY_BYTES(TAKEN_SECTIONS), bytes + directory, span_count};

	store_u32(upload.directory, 0);
	take_column(&upload, input, (ExtraSection){.type = EXTRA_PARENTS, .width = 1}, 2 * span_count);
	take_column(&upload, input, (ExtraSection){.type = EXTRA_FLAGS, .width = 1}, 2 * SPAN_IS_UNCOUNTED);
	take_column(&upload, input, (ExtraSection){.type = EXTRA_WEIGHTS, .width = sizeof(uint32_t)}, 256);
	take_column(&upload, input, (ExtraSection){.type = EXTRA_TRACE_NUMBERS, .width = 1}, 2);
	take_list(&upload, input, (ExtraSection){.type = EXTRA_TRACE_IDS});
	take_list(&upload, input, (ExtraSection){.type = EXTRA_VALUES, .key = key});
	take_column(&upload, input, (ExtraSection){.type = EXTRA_CODES, .width = 1, .key = key}, 2);
	take_list(&upload, input, (ExtraSection){.type = EXTRA_KEPT_KEYS});
	for (int changes = take_byte(input) % 4; changes > 0; changes--)
	{
		size_t at = take_number(input) % upload.size;

		bytes[at] = take_byte(input);
	}
	return upload.size;
}

#endif
