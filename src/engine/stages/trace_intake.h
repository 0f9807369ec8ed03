/*
 * Takes in whole traces for a stage, and derives the form that it works on. The stage's state starts with a
 * TraceIntake. These run under the job's lock.
 */
#ifndef GPUTRACE_TRACE_INTAKE_H
#define GPUTRACE_TRACE_INTAKE_H

#include "engine/stages/job.h"
#include "engine/store/resident_traces.h"

/* Traces that the job holds: in the cache if there is a chunk, and else on its own. */
typedef struct HeldTraces
{
	ResidentTraces *traces;
	uint64_t mask; /* as in a ProfileChunk */
	Chunk *chunk;
} HeldTraces;

typedef struct TraceIntake
{
	const TraceForm *form;
	bool (*drain)(Job *job, struct TraceIntake *intake); /* uses up what waits, to free its memory; or NULL */
	bool is_closed;
	Vector missing; /* the stored chunks that were named and were not resident */
	size_t missing_uploaded;

	/* Shared with the deriving threads. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	atomic_bool is_dropped;
	unsigned threads;
	size_t deriving_bytes;
	Vector waiting; /* HeldTraces */
	size_t owned_bytes;
	bool has_failed;
	ErrorReport failure;
} TraceIntake;

/* The most spans that one upload may have, for deriving them to fit the memory limit. One trace may have
 * more. */
uint32_t intake_max_upload_spans(void);

/* The intake is all zeroes, but for its first two members. */
bool intake_open(const Job *job, TraceIntake *intake);

/* Takes a stored chunk's traces if they are resident, and else awaits their upload. */
bool intake_take_name(Job *job, const ChunkName *name, uint64_t mask, bool *was_resident);

/* Takes over the bytes of an upload, which are passing_memory, also on failure. The number is a TracesPart's.
 */
bool intake_take_upload(Job *job, uint8_t *bytes, size_t size, uint64_t missing);

/* Waits until all is derived, and takes no more. */
bool intake_finish(TraceIntake *intake);

/* Hands over the HeldTraces that wait, for the caller to let go of. */
Vector intake_collect(TraceIntake *intake);
void intake_let_go(const TraceIntake *intake, const HeldTraces *held);

void intake_close(TraceIntake *intake);

#endif
