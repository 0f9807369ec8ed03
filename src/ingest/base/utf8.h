/*
 * Makes bytes from a file fit for PostgreSQL, which takes neither NUL nor malformed UTF-8.
 */
#ifndef GPUTRACE_INGEST_UTF8_H
#define GPUTRACE_INGEST_UTF8_H

#include "ingest/base/text.h"

/* How many bytes come before the first NUL or malformed character. */
size_t utf8_clean_length(Text text);

static inline bool
utf8_is_clean(Text text)
{
	return utf8_clean_length(text) == text.length;
}

/* Unlike utf8_is_clean, it allows NUL. */
bool utf8_is_valid(Text text);

/* Appends the text, with U+FFFD for each NUL, encoded surrogate and stray byte. */
void utf8_add_cleaned(Buffer *to, Text text);

#endif
