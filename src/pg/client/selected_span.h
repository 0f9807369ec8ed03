/* A span that the engine picked, with what only the backend knows of it. It is an output's record. */
#ifndef GPUTRACE_SELECTED_SPAN_H
#define GPUTRACE_SELECTED_SPAN_H

#include "pg/source/sinks.h"

typedef struct SelectedSpan
{
	Candidate candidate;
	int64 start_time;
	uint8 ids[]; /* in the form of a key */
} SelectedSpan;

static inline void
selected_span_put(RecordSink *output, const Candidate *candidate, int64 start_time, Text trace_id,
				  Text span_id)
{
	size_t size = sizeof(SelectedSpan) + KEY_HEADER_BYTES + trace_id.length + span_id.length;
	SelectedSpan *selected = palloc(size);

	selected->candidate = *candidate;
	selected->start_time = start_time;
	key_write(selected->ids, trace_id, span_id);
	output->put(output, selected, size);
	pfree(selected);
}

/* Keeps in *best a copy of the record, if that outranks it. */
static inline void
selected_span_keep_best(SelectedSpan **best, MemoryContext context, const SelectedSpan *selected, size_t size)
{
	if (*best && (*best)->candidate.rank >= selected->candidate.rank)
		return;
	if (*best)
		pfree(*best);
	*best = memcpy(MemoryContextAlloc(context, size), selected, size);
}

#endif
