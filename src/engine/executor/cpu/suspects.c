#include "engine/executor/cpu/suspects.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

static inline uint32_t
find_suspect_rows_from(const ScoreArguments *arguments, const Tile *tile, uint32_t first, uint32_t *rows)
{
	const uint32_t *durations = pointer_at(tile->durations);
	const uint32_t *groups = pointer_at(tile->groups);
	const uint32_t *ranges = pointer_at(arguments->normal_ranges);
	const uint32_t last_baseline = arguments->last_baseline;
	size_t end = tile->count;
	size_t count = 0;

	for (size_t row = first; row < end; row++)
	{
		rows[count] = (uint32_t) row;
		count += is_suspect(durations[row], ranges[normal_range_index(groups[row], last_baseline)]);
	}
	return (uint32_t) count;
}

uint32_t
find_suspect_rows(const ScoreArguments *arguments, const Tile *tile, uint32_t *rows)
{
	return find_suspect_rows_from(arguments, tile, 0, rows);
}

#ifdef __x86_64__
#define LANES 16u

/* The hardware's own prefetching stops at each 4 KiB, and the gathers leave it little room to run ahead. */
#define PREFETCH_SPANS 512u

__attribute__((target("avx512f,popcnt"))) uint32_t
find_suspect_rows_avx512(const ScoreArguments *arguments, const Tile *tile, uint32_t *rows)
{
	const uint32_t *ranges = pointer_at(arguments->normal_ranges);
	const uint32_t *durations = pointer_at(tile->durations);
	const uint32_t *groups = pointer_at(tile->groups);
	const __m512i last = _mm512_set1_epi32((int) (2 * arguments->last_baseline));
	const uint32_t end = tile->count;
	__m512i numbers = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
	uint32_t count = 0;
	uint32_t row = 0;

	for (; row + LANES <= end; row += LANES)
	{
		__m512i places = _mm512_min_epu32(_mm512_rol_epi32(_mm512_loadu_si512(groups + row), 1), last);
		__m512i range = _mm512_i32gather_epi32(places, ranges, sizeof(*ranges));
		__m512i above_low =
			_mm512_sub_epi32(_mm512_srli_epi32(_mm512_loadu_si512(durations + row), RANGE_SHIFT),
							 _mm512_and_si512(range, _mm512_set1_epi32(UINT16_MAX)));
		__mmask16 suspect = _mm512_cmpge_epu32_mask(above_low, _mm512_srli_epi32(range, RANGE_SHIFT));

		__builtin_prefetch(pointer_at(tile->durations + (row + PREFETCH_SPANS) * sizeof(uint32_t)));
		__builtin_prefetch(pointer_at(tile->groups + (row + PREFETCH_SPANS) * sizeof(uint32_t)));
		_mm512_storeu_si512(rows + count, _mm512_maskz_compress_epi32(suspect, numbers));
		count += (uint32_t) __builtin_popcount(suspect);
		numbers = _mm512_add_epi32(numbers, _mm512_set1_epi32(LANES));
	}
	return count + find_suspect_rows_from(arguments, tile, row, rows + count);
}
#endif
