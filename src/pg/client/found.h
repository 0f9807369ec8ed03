/* A span that the engine picked, with what only the backend knows of it. It is an outlet's record. */
#ifndef GPUTRACE_FOUND_H
#define GPUTRACE_FOUND_H

#include "pg/source/reader.h"

typedef struct FoundSpan
{
	Candidate candidate;
	int64 start_time;
	uint8 ids[]; /* in the form of a key */
} FoundSpan;

static inline void
found_put(Outlet *outlet, const Candidate *candidate, int64 start_time, Text trace_id, Text span_id)
{
	size_t size = sizeof(FoundSpan) + KEY_HEADER_BYTES + trace_id.length + span_id.length;
	FoundSpan *found = palloc(size);

	found->candidate = *candidate;
	found->start_time = start_time;
	key_write(found->ids, trace_id, span_id);
	outlet->put(outlet, found, size);
	pfree(found);
}

/* Keeps in *best a copy of the record, if that outranks it. */
static inline void
found_keep_best(FoundSpan **best, MemoryContext context, const FoundSpan *found, size_t size)
{
	if (*best && (*best)->candidate.rank >= found->candidate.rank)
		return;
	if (*best)
		pfree(*best);
	*best = memcpy(MemoryContextAlloc(context, size), found, size);
}

#endif
