/*
 * Mends lone surrogate escapes before yajl sees them: it would give "?" and swallow the next character.
 */
#ifndef GPUTRACE_INGEST_JSON_SURROGATES_H
#define GPUTRACE_INGEST_JSON_SURROGATES_H

#include <stdbool.h>
#include <stddef.h>

#define SURROGATE_PAIR_BYTES 12

/*
 * Rewrites each as the escape for U+FFFD, and returns how many bytes are done. Unless the input ends
 * here, it stops before an escape that may be incomplete, fewer than SURROGATE_PAIR_BYTES from the end.
 */
size_t json_mend_surrogates(char *json, size_t length, bool is_last);

#endif
