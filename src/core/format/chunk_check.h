/* Checks a chunk that comes from outside: all that the engine or a backend will index by or trust. */
#ifndef GPUTRACE_CHUNK_CHECK_H
#define GPUTRACE_CHUNK_CHECK_H

#include "core/base/host.h"

/* Returns NULL, or what is wrong. The digest is the caller's to check. */
const char *chunk_check(const uint8_t *bytes, size_t size, bool (*is_valid_text)(Text text),
						const Host *host);

#endif
