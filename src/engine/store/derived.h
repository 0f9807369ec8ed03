/*
 * What the engine derives from a chunk's whole traces, in the form that the profile kernel reads. Chunks
 * store only facts, so the method can change and no chunk goes stale.
 */
#ifndef GPUTRACE_DERIVED_H
#define GPUTRACE_DERIVED_H

#include "engine/executor/commands.h"
#include "engine/store/segments.h"

/* It is constant once it is made. */
typedef struct Derived
{
	uint32_t span_count;
	uint32_t counted_spans;
	Buffer *records;         /* on the executor: SpanRecords, and then TallyRecords */
	size_t tally_records;    /* where those start, in bytes */
	const Segment *segments; /* by share; these and the rest lie in the same allocation as the Derived */
	uint32_t share_starts[GROUP_SHARES + 1];
	const uint8_t *text;
	TextList trace_ids;
	size_t host_bytes;

	/* Spans whose weight is no positive number, and the key of the first. */
	uint32_t invalid_weights;
	uint32_t invalid_weight_key;
} Derived;

/* The bytes are those that a backend uploaded. NULL on failure, or once *is_dropped. Any thread may call it.
 */
Derived *derived_create(Executor *executor, const uint8_t *bytes, size_t size, Measure measure,
						const atomic_bool *is_dropped);

void derived_free(void *derived);

#endif
