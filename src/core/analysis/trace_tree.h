/*
 * Finds each span's parent among the spans of whole traces, whatever their ids look like: the result is
 * always a forest, and does not depend on the order of the spans. docs/own-time.md gives the rules.
 */
#ifndef GPUTRACE_TRACE_TREE_H
#define GPUTRACE_TRACE_TREE_H

#include "core/base/columns.h"
#include "core/format/ids.h"

#define NO_SPAN UINT32_MAX

/* What a long computation needs from its caller. Any of these may leave by longjmp, and none fails otherwise.
 */
typedef struct Host
{
	void *(*allocate)(size_t size); /* the caller frees all of it afterwards */
	void (*sort)(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *),
				 void *context);
	void (*check_for_cancel)(void);
	uint64_t seed; /* for hashes, and one that users cannot guess */
} Host;

typedef struct TraceSpan
{
	Text ids[IDS_PER_SPAN];
	int64_t start;     /* as in a time column */
	uint32_t duration; /* a real's bits, in ms; REAL_INFINITY or more if it is invalid */
	uint32_t group;    /* with GROUP_ERROR */
} TraceSpan;

/* Any number of whole traces, in any order. */
typedef struct Traces
{
	const TraceSpan *spans;
	uint32_t count;
	const uint8_t *const *keys; /* by group */
	const Host *host;
} Traces;

typedef struct TreeNode
{
	uint32_t parent; /* or NO_SPAN */
	uint32_t
		original;   /* the span that this one repeats exactly, or NO_SPAN; a repeat is outside the forest */
	bool is_orphan; /* it names a parent that is not there */
} TreeNode;

/* A node for each span. */
TreeNode *trace_tree_build(const Traces *traces);

/* Orders spans by their service's text. */
int trace_compare_services(const Traces *traces, uint32_t a, uint32_t b);

static inline bool
trace_span_has_duration(const TraceSpan *span)
{
	return span->duration < REAL_INFINITY;
}

static inline bool
trace_span_has_start(const TraceSpan *span)
{
	return span->start > TIME_NULL && span->start < TIME_FUTURE;
}

/* In ms. Both have a start. */
static inline double
trace_span_delay(const TraceSpan *from, const TraceSpan *to)
{
	return ((double) to->start - (double) from->start) / 1000;
}

/* Call it in every loop whose length the data decides. */
static inline void
host_step(const Host *host, size_t step)
{
	if (step % 1024 == 1023)
		host->check_for_cancel();
}

#endif
