#include "engine/stages/totals.h"

#include <math.h>

#include "core/format/sketch.h"
#include "engine/support/pool.h"

_Static_assert(GMP_NUMB_BITS == 64, "limbs are used as 64-bit words");

#define CHUNKS_PER_ITEM ((size_t) 32)

#define EXPONENTS 255
#define BUCKETS_PER_EXPONENT 64
#define UNIT_EXPONENT (-149)

typedef unsigned __int128 Wide;

typedef struct Folding
{
	Totals *totals;
	const CellTable *table;
	bool takes_out;
	size_t groups_per_item;
} Folding;

/* Sums of 24-bit significands, and of their squares, for each exponent. All zeroes between groups. */
typedef struct Moments
{
	uint64_t sums[EXPONENTS];
	Wide squares[EXPONENTS];
} Moments;

static void
add_shifted(mp_limb_t *to, mp_size_t limbs, Wide value, unsigned shift, bool takes_out)
{
	mp_limb_t shifted[3] = {(mp_limb_t) value, (mp_limb_t) (value >> 64), 0};
	mp_size_t skipped = shift / 64;

	if (shift % 64 != 0)
		mpn_lshift(shifted, shifted, 3, shift % 64);
	if (takes_out)
		mpn_sub(to + skipped, to + skipped, limbs - skipped, shifted, MIN(3, limbs - skipped));
	else
		mpn_add(to + skipped, to + skipped, limbs - skipped, shifted, MIN(3, limbs - skipped));
}

/* Each significand in a cell is its bucket's base plus the bits that the kernel summed. */
static inline void
add_cell_moments(Moments *moments, const Cell *cell, uint32_t bucket)
{
	uint32_t exponent = bucket / BUCKETS_PER_EXPONENT;
	uint64_t base =
		(bucket % BUCKETS_PER_EXPONENT) << SKETCH_SHIFT | (exponent > 0 ? REAL_SMALLEST_NORMAL : 0);

	moments->sums[exponent] += base * cell->count + cell->sum;
	moments->squares[exponent] += (Wide) (base * cell->count + 2 * cell->sum) * base + cell->extra;
}

static void
fold_moments(Total *total, Moments *moments, const CellRun *run, bool takes_out)
{
	for (uint32_t exponent = ~run->inverted_min >> 23; exponent <= run->max >> 23; exponent++)
	{
		unsigned shift = MAX(exponent, 1) - 1;

		if (moments->sums[exponent] == 0)
			continue;
		add_shifted(total->sum, SUM_LIMBS, moments->sums[exponent], shift, takes_out);
		add_shifted(total->squares, SQUARES_LIMBS, moments->squares[exponent], 2 * shift, takes_out);
		moments->sums[exponent] = 0;
		moments->squares[exponent] = 0;
	}
}

static bool
fold_sketch(Total *total, SketchBuilder *builder)
{
	if (total->sketch)
		sketch_builder_merge(builder, (Sketch){total->sketch, total->sketch_size}, 1);

	Sketch merged = sketch_builder_encode(builder, total->min, total->max);

	memory_free(total->sketch);
	total->sketch = memory_allocate(merged.size);
	total->sketch_size = merged.size;
	return total->sketch && memcpy(total->sketch, merged.bytes, merged.size);
}

static bool
fold_group(const Folding *folding, Total *total, const CellRun *run, Moments *moments, SketchBuilder *builder)
{
	const Cell *end = (const Cell *) folding->table->drained.host + run->end;
	int64_t sign = folding->takes_out ? -1 : 1;

	for (const Cell *cell = end - run->cells; cell < end; cell++)
	{
		uint32_t bucket = (uint32_t) cell->key;

		if (bucket >= SKETCH_BUCKETS)
		{
			total->invalid_count += (uint64_t) (sign * cell->count);
			continue;
		}
		total->count += (uint64_t) (sign * cell->count);
		total->errors += (uint64_t) (sign * cell->errors);
		add_cell_moments(moments, cell, bucket);
		if (builder)
			sketch_builder_add(builder, bucket, sign * cell->count);
	}
	total->min = MIN(total->min, ~run->inverted_min);
	total->max = MAX(total->max, run->max);
	fold_moments(total, moments, run, folding->takes_out);
	return !builder || fold_sketch(total, builder);
}

static void
free_total(Total **total)
{
	if (*total)
		memory_free((*total)->sketch);
	memory_free(*total);
	*total = NULL;
}

static bool
fold_some(void *context, size_t item)
{
	const Folding *folding = context;
	const CellRun *runs = folding->table->runs.host;
	Total **totals = folding->totals->groups.items;
	size_t end = MIN((item + 1) * folding->groups_per_item, folding->table->group_count);
	Moments moments = {0};
	SketchBuilder builder;

	if (folding->totals->has_sketches)
		memset(&builder, 0, offsetof(SketchBuilder, encoded));
	for (size_t group = item * folding->groups_per_item; group < end; group++)
	{
		if (runs[group].cells == 0)
			continue;
		if (!totals[group])
		{
			totals[group] = memory_allocate(sizeof(Total));
			if (!totals[group])
				return false;
			*totals[group] = (Total){.min = UINT32_MAX};
		}
		if (!fold_group(folding, totals[group], &runs[group], &moments,
						folding->totals->has_sketches ? &builder : NULL))
			return false;
		if (totals[group]->count == 0 && totals[group]->invalid_count == 0)
			free_total(&totals[group]);
	}
	return true;
}

bool
totals_fold(Totals *totals, const CellTable *table, bool takes_out)
{
	Folding folding = {totals, table, takes_out, MAX(table->group_count / 128, 32)};

	return vector_cover(&totals->groups, table->group_count, sizeof(Total *)) &&
		   pool_run(fold_some, &folding,
					(table->group_count + folding.groups_per_item - 1) / folding.groups_per_item);
}

typedef struct Widening
{
	Chunk *const *chunks;
	size_t chunk_count;
	size_t group_count;
	CellRun *runs; /* only for their extremes */
} Widening;

static bool
widen_by_chunks(void *context, size_t item)
{
	const Widening *widening = context;

	for (size_t i = item * CHUNKS_PER_ITEM; i < MIN((item + 1) * CHUNKS_PER_ITEM, widening->chunk_count); i++)
	{
		const Extremes *extremes = widening->chunks[i]->extremes.items;
		const Extremes *end = extremes + widening->chunks[i]->extremes.count;

		for (; extremes < end; extremes++)
		{
			if ((extremes->group & GROUP_MASK) >= widening->group_count)
				continue;
			ATOMIC_MAX(&widening->runs[extremes->group & GROUP_MASK].inverted_min, ~extremes->min);
			ATOMIC_MAX(&widening->runs[extremes->group & GROUP_MASK].max, extremes->max);
		}
	}
	return true;
}

bool
totals_set_extremes(Totals *totals, Chunk *const *chunks, size_t chunk_count)
{
	size_t group_count = totals->groups.count;
	Widening widening = {chunks, chunk_count, group_count,
						 memory_allocate_zeroed(group_count, sizeof(CellRun))};
	bool is_done = widening.runs && pool_run(widen_by_chunks, &widening,
											 (chunk_count + CHUNKS_PER_ITEM - 1) / CHUNKS_PER_ITEM);

	for (size_t group = 0; is_done && group < group_count; group++)
	{
		Total *total = total_of(totals, group);

		if (total)
		{
			total->min = ~widening.runs[group].inverted_min;
			total->max = widening.runs[group].max;
		}
	}
	memory_free(widening.runs);
	return is_done;
}

static long double
approximate(const mp_limb_t *limbs, int count)
{
	long double value = 0;

	while (count-- > 0)
		value = value * 0x1p64L + limbs[count];
	return value;
}

AggregateRow
total_row(const Total *total)
{
	AggregateRow row = {.count = total->count,
						.invalid_count = total->invalid_count,
						.mean = NAN,
						.stddev = NAN,
						.error_rate = NAN};
	mp_limb_t spread[SQUARES_LIMBS];
	mp_limb_t squared_sum[2 * SUM_LIMBS];

	if (total->count == 0)
		return row;

	/* count^2 * variance, with nothing lost to cancellation. */
	mpn_mul_1(spread, total->squares, SQUARES_LIMBS, total->count);
	mpn_sqr(squared_sum, total->sum, SUM_LIMBS);
	mpn_sub_n(spread, spread, squared_sum, SQUARES_LIMBS);
	row.mean = ldexp((double) (approximate(total->sum, SUM_LIMBS) / total->count), UNIT_EXPONENT);
	row.stddev = ldexp((double) (sqrtl(approximate(spread, SQUARES_LIMBS)) / total->count), UNIT_EXPONENT);
	row.error_rate = (double) total->errors / (double) total->count;
	return row;
}

void
totals_free(Totals *totals)
{
	for (size_t group = 0; group < totals->groups.count; group++)
		free_total((Total **) totals->groups.items + group);
	vector_free(&totals->groups);
}
