/*
 * Once a summary has met an anomaly, a span that is none, and has no problem, cannot change it. A score only
 * grows with the distance from the mean, so such quiet spans are those within a range of durations, which
 * takes one comparison to tell. Only the others need to be scored.
 */
#ifndef GPUTRACE_CPU_QUIET_H
#define GPUTRACE_CPU_QUIET_H

#include "engine/cpu/kernels.h"

/* Durations whose top 16 bits are from low to before low + width. Half a word each, so that both are one
 * load. */
typedef struct QuietRange
{
	uint16_t low;
	uint16_t width;
} QuietRange;

/* Fills in two ranges for each peer: for spans without an error, and with. */
void quiet_ranges_fill(QuietRange *ranges, const ScoreArguments *arguments);

/* Lists the tile's rows that are not quiet, and counts them. */
typedef uint32_t (*LoudFinder)(const QuietRange *ranges, uint32_t last_peer, const Tile *tile,
							   uint32_t *rows);

uint32_t find_loud_rows(const QuietRange *ranges, uint32_t last_peer, const Tile *tile, uint32_t *rows);
#ifdef __x86_64__
uint32_t find_loud_rows_avx512(const QuietRange *ranges, uint32_t last_peer, const Tile *tile,
							   uint32_t *rows);
#endif

#endif
