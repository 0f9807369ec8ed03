#include "core/packing/extras_writer.h"

const ExtraSection *
extras_add_column(ExtrasWriter *writer, ExtraType type, uint32_t key, uint32_t span_count, unsigned width)
{
	writer->lists[writer->count] = NULL;
	writer->sections[writer->count] = (ExtraSection){
		.type = (uint8_t) type, .width = (uint8_t) width, .key = (uint16_t) key, .size = span_count * width};
	return &writer->sections[writer->count++];
}

static size_t
offsets_size(const Dictionary *texts)
{
	return ((size_t) texts->count + 1) * sizeof(uint32_t);
}

const ExtraSection *
extras_add_list(ExtrasWriter *writer, ExtraType type, uint32_t key, const Dictionary *texts)
{
	writer->lists[writer->count] = texts;
	writer->sections[writer->count] =
		(ExtraSection){.type = (uint8_t) type,
					   .key = (uint16_t) key,
					   .size = (uint32_t) (offsets_size(texts) + texts->texts.size),
					   .count = texts->count};
	return &writer->sections[writer->count++];
}

size_t
extras_size(const ExtrasWriter *writer)
{
	size_t size = DIRECTORY_BYTES(writer->count);

	for (uint32_t i = 0; i < writer->count; i++)
		size += writer->sections[i].size;
	return size;
}

size_t
extras_texts_place(const ExtrasWriter *writer, const ExtraSection *list)
{
	size_t place = DIRECTORY_BYTES(writer->count);

	for (const ExtraSection *section = writer->sections; section < list; section++)
		place += section->size;
	return place + offsets_size(writer->lists[list - writer->sections]);
}

void
extras_write(ExtrasWriter *writer, uint8_t *chunk, size_t offset)
{
	uint8_t *directory = chunk + offset;

	offset += DIRECTORY_BYTES(writer->count);
	for (uint32_t i = 0; i < writer->count; i++)
	{
		const Dictionary *list = writer->lists[i];

		if (list && list->count > 0)
		{
			memcpy(chunk + offset, list->offsets, offsets_size(list));
			memcpy(chunk + offset + offsets_size(list), list->texts.bytes, list->texts.size);
		}
		else
			memset(chunk + offset, 0, writer->sections[i].size);
		writer->sections[i].offset = (uint32_t) offset;
		offset += writer->sections[i].size;
	}
	store_u32(directory, writer->count);
	memcpy(directory + DIRECTORY_BYTES(0), writer->sections, writer->count * sizeof(ExtraSection));
}
