#include "core/analysis/profiling.h"

#include <math.h>

/* A failure with none below it is the better example, however short it is. */
#define RANK_DEEPEST REAL_SIGN

static inline Sum
fixed_time(float time)
{
	double scaled = time * TIME_SCALE;

	/* The first conversion is one instruction, and serves up to two hours. */
	if (scaled < 0x1p63)
		return (uint64_t) (int64_t) scaled;
	return scaled < (double) SUM_LARGEST ? (Sum) scaled : SUM_LARGEST;
}

void
profile_add_span(Profile *profile, const TraceSpan *span, const OwnTime *time)
{
	Sum *sums = profile->sums;
	bool is_error = (span->group & GROUP_ERROR) != 0;

	if (!trace_span_has_duration(span))
	{
		sums[SUM_INVALID]++;
		return;
	}
	sums[SUM_SPANS]++;
	sums[SUM_ERRORS] += is_error;
	sums[SUM_DEEPEST_ERRORS] += is_error && !time->has_failure_below;
	sum_add(&sums[SUM_TIME], fixed_time(real_of(time->own)));
	if (profile->measure != MEASURE_OWN_TIME)
		return;

	uint64_t logarithm = (uint64_t) (log(1 + time->whole * LOG_TIME_SCALE) * LOG_SCALE);

	sums[SUM_ORPHANS] += time->is_orphan;
	sums[SUM_CHILDREN] += time->children;
	sum_add(&sums[SUM_WHOLE], fixed_time(time->whole));
	sums[SUM_LOG_WHOLE] += logarithm;
	sums[SUM_LOG_WHOLE_SQUARES] += logarithm * logarithm;
}

Example
example_of(ExampleKind kind, const TraceSpan *span, const OwnTime *time)
{
	if (!trace_span_has_duration(span) || (kind == EXAMPLE_FAILED && !(span->group & GROUP_ERROR)))
		return (Example){0};
	return (Example){span->ids[ID_TRACE],
					 time->own | (kind == EXAMPLE_FAILED && !time->has_failure_below ? RANK_DEEPEST : 0)};
}
