/*
 * Once a summary has met an anomaly, a span that is none, and has no problem, cannot change it. A score only
 * grows with the distance from the mean, so such normal spans are those within a range of durations, which
 * takes one comparison to tell. Only the others, the suspect ones, need to be scored.
 */
#ifndef GPUTRACE_NORMAL_RANGE_H
#define GPUTRACE_NORMAL_RANGE_H

#include "core/protocol/protocol.h"

/* Fills in two ranges for each baseline, in the form and order that is_suspect() and normal_range_index()
 * take. */
void normal_ranges_fill(uint32_t *ranges, const Baseline *baselines, size_t baseline_count,
						const ScorePolicy *policy);

#endif
