#include "engine/stages/quiet.h"

#include <float.h>

static bool
is_quiet(uint32_t duration, uint32_t error, Peer peer, const ScorePolicy *policy)
{
	return score_span(duration, error, peer, policy->weights, policy->two_sided != 0) <
		   policy->weights.threshold;
}

/* The ends are only estimated. What makes the range safe is that the formula itself finds both of them quiet.
 */
static uint32_t
range_of(Peer peer, uint32_t error, const ScorePolicy *policy)
{
	Weights weights = policy->weights;
	double room =
		real_of(weights.threshold) - weights.error * magnitude((error ? 1.0F : 0.0F) - peer.error_rate);
	double radius = 0.9999 * room / (weights.duration * peer.reciprocal);

	if (!(radius > 0 && peer.mean + radius < FLT_MAX))
		return 0;

	bool has_floor = policy->two_sided && radius < peer.mean;
	uint32_t low = has_floor ? (bits_of((float) (peer.mean - radius)) >> QUIET_SHIFT) + 1 : 0;
	uint32_t end = bits_of((float) (peer.mean + radius)) >> QUIET_SHIFT;

	if (end <= low || !is_quiet((end << QUIET_SHIFT) - 1, error, peer, policy) ||
		(policy->two_sided && !is_quiet(low << QUIET_SHIFT, error, peer, policy)))
		return 0;
	return (end - low) << QUIET_SHIFT | low;
}

void
quiet_ranges_fill(uint32_t *ranges, const Peer *peers, size_t peer_count, const ScorePolicy *policy)
{
	for (size_t group = 0; group < peer_count; group++)
	{
		ranges[2 * group] = range_of(peers[group], 0, policy);
		ranges[2 * group + 1] = range_of(peers[group], GROUP_ERROR, policy);
	}
}
