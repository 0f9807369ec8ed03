/* What the forms that whole traces take on an executor have in common. */
#ifndef GPUTRACE_RESIDENT_TRACES_H
#define GPUTRACE_RESIDENT_TRACES_H

#include "core/format/profile.h"
#include "engine/executor/cpu/memory.h"
#include "engine/store/cache.h"

/* The first member of each form. */
typedef struct ResidentTraces
{
	uint32_t span_count;
	Buffer *records;
	size_t host_bytes;
} ResidentTraces;

typedef struct TraceForm
{
	PartKind part;

	/* The bytes are a backend's upload. NULL on failure, or once *is_dropped. Any thread may call it. */
	ResidentTraces *(*create)(Executor *executor, const uint8_t *bytes, size_t size, Measure measure,
							  const atomic_bool *is_dropped);
	void (*free)(void *traces);
} TraceForm;

#endif
