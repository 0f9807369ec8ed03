/*
 * Records put aside for later: in memory while they are few, then in a nameless file under TMPDIR.
 * A zeroed Spool is empty. To read a record back by itself, note spool_size() before adding it: that is
 * its offset.
 */
#ifndef GPUTRACE_INGEST_SPOOL_H
#define GPUTRACE_INGEST_SPOOL_H

#include <stdint.h>

#include "ingest/base/failure.h"
#include "ingest/base/text.h"

typedef struct Spool
{
	bool has_file;
	int file;
	uint64_t file_bytes;
	Buffer tail; /* what follows the file's bytes */
} Spool;

static inline uint64_t
spool_size(const Spool *spool)
{
	return spool->file_bytes + spool->tail.length;
}

bool spool_add(Spool *spool, Text record, Failure *failure);

/* Copies the record at the offset into the buffer, and moves the offset to the next one. */
bool spool_read(const Spool *spool, uint64_t *offset, Buffer *record, Failure *failure);

/* Hands each record to the function, oldest first, and leaves the spool empty. */
bool spool_drain(Spool *spool, bool (*take)(void *context, Text record), void *context, Failure *failure);

void spool_free(Spool *spool);

#endif
