/*
 * What a version 2 chunk has after the sections of version 1: a directory, and the sections that it lists.
 * docs/formats.md gives the bytes. A reader passes over sections of a type that it does not know, so a later
 * column needs no new version.
 */
#ifndef GPUTRACE_CHUNK_EXTRAS_H
#define GPUTRACE_CHUNK_EXTRAS_H

#include "core/format/chunk.h"
#include "core/format/forest.h"

#define MAX_CHUNK_ATTRIBUTES 64
#define MAX_EXTRA_SECTIONS 1024

/*
 * A column has a number of "width" bytes for each span. A list has "count" texts: count + 1 offsets of four
 * bytes, from 0, and then the bytes that they point into.
 */
typedef enum ExtraType
{
	EXTRA_PARENTS = 1,   /* column: see chunk_parent() */
	EXTRA_FLAGS,         /* column of width 1: a Forest's flags */
	EXTRA_WEIGHTS,       /* column of reals, with 0 for none; absent if no span has one */
	EXTRA_TRACE_NUMBERS, /* column: 0 for no trace id, else its place in the next, plus one */
	EXTRA_TRACE_IDS,     /* list of encoded ids, in the bytewise order of their text */
	EXTRA_KEPT_KEYS,     /* list: the attributes' keys, which this numbers from 0 */
	EXTRA_LEFT_OUT_KEYS, /* list: keys of which it lacks some values or all; one may be kept too */
	EXTRA_VALUES,        /* list, for each kept key */
	EXTRA_CODES, /* column, for each kept key: 0 if the span lacks it, else its value's place plus one */
	EXTRA_UNNAMED_KEYS, /* empty; if it is there, spans may have had any key that is not kept */
	EXTRA_TYPE_END
} ExtraType;

/* The directory is a count of four bytes, and that many of these. */
typedef struct ExtraSection
{
	uint8_t type;
	uint8_t width;
	uint16_t key;    /* the attribute's number, or 0 */
	uint32_t offset; /* from the start of the chunk */
	uint32_t size;
	uint32_t count;
} ExtraSection;

#define DIRECTORY_BYTES(sections) (sizeof(uint32_t) + (size_t) (sections) * sizeof(ExtraSection))

/* A list that lies in memory. */
typedef struct TextList
{
	const uint8_t *bytes;
	uint32_t count;
} TextList;

/* The directory lies in memory, whole. False if it has no such section. */
static inline bool
directory_find(const uint8_t *directory, ExtraType type, uint32_t key, ExtraSection *section)
{
	for (uint32_t i = 0; i < load_u32(directory); i++)
	{
		memcpy(section, directory + DIRECTORY_BYTES(i), sizeof(*section));
		if (section->type == type && section->key == key)
			return true;
	}
	return false;
}

/* Whether the list's offsets rise, and end with its size. */
static inline bool
text_list_is_valid(TextList list, size_t size)
{
	size_t offsets_size = ((size_t) list.count + 1) * sizeof(uint32_t);

	if (size < offsets_size || load_u32(list.bytes) != 0)
		return false;
	for (size_t i = 0; i < list.count; i++)
		if (load_u32(list.bytes + 4 * i) > load_u32(list.bytes + 4 * i + 4))
			return false;
	return load_u32(list.bytes + 4 * (size_t) list.count) == size - offsets_size;
}

static inline Text
text_list_at(TextList list, size_t number)
{
	uint32_t start = load_u32(list.bytes + 4 * number);

	return (Text){(const char *) list.bytes + 4 * ((size_t) list.count + 1) + start,
				  load_u32(list.bytes + 4 * number + 4) - start};
}

/* A parent is stored by its distance: 0 for none, 2d - 1 if it lies d rows before its child, and 2d if after.
 */
static inline uint32_t
chunk_parent(uint64_t stored, uint32_t row)
{
	if (stored == 0)
		return NO_SPAN;
	return stored % 2 ? row - (uint32_t) (stored / 2 + 1) : row + (uint32_t) (stored / 2);
}

static inline uint32_t
chunk_stored_parent(uint32_t parent, uint32_t row)
{
	return parent == NO_SPAN ? 0 : parent < row ? 2 * (row - parent) - 1 : 2 * (parent - row);
}

#endif
