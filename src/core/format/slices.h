/*
 * A group's sums for each slice of the time that its spans start in, which show how much it moves by itself.
 *
 * Slices are 2^k microseconds long and start at multiples of that. k is the least that leaves MAX_SLICES from
 * the first span to the last. A part of some spans never needs a greater k than the whole, so they pool
 * exactly.
 */
#ifndef GPUTRACE_SLICES_H
#define GPUTRACE_SLICES_H

#include "core/base/columns.h"
#include "core/base/host.h"
#include "core/format/sums.h"

/* All but the first are weighted. */
typedef enum SliceSum
{
	SLICE_SPANS,
	SLICE_WEIGHT,
	SLICE_ERRORS,
	SLICE_LOG_OWN,
	SLICE_LOG_OWN_SQUARES,
	SLICE_SUMS
} SliceSum;

#define MAX_SLICES_BYTES (1 + 2 * sizeof(int64_t) + (size_t) MAX_SLICES * SLICE_SUMS * SUM_MAX_BYTES)

/* It starts as all zeroes. */
typedef struct Slices
{
	int64_t first_start;
	int64_t last_start;
	int shift;
	int count; /* 0 if no span has a start */
	Sum (*sums)[SLICE_SUMS];
} Slices;

/* The slices that hold these times, without their sums. */
Slices slices_between(int64_t first_start, int64_t last_start);

/* Widens the slices to hold these times. */
void slices_cover(Slices *slices, int64_t first_start, int64_t last_start, const Host *host);

/* The sums for a time that the slices hold. */
static inline Sum *
slices_at(const Slices *slices, int64_t start)
{
	return slices->sums[(start >> slices->shift) - (slices->first_start >> slices->shift)];
}

void slices_add(Slices *slices, const Slices *part, const Host *host);

/* Both return the end. Loading needs room for MAX_SLICES, and returns NULL if the bytes are malformed. */
uint8_t *slices_store(uint8_t *to, const Slices *slices);
const uint8_t *slices_load(const uint8_t *from, const uint8_t *end, Slices *slices, Sum room[][SLICE_SUMS]);

#endif
