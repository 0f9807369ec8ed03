/*
 * Appends JSON to a buffer, adding the commas. What it writes is accepted by jsonb once it has been
 * through utf8_add_cleaned. yajl's generator stops at 127 levels, far short of MAX_NESTING.
 */
#ifndef GPUTRACE_INGEST_JSON_WRITER_H
#define GPUTRACE_INGEST_JSON_WRITER_H

#include "ingest/base/text.h"

/* Starts a member, or an array's element. A buffer may hold bare members, with no braces. */
void json_write_key(Buffer *to, Text key);
void json_write_comma(Buffer *to);

/* Appends bare members to others. */
void json_write_members(Buffer *to, Text members);

void json_write_string(Buffer *to, Text text);

/* Writes a string instead if the text is no JSON number, or is beyond what jsonb holds. */
void json_write_number(Buffer *to, Text text);

void json_write_integer(Buffer *to, long long value);
void json_write_double(Buffer *to, double value);
void json_write_boolean(Buffer *to, bool value);

#endif
