/*
 * Adds members to a JSON object in a buffer, and prints the result.
 */
#ifndef GPUTRACE_CLI_JSON_MEMBERS_H
#define GPUTRACE_CLI_JSON_MEMBERS_H

#include "ingest/base/json_writer.h"

/* NULL, and a number that is not finite, become null. */
void json_add_string(Buffer *to, const char *key, const char *value);
void json_add_number(Buffer *to, const char *key, double value);
void json_begin_array(Buffer *to, const char *key);

/* To standard output, on one line, as valid UTF-8 with no control character. */
void json_print(const Buffer *json);

#endif
