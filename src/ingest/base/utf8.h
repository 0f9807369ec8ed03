/*
 * Makes bytes from a file fit for PostgreSQL, which takes neither NUL nor malformed UTF-8.
 */
#ifndef GPUTRACE_INGEST_UTF8_H
#define GPUTRACE_INGEST_UTF8_H

#include "ingest/base/text.h"

/* The length of the well-formed character that starts the text, or 0. */
size_t utf8_character_length(Text text);

bool utf8_is_valid(Text text);

/* Whether the text is valid and has no NUL. */
bool utf8_is_clean(Text text);

/* Appends the text, with U+FFFD for each NUL, encoded surrogate and stray byte. */
void utf8_add_cleaned(Buffer *to, Text text);

#endif
