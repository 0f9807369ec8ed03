/*
 * The integers that a span adds to a profile's sums. This file is both C and GLSL, and needs no library, so
 * every machine makes the same bytes of the same spans.
 */
#ifndef GPUTRACE_TERMS_H
#define GPUTRACE_TERMS_H

#include "core/base/columns.h"

/* Before its logarithm is taken, a whole time gains 2^-20 ms and an own time 2^-6 ms. */
#define LOG_WHOLE_OFFSET_BITS 20u
#define LOG_OWN_OFFSET_BITS 6u

/* A failure with none below it is the better example, however short it is. */
#define RANK_DEEPEST REAL_SIGN

/*
 * ln(1 + time * 2^offset_bits) in units of 2^-16, to within 0.0002. The exponent gives the whole part of the
 * binary logarithm, and a polynomial the rest: log2(1 + f) is nearly f + f (1 - f) (0.4380 - 0.2366 f +
 * 0.0803 f^2).
 */
FORMULA uint32_t
fixed_log(float time, uint32_t offset_bits)
{
	uint32_t offset = (127u - offset_bits) << 23;
	EXACT float sum = time + real_of(offset);
	uint32_t bits = (bits_of(sum) - offset) >> 7;
	uint32_t f = bits & 0xFFFFu;
	uint32_t factor = 28705u - (((15506u - ((5263u * f) >> 16)) * f) >> 16);
	uint32_t binary = bits + ((((f * (65536u - f)) >> 16) * factor) >> 16);

	return AS(uint32_t, (AS(uint64_t, binary) * 2977044472u) >> 32); /* times ln 2 */
}

/* In units of 2^-8, from 1 to 2^32 - 256. A weight that is no positive number counts as 1. */
FORMULA uint32_t
fixed_weight(uint32_t bits)
{
	if (bits == 0u || bits >= REAL_INFINITY)
		return 256u;
	if (bits >= bits_of(16777216.0f))
		return 0xFFFFFF00u;

	EXACT float scaled = real_of(bits) * 256.0f;
	uint32_t whole = AS(uint32_t, scaled);
	EXACT float rest = scaled - AS(float, whole);

	return whole == 0u || rest >= 0.5f ? whole + 1u : whole;
}

#endif
