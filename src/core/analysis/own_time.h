/* The time that each span itself answers for. docs/own-time.md gives the rules. */
#ifndef GPUTRACE_OWN_TIME_H
#define GPUTRACE_OWN_TIME_H

#include "core/analysis/trace_tree.h"

/* Memory that own_time_compute() takes for each span, at most. */
#define OWN_TIME_BYTES_PER_SPAN 96

typedef struct OwnTime
{
	uint32_t own;      /* a real's bits; an invalid duration stays as it is */
	float whole;       /* its duration and the gap to its caller, which no lost child can change */
	uint32_t children; /* those with a valid duration */
	bool is_orphan;
	bool has_failure_below;
} OwnTime;

/* One for each span. */
OwnTime *own_time_compute(const Traces *traces);

/* What a span comes to when it is measured by its duration. */
static inline OwnTime
own_time_alone(const TraceSpan *span)
{
	return (OwnTime){.own = span->duration, .whole = real_of(span->duration)};
}

#endif
