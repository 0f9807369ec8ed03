/*
 * A shortcut for jobs that want only the summary. Once one anomaly is known, a span that is no anomaly and
 * has no problem cannot change the summary.
 *
 * A score grows with the distance from the mean, so for each group such spans have durations within one
 * normal range, which takes one comparison to test. Only the spans outside it, the suspects, are scored.
 */
#ifndef GPUTRACE_NORMAL_RANGE_H
#define GPUTRACE_NORMAL_RANGE_H

#include "core/protocol/protocol.h"

/* Fills in two ranges for each baseline, in the form and order that is_suspect() and normal_range_index()
 * take. */
void normal_ranges_fill(uint32_t *ranges, const Baseline *baselines, size_t baseline_count,
						const ScorePolicy *policy);

#endif
