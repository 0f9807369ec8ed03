/* Looks up the bits of records' places in a mask. */
#ifndef GPUTRACE_CPU_MASK_LOOKUP_H
#define GPUTRACE_CPU_MASK_LOOKUP_H

#include "engine/executor/cpu/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define LOOKUP_RECORDS 64u

static inline uint32_t
mask_bit(const uint32_t *mask, uint32_t place)
{
	return mask[(place & PLACE_BIT_MASK) / 32] >> (place % 32) & 1;
}

/* Of at most LOOKUP_RECORDS places. It gives each bit twice: in a word of its own, and in the result. */
typedef uint64_t (*Lookup)(const uint32_t *mask, const uint32_t *places, uint32_t count, uint32_t *bits);

static inline uint64_t
look_up_singly(const uint32_t *mask, const uint32_t *places, uint32_t count, uint32_t *bits)
{
	uint64_t all = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		bits[i] = mask_bit(mask, places[i]);
		all |= (uint64_t) bits[i] << i;
	}
	return all;
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

/* The places of a segment lie close together, so one register's worth of the mask mostly serves eight. */
AVX2 static inline uint64_t
look_up_avx2(const uint32_t *mask, const uint32_t *places, uint32_t count, uint32_t *bits)
{
	uint64_t all = 0;
	uint32_t i = 0;

	_Static_assert(MASK_PADDING_BYTES >= sizeof(__m256i), "it may read beyond a mask's end");
	for (; i + 8 <= count; i += 8)
	{
		uint32_t first_word = MAX((places[i] & PLACE_BIT_MASK) / 32, 1) - 1;
		__m256i eight = _mm256_loadu_si256((const __m256i *) (places + i));
		__m256i offsets = _mm256_sub_epi32(_mm256_and_si256(eight, _mm256_set1_epi32(PLACE_BIT_MASK)),
										   _mm256_set1_epi32((int) first_word * 32));

		if (!_mm256_testz_si256(offsets, _mm256_set1_epi32(~0xFF)))
			break;

		__m256i words = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *) (mask + first_word)),
													_mm256_srli_epi32(offsets, 5));
		__m256i signs = _mm256_sllv_epi32(words, _mm256_andnot_si256(offsets, _mm256_set1_epi32(31)));

		_mm256_storeu_si256((__m256i *) (bits + i), _mm256_srli_epi32(signs, 31));
		all |= (uint64_t) _mm256_movemask_ps(_mm256_castsi256_ps(signs)) << i;
	}
	return i == count ? all : all | look_up_singly(mask, places + i, count - i, bits + i) << i;
}
#endif

#endif
