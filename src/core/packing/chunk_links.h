/* Finds the parents of a chunk's spans, a few traces at a time, so that the work stays in the cache. */
#ifndef GPUTRACE_CHUNK_LINKS_H
#define GPUTRACE_CHUNK_LINKS_H

#include "core/base/host.h"
#include "core/format/chunk.h"

typedef struct ChunkLinks
{
	const uint32_t *traces; /* by row: from 1 to trace_count, or 0 for none */
	uint32_t trace_count;
	uint8_t *flags;    /* by row; they start as the kinds */
	uint32_t *parents; /* by row, as a chunk stores them; filled here */
} ChunkLinks;

/* The content's ids are only those of each span and its parent. */
void chunk_link(const ChunkContent *content, const ChunkLinks *links, const Host *host);

#endif
