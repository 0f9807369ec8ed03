/*
 * Once a summary has met an anomaly, a span that is none, and has no problem, cannot change it. A score only
 * grows with the distance from the mean, so such quiet spans are those within a range of durations, which
 * takes one comparison to tell. Only the others, the loud ones, need to be scored.
 */
#ifndef GPUTRACE_NODE_QUIET_H
#define GPUTRACE_NODE_QUIET_H

#include "core/protocol/protocol.h"

/* Fills in two ranges for each peer, in the form and order that is_loud() and quiet_place() take. */
void quiet_ranges_fill(uint32_t *ranges, const Peer *peers, size_t peer_count, const ScorePolicy *policy);

#endif
