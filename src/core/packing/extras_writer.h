/* Lays out a chunk's directory: sections are first listed with their sizes, and then filled. */
#ifndef GPUTRACE_EXTRAS_WRITER_H
#define GPUTRACE_EXTRAS_WRITER_H

#include "core/base/dictionary.h"
#include "core/format/chunk_extras.h"

typedef struct ExtrasWriter
{
	ExtraSection sections[EXTRA_TYPE_END + 2 * MAX_CHUNK_ATTRIBUTES];
	const Dictionary *lists[EXTRA_TYPE_END + 2 * MAX_CHUNK_ATTRIBUTES]; /* NULL for a column */
	uint32_t count;
} ExtrasWriter;

/* The caller fills the column once extras_write() has given the section its offset. */
const ExtraSection *extras_add_column(ExtrasWriter *writer, ExtraType type, uint32_t key, uint32_t span_count,
									  unsigned width);

/* Only the dictionary's count, offsets and texts are read, and they must last until extras_write(). */
const ExtraSection *extras_add_list(ExtrasWriter *writer, ExtraType type, uint32_t key,
									const Dictionary *texts);

size_t extras_size(const ExtrasWriter *writer);

/* Once all are listed: where a list's texts will lie, counted from the directory's start. */
size_t extras_texts_place(const ExtrasWriter *writer, const ExtraSection *list);

/* Writes the directory at an offset in the chunk, with the lists after it, and zeroes in the columns. */
void extras_write(ExtrasWriter *writer, uint8_t *chunk, size_t offset);

#endif
