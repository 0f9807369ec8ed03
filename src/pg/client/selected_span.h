/*
 * A span that the engine selected for a result, such as one row of gputrace_anomalies: the engine's score for
 * it, joined with its ids, which never leave the backend. It is passed to a RecordSink as one record.
 */
#ifndef GPUTRACE_SELECTED_SPAN_H
#define GPUTRACE_SELECTED_SPAN_H

#include "pg/source/sinks.h"

typedef struct SelectedSpan
{
	Candidate candidate;
	int64 start_time;
	uint8 ids[]; /* the trace id and the span id, laid out like the two names of a key */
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

/* If the span ranks above *best, or that is NULL, replaces *best with a copy made in the context. */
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
