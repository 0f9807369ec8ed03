/*
 * Each group's counts, moments and sketch, on the host. The moments are integers wide enough for any reals,
 * so they are exact: the order of spans cannot change them, and spans can be taken out again.
 */
#ifndef GPUTRACE_TOTALS_H
#define GPUTRACE_TOTALS_H

#include <gmp.h>

#include "engine/stages/cell_table.h"

/* In units of 2^-149, a real has up to 277 bits and its square 554, and there are under 2^33 spans. */
#define SUM_LIMBS 5
#define SQUARES_LIMBS 10

typedef struct Total
{
	uint64_t count;
	uint64_t invalid_count;
	uint64_t errors;
	uint32_t min;
	uint32_t max;
	mp_limb_t sum[SUM_LIMBS];
	mp_limb_t squares[SQUARES_LIMBS];
	uint8_t *sketch; /* the min and max within it may be out of date */
	size_t sketch_size;
} Total;

typedef struct Totals
{
	Vector groups; /* pointers to Totals by group; NULL where there are no spans */
	bool has_sketches;
} Totals;

/* Adds a drained table's cells, or takes them out. Taking out leaves min and max too wide. */
bool totals_fold(Totals *totals, const CellTable *table, bool takes_out);

/* Sets every min and max from the chunks that the totals now cover. */
bool totals_set_extremes(Totals *totals, Chunk *const *chunks, size_t chunk_count);

AggregateRow total_row(const Total *total);

void totals_free(Totals *totals);

static inline Total *
total_of(const Totals *totals, size_t group)
{
	return group < totals->groups.count ? ((Total **) totals->groups.items)[group] : NULL;
}

#endif
