#include "engine/cpu/quiet.h"

#include <float.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define RANGE_SHIFT 16u

static bool
is_quiet(uint32_t duration, uint32_t error, Peer peer, const ScoreArguments *arguments)
{
	return score_span(duration, error, peer, arguments->weights, arguments->two_sided) <
		   arguments->weights.threshold;
}

/* The ends are only estimated. What makes the range safe is that the formula itself finds both of them quiet.
 */
static QuietRange
range_of(Peer peer, uint32_t error, const ScoreArguments *arguments)
{
	Weights weights = arguments->weights;
	double room =
		real_of(weights.threshold) - weights.error * magnitude((error ? 1.0F : 0.0F) - peer.error_rate);
	double radius = 0.9999 * room / (weights.duration * peer.reciprocal);

	if (!(radius > 0 && peer.mean + radius < FLT_MAX))
		return (QuietRange){0};

	bool has_floor = arguments->two_sided && radius < peer.mean;
	uint32_t low = has_floor ? (bits_of((float) (peer.mean - radius)) >> RANGE_SHIFT) + 1 : 0;
	uint32_t end = bits_of((float) (peer.mean + radius)) >> RANGE_SHIFT;

	if (end <= low || !is_quiet(low << RANGE_SHIFT, error, peer, arguments) ||
		!is_quiet((end << RANGE_SHIFT) - 1, error, peer, arguments))
		return (QuietRange){0};
	return (QuietRange){(uint16_t) low, (uint16_t) (end - low)};
}

void
quiet_ranges_fill(QuietRange *ranges, const ScoreArguments *arguments)
{
	const Peer *peers = pointer_at(arguments->peers);

	for (size_t group = 0; group <= arguments->last_peer; group++)
	{
		ranges[2 * group] = range_of(peers[group], 0, arguments);
		ranges[2 * group + 1] = range_of(peers[group], GROUP_ERROR, arguments);
	}
}

/* Rotating a group's word brings its error down to the lowest bit, and so gives its range's place. */
static inline uint32_t
append_loud_rows(const QuietRange *ranges, uint32_t last_peer, const Tile *tile, uint32_t first,
				 uint32_t *rows)
{
	const uint32_t *durations = pointer_at(tile->durations);
	const uint32_t *groups = pointer_at(tile->groups);
	size_t end = tile->count;
	size_t count = 0;

	for (size_t row = first; row < end; row++)
	{
		QuietRange range = ranges[MIN(groups[row] << 1 | groups[row] >> 31, 2 * last_peer)];

		rows[count] = (uint32_t) row;
		count += (durations[row] >> RANGE_SHIFT) - range.low >= range.width;
	}
	return (uint32_t) count;
}

uint32_t
find_loud_rows(const QuietRange *ranges, uint32_t last_peer, const Tile *tile, uint32_t *rows)
{
	return append_loud_rows(ranges, last_peer, tile, 0, rows);
}

#ifdef __x86_64__
#define LANES 16u

/* The hardware's own prefetching stops at each 4 KiB, and the gathers leave it little room to run ahead. */
#define PREFETCH_SPANS 512u

__attribute__((target("avx512f,popcnt"))) uint32_t
find_loud_rows_avx512(const QuietRange *ranges, uint32_t last_peer, const Tile *tile, uint32_t *rows)
{
	const uint32_t *durations = pointer_at(tile->durations);
	const uint32_t *groups = pointer_at(tile->groups);
	const __m512i last = _mm512_set1_epi32((int) (2 * last_peer));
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
		__mmask16 loud = _mm512_cmpge_epu32_mask(above_low, _mm512_srli_epi32(range, RANGE_SHIFT));

		__builtin_prefetch(pointer_at(tile->durations + (row + PREFETCH_SPANS) * sizeof(uint32_t)));
		__builtin_prefetch(pointer_at(tile->groups + (row + PREFETCH_SPANS) * sizeof(uint32_t)));
		_mm512_storeu_si512(rows + count, _mm512_maskz_compress_epi32(loud, numbers));
		count += (uint32_t) __builtin_popcount(loud);
		numbers = _mm512_add_epi32(numbers, _mm512_set1_epi32(LANES));
	}
	return count + append_loud_rows(ranges, last_peer, tile, row, rows + count);
}
#endif
