/* Has the engine make the profiles of a source of spans, or hold its traces for explaining. */
#ifndef GPUTRACE_SPAN_PROFILES_H
#define GPUTRACE_SPAN_PROFILES_H

#include "pg/client/job.h"

#include "core/format/profile_builder.h"

typedef struct SpanProfiler SpanProfiler;

/* Reads nothing yet. */
SpanProfiler *span_profiler_create(const Source *source);

/* The same, with the attributes that an argument of the call names. It may change the source. */
SpanProfiler *span_profiler_for_explaining(Source *source, int attributes_argument);

/* Whether the source has the columns that own time needs. Packed spans always have. */
bool span_profiler_has_columns(const SpanProfiler *profiler);

/*
 * Whether some span has the ids that CHUNK_HAS_SPAN_IDS or CHUNK_HAS_PARENT_IDS stands for. It is also true
 * if there are no spans. Rows have to be read for this, and are then kept.
 */
bool span_profiler_has_ids(SpanProfiler *profiler, uint8 flag);

/* The key is the server's text, and lasts only for the visit. The bytes lie in the caller's context. */
typedef struct ProfileVisitor
{
	void (*visit)(void *context, const uint8 *key, ProfileBytes profile);
	void *context;
} ProfileVisitor;

/* Call it once. See JobRequest for the flag. */
void span_profiler_run(SpanProfiler *profiler, Measure measure, bool wants_first_version,
					   ProfileVisitor visitor);

/* The same, for a job that does something else with the profiles. Returns its generation. */
uint64 span_profiler_run_job(SpanProfiler *profiler, JobRequest request, Listener results);

/* Only sends the spans. The caller finishes the job. */
Job *span_profiler_begin_job(SpanProfiler *profiler, JobRequest request);

#endif
