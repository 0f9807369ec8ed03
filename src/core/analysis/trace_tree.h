/*
 * Finds each span's parent among the spans of whole traces, whatever their ids look like: the result is
 * always a forest, and does not depend on the order of the spans. docs/own-time.md gives the rules.
 */
#ifndef GPUTRACE_TRACE_TREE_H
#define GPUTRACE_TRACE_TREE_H

#include "core/base/host.h"
#include "core/format/forest.h"
#include "core/format/ids.h"

typedef struct TraceSpan
{
	Text ids[IDS_PER_SPAN];
	int64_t start;     /* as in a time column */
	uint32_t duration; /* a real's bits, in ms; REAL_INFINITY or more if it is invalid */
	uint32_t group;    /* with GROUP_ERROR */
	SpanKind kind;
	uint32_t weight; /* a real's bits, or 0 */
	Text traits;
} TraceSpan;

/* Any number of whole traces, in any order. */
typedef struct Traces
{
	const TraceSpan *spans;
	uint32_t count;
	uint32_t group_count;
	const uint8_t *const *keys; /* by group */
	const Host *host;
} Traces;

/* Memory that trace_tree_build() takes for each span, at most. */
#define TRACE_TREE_BYTES 96

/* The spans keep their order. */
Forest trace_tree_build(const Traces *traces);
void trace_tree_release(const Forest *forest, const Host *host);

#endif
