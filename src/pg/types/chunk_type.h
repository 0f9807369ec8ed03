/* The type gputrace_chunk. The engine trusts a chunk's digest, so no value may get in with a false one. */
#ifndef GPUTRACE_CHUNK_TYPE_H
#define GPUTRACE_CHUNK_TYPE_H

#include "pg/types/stored_type.h"

extern const StoredType gputrace_chunk_type;

/* Computes the digest that a whole chunk should start with. */
void chunk_digest(const uint8 *bytes, size_t size, uint8 digest[CHUNK_DIGEST_BYTES]);

#endif
