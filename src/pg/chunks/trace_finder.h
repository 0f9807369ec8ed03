/* Finds the spans of some traces in a source of rows or chunks, in one pass. */
#ifndef GPUTRACE_TRACE_FINDER_H
#define GPUTRACE_TRACE_FINDER_H

#include "pg/source/source.h"
#include "pg/support/keys.h"

#include "core/analysis/trace_tree.h"

typedef struct SpanDetails
{
	const Jsonb *attributes; /* or NULL */
	bool is_counted;         /* by the source's filter and window */
} SpanDetails;

typedef struct FoundTrace
{
	Text id;
	uint32 count;
	uint32 capacity;
	size_t size; /* of all that it holds */
	TraceSpan *spans;
	SpanDetails *details; /* by span */
	bool is_counted;      /* at least one of its spans is */
} FoundTrace;

typedef struct FoundTraces
{
	FoundTrace *items; /* by id, and no id twice */
	uint32 count;
} FoundTraces;

/* The ids are strings. The spans' groups are numbered in "keys". All lies in the current context. */
FoundTraces traces_find(const Source *source, const List *ids, KeyTable *keys);

#endif
