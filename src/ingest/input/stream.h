/*
 * Bytes that can be looked at before they are consumed, so that content can tell the format even on
 * a pipe. A stream may read from another, its source, as a decompressor reads from a file. It then
 * owns that source, so closing the outermost stream closes them all.
 */
#ifndef GPUTRACE_INGEST_STREAM_H
#define GPUTRACE_INGEST_STREAM_H

#include <stdint.h>

#include "ingest/base/failure.h"
#include "ingest/base/text.h"

typedef struct Stream Stream;

typedef struct StreamKind
{
	/* Writes up to room bytes, and sets *count to 0 only at the end. */
	bool (*fill)(Stream *stream, char *to, size_t room, size_t *count);
	void (*release)(void *state); /* may be NULL */
} StreamKind;

struct Stream
{
	const StreamKind *kind;
	void *state;
	Stream *source;
	Failure *failure;
	uint64_t offset; /* bytes consumed */
	bool may_expand; /* without limit, when it is decompressed; its reader must then set one */

	Buffer held;
	size_t start; /* the first byte held that is not consumed */
	bool ended;
};

/* Takes over the state, which it releases and then frees, and the source, which may be NULL. */
Stream *stream_create(const StreamKind *kind, void *state, Stream *source, Failure *failure);
void stream_close(Stream *stream);

/* Shows at least "wanted" bytes, or all that are left. They stay valid until the next peek. */
bool stream_peek(Stream *stream, size_t wanted, Text *bytes);
void stream_consume(Stream *stream, size_t count);

/* The bytes last shown, for a caller that mends them in place. */
char *stream_writable(Stream *stream);

/* What follows an offset in a message: nothing for a file's own bytes. */
const char *stream_offset_note(const Stream *stream);

/* Told of each read from a file, also of an interrupted one. It stops the reading by returning false. */
typedef bool (*ReadObserver)(void *context, size_t count);

/* Neither takes over what it reads. */
Stream *stream_from_file(int file, ReadObserver observe, void *context, Failure *failure);
Stream *stream_from_text(Text text, Failure *failure);

#endif
