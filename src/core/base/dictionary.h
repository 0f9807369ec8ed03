/* Numbers texts from 0 in the order first seen, and keeps copies of them, which move as it grows. */
#ifndef GPUTRACE_DICTIONARY_H
#define GPUTRACE_DICTIONARY_H

#include "core/base/byte_buffer.h"

#define NOT_IN_DICTIONARY UINT32_MAX

/* It starts as all zeroes. Its owner keeps its texts below 4 GB in all. */
typedef struct Dictionary
{
	ByteBuffer texts;
	uint32_t *offsets; /* count + 1 of them, unless it is empty */
	uint64_t *slots;   /* a hash above a text's number plus one */
	uint32_t count;
	uint32_t slot_count;
} Dictionary;

/* The text's number, a new one if need be. No text here may be NULL. */
uint32_t dictionary_intern(Dictionary *dictionary, const Host *host, Text text);

/* The text's number, or NOT_IN_DICTIONARY. */
uint32_t dictionary_find(const Dictionary *dictionary, const Host *host, Text text);

/* Leaves it empty and usable. */
void dictionary_clear(Dictionary *dictionary, const Host *host);

static inline Text
dictionary_at(const Dictionary *dictionary, uint32_t number)
{
	const uint32_t *offset = dictionary->offsets + number;

	return (Text){(const char *) dictionary->texts.bytes + offset[0], offset[1] - offset[0]};
}

/* Whether there is a text of that number, and it is this one. */
static inline bool
dictionary_has_at(const Dictionary *dictionary, uint32_t number, Text text)
{
	return number < dictionary->count && text_is_same(dictionary_at(dictionary, number), text);
}

#endif
