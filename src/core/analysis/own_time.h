/*
 * What each span's place in its trace says of it: the time that it answers for itself, whom it waits for and
 * who waits for it. docs/own-time.md gives the rules.
 */
#ifndef GPUTRACE_OWN_TIME_H
#define GPUTRACE_OWN_TIME_H

#include "core/base/host.h"
#include "core/format/forest.h"

/* Times are in ms. Children are those that it waits for, and that have a valid duration. */
typedef struct SpanFacts
{
	uint32_t own;         /* a real's bits; an invalid duration stays as it is */
	uint32_t earlier_own; /* the same, by the rules that version 1 profiles follow */
	float whole;          /* its duration and the gap to its caller, which no lost child can change */
	float inside;         /* how much of it lies within its caller */
	float total;          /* the sum of its children's "inside" */
	float covered;        /* the time during which some child runs */
	uint32_t children;
	uint32_t steps;    /* how many of its children run one after another */
	uint32_t siblings; /* its caller's children of its own group, itself among them */

	/* Other spans, or NO_SPAN. */
	uint32_t caller;  /* its parent, if that waits for it */
	uint32_t callee;  /* the other end, if it is a remote call */
	uint32_t handler; /* the span at which the trace entered its service, which may be itself */
	uint32_t entry;   /* the entry point that waits for it, which may be itself */

	bool is_remote; /* its parent is in another service */
	bool has_failure_below;
} SpanFacts;

/* Memory that span_facts_derive() takes for each span. */
#define SPAN_FACTS_BYTES (sizeof(SpanFacts) + 3 * sizeof(uint32_t))

/* One for each span. */
SpanFacts *span_facts_derive(const Forest *forest, const Host *host);

/* A child within its parent, in ms from the parent's start. */
typedef struct Stretch
{
	double start;
	double end;
} Stretch;

/* Where a call lies within its caller. Both have valid durations. */
Stretch call_stretch(const Forest *forest, uint32_t caller, uint32_t call, bool is_remote);

/* Without start times a stretch has only a length, which is its "end". */
static inline bool
stretch_is_placed(Stretch stretch)
{
	return stretch.start >= 0;
}

/* Whether a call starts after a moment, or so little before it that it counts as the next step. */
bool stretch_follows(Stretch call, double moment);

/* What a span comes to when it is measured by its duration. */
static inline SpanFacts
span_facts_alone(uint32_t duration)
{
	return (SpanFacts){.own = duration,
					   .earlier_own = duration,
					   .caller = NO_SPAN,
					   .callee = NO_SPAN,
					   .handler = NO_SPAN,
					   .entry = NO_SPAN};
}

/* A span is hurt if it failed or waited for one that did, and else clean. */
static inline bool
span_is_hurt(const Forest *forest, const SpanFacts *facts, uint32_t span)
{
	return forest_is_error(forest, span) || facts[span].has_failure_below;
}

#endif
