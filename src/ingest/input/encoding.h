/*
 * Turns text in other encodings into UTF-8, with iconv.
 */
#ifndef GPUTRACE_INGEST_ENCODING_H
#define GPUTRACE_INGEST_ENCODING_H

#include "ingest/input/stream.h"

bool encoding_is_known(const char *name);

/*
 * Makes *stream UTF-8 with no byte-order mark. The encoding is the mark's, else the one named (which
 * may be NULL), else UTF-16 if the zero bytes show it, else UTF-8.
 */
bool stream_decode_text(Stream **stream, const char *encoding);

/* Appends a whole text, converted. */
bool encoding_convert(Buffer *to, Text text, const char *encoding, Failure *failure);

#endif
