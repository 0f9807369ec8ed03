/* What each span adds to the profile of its group, and to that of its caller. */
#ifndef GPUTRACE_PROFILING_H
#define GPUTRACE_PROFILING_H

#include "core/analysis/labels.h"
#include "core/analysis/own_time.h"
#include "core/format/profile_builder.h"

/* Spans with all that profiles need of them. All text is UTF-8. */
typedef struct ProfiledSpans
{
	Forest forest;
	const SpanFacts *facts;
	const uint32_t *weights; /* a real's bits */
	const Text *traits;
	const Text *trace_ids;
} ProfiledSpans;

/* The builders are by group. */
void profile_spans_into(ProfileBuilder *builders, const ProfiledSpans *spans, LabelRoom *room,
						const Workspace *space);

#endif
