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

/*
 * Appends the text, with each byte that is no part of a UTF-8 character read as Windows-1252. The five
 * bytes that Windows-1252 lacks stay as they are.
 */
void encoding_add_repaired(Buffer *to, Text text);

#endif
