/* Traces as a waterfall lists them: each span under its parent, and the path that set a trace's length. */
#ifndef GPUTRACE_OUTLINE_H
#define GPUTRACE_OUTLINE_H

#include "core/analysis/own_time.h"
#include "core/analysis/trace_tree.h"

typedef struct OutlineEntry
{
	uint32_t span;
	uint32_t depth; /* 0 for a root */
	bool is_critical;
} OutlineEntry;

/*
 * One entry for each span of a single trace. A span is followed by all that lies below it, and siblings go by
 * their starts. docs/trace.md gives the rules of the critical path.
 */
OutlineEntry *trace_outline(const Traces *trace, const Forest *forest, const SpanFacts *facts);

#endif
