/* Takes out of names and statements the parts that differ from call to call, so that like calls meet. */
#ifndef GPUTRACE_NAMES_H
#define GPUTRACE_NAMES_H

#include "core/base/key.h"

/* The most bytes that folding a text of this length can give: "/1" becomes "/{id}". */
#define FOLDED_BYTES(length) (5 * (size_t) (length) / 2 + 4)

/* Replaces each id with {id}, as in GET /users/{id}. The result lies in "to", unless the name has no id. */
Text name_fold(char *to, Text name);

/* Replaces each quoted string and number of a database statement, and each list of them, with one "?". */
Text statement_fold(char *to, Text statement);

/* From 0 to 1: the share of their words that two names have in common, or 0 unless one has all of the
 * other's. */
double names_likeness(Text a, Text b);

#endif
