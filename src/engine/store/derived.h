/*
 * What the engine derives from a chunk's whole traces, in the form that the profile kernel reads. Chunks
 * store only facts, so the method can change and no chunk goes stale.
 */
#ifndef GPUTRACE_DERIVED_H
#define GPUTRACE_DERIVED_H

#include "engine/executor/commands.h"
#include "engine/store/resident_traces.h"
#include "engine/store/segments.h"

/* It is constant once it is made. */
typedef struct Derived
{
	ResidentTraces resident; /* its records are SpanRecords, SpanExtras and TallyRecords */
	int64_t first_start;     /* that of its first span */
	size_t extras;           /* where these two start, in bytes */
	size_t tally_records;
	const Segment *segments; /* by share; these and the rest lie in the same allocation as the Derived */
	uint32_t share_starts[GROUP_SHARES + 1];
	const uint8_t *text;
	TextList trace_ids;

	/* Spans whose weight is no positive number, and the key of the first. */
	uint32_t invalid_weights;
	uint32_t invalid_weight_key;
} Derived;

extern const TraceForm derived_form;

#endif
