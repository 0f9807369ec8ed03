/* What one span adds to its group's profile. */
#ifndef GPUTRACE_PROFILING_H
#define GPUTRACE_PROFILING_H

#include "core/analysis/own_time.h"
#include "core/format/profile.h"

/* Leaves the examples and the sketch to the caller, who has the memory for them. */
void profile_add_span(Profile *profile, const TraceSpan *span, const OwnTime *time);

Example example_of(ExampleKind kind, const TraceSpan *span, const OwnTime *time);

#endif
