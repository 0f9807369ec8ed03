/*
 * How a chunk stores a span's ids. Most are numbers spelt as text, which take half the room as bytes; a tag
 * records the spelling, so that the very same text comes back.
 */
#ifndef GPUTRACE_IDS_H
#define GPUTRACE_IDS_H

#include "core/base/key.h"

enum
{
	ID_TRACE,
	ID_SPAN,
	ID_PARENT,
	IDS_PER_SPAN
};

/* An encoded id is at most this much longer than its text. */
#define ID_OVERHEAD_BYTES 5

/* A byte that stands for a parent's id: it is the span id of the parent that a version 2 chunk links to. */
#define ID_OF_LINKED_PARENT 12

/*
 * A byte that stands for a trace id in a version 2 chunk. Four more say where the encoded id lies, counted
 * from the directory's start, so that one more read gets it.
 */
#define ID_OF_LISTED_TRACE 13
#define LISTED_TRACE_BYTES 5
#define MAX_LISTED_ID_BYTES 128

/* The longest id that is not stored as text is \x and 32 bytes in hex. */
#define MAX_SPELT_ID_BYTES (2 + 64)

typedef struct SpanIds
{
	Text ids[IDS_PER_SPAN]; /* in the record that was decoded, or in spelt */
	char spelt[IDS_PER_SPAN][MAX_SPELT_ID_BYTES];
} SpanIds;

/* Returns the end of what it wrote. */
uint8_t *id_encode(uint8_t *to, Text id);

/* The same, but always as text, which is quicker to write and to read. */
uint8_t *id_encode_verbatim(uint8_t *to, Text id);

/* The end of an encoded id, or NULL if it is malformed. */
const uint8_t *id_skip(const uint8_t *at, const uint8_t *end);

/*
 * The id points into the record, or to "spelt", which has room for MAX_SPELT_ID_BYTES. Returns the end of the
 * encoded id, or NULL if it is malformed.
 */
const uint8_t *id_decode_to(const uint8_t *at, const uint8_t *end, Text *id, char *spelt);

/* The same, as a span's ID_TRACE, ID_SPAN or ID_PARENT. */
static inline const uint8_t *
id_decode(const uint8_t *at, const uint8_t *end, SpanIds *into, int which)
{
	return id_decode_to(at, end, &into->ids[which], into->spelt[which]);
}

static inline bool
ids_list_trace(const uint8_t *record, const uint8_t *end)
{
	return end - record >= LISTED_TRACE_BYTES && *record == ID_OF_LISTED_TRACE;
}

/*
 * Decodes the trace id and the span id of a span's record. If the first is listed, "listed" starts with it.
 * Returns their end, or NULL if they are malformed.
 */
const uint8_t *ids_decode_own(const uint8_t *record, const uint8_t *end, Text listed, SpanIds *into);

#endif
