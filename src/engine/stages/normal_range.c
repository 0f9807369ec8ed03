#include "engine/stages/normal_range.h"

#include <float.h>

static bool
is_normal(uint32_t duration, uint32_t error, Baseline baseline, const ScorePolicy *policy)
{
	return score_span(duration, error, baseline, policy->weights, policy->two_sided != 0) <
		   policy->weights.threshold;
}

/*
 * Solving the formula for the threshold only estimates the range's ends. The range is safe because the real
 * formula is then run on both of them. If either fails, the range is empty and every span is scored.
 */
static uint32_t
range_of(Baseline baseline, uint32_t error, const ScorePolicy *policy)
{
	Weights weights = policy->weights;
	double room =
		real_of(weights.threshold) - weights.error * magnitude((error ? 1.0F : 0.0F) - baseline.error_rate);
	double radius = 0.9999 * room / (weights.duration * baseline.reciprocal);

	if (!(radius > 0 && baseline.mean + radius < FLT_MAX))
		return 0;

	bool has_floor = policy->two_sided && radius < baseline.mean;
	uint32_t low = has_floor ? (bits_of((float) (baseline.mean - radius)) >> RANGE_SHIFT) + 1 : 0;
	uint32_t end = bits_of((float) (baseline.mean + radius)) >> RANGE_SHIFT;

	if (end <= low || !is_normal((end << RANGE_SHIFT) - 1, error, baseline, policy) ||
		(policy->two_sided && !is_normal(low << RANGE_SHIFT, error, baseline, policy)))
		return 0;
	return (end - low) << RANGE_SHIFT | low;
}

void
normal_ranges_fill(uint32_t *ranges, const Baseline *baselines, size_t baseline_count,
				   const ScorePolicy *policy)
{
	for (size_t group = 0; group < baseline_count; group++)
	{
		ranges[2 * group] = range_of(baselines[group], 0, policy);
		ranges[2 * group + 1] = range_of(baselines[group], GROUP_ERROR, policy);
	}
}
