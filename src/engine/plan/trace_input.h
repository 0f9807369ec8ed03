/* Takes in whole traces for a stage's intake: stored chunks by name, and the bytes of whatever is not
 * resident. */
#ifndef GPUTRACE_TRACE_INPUT_H
#define GPUTRACE_TRACE_INPUT_H

#include "engine/stages/job.h"

/* One connection's. It starts as all zeroes. */
typedef struct TraceInput
{
	uint32_t chunk_count; /* that it has named */
	uint8_t *bytes;       /* of the upload that is under way */
	size_t size;
	size_t received;
	uint64_t missing; /* as in its TracesPart */
} TraceInput;

/* Copies a part out of shared memory. It needs no lock, so that workers do so side by side. */
bool trace_input_receive(const Job *job, const Connection *connection, TraceInput *input);

/* These need the job's lock. The first follows trace_input_receive(). */
bool trace_input_part(Job *job, TraceInput *input);
bool trace_input_chunks(Job *job, TraceInput *input);
bool trace_input_finish(const TraceInput *input);

void trace_input_free(TraceInput *input);

#endif
