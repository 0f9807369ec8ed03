/*
 * The arithmetic of one span or one group. This file is both C and GLSL, so the executors cannot drift apart.
 *
 * Scores are written without branches, for the C compiler to vectorise, and tell infinities by their bits,
 * because Vulkan lets a driver assume that there are none.
 */
#ifndef GPUTRACE_FORMULAS_H
#define GPUTRACE_FORMULAS_H

#include "core/base/columns.h"

/*
 * A mark is the result for one span or group, in 32 bits. Usually it is the score as a float, whose unused
 * sign bit says whether the threshold is reached. If there is no score, it is the bits of infinity plus
 * these flags.
 */
#define MARK_ABOVE_THRESHOLD 0x80000000u
#define FLAG_NO_BASELINE 1u
#define FLAG_INVALID_DURATION 2u
#define FLAG_INVALID_BASELINE 4u
#define FLAG_OVERFLOW 8u
#define FLAG_COUNT 4u

/* A group's baseline, as scoring needs it. */
SHARED_STRUCT(Baseline)
{
	float mean;
	float error_rate;
	double reciprocal; /* of the floored deviation; 0 for no baseline, negative for an invalid one */
};

/* A group on both sides of a comparison. An absent side is all zeroes. */
SHARED_STRUCT(Pair)
{
	double mean_reciprocal;  /* of the floored baseline mean; 0 if a side is absent */
	double count_reciprocal; /* of the floored baseline count */
	float current_mean;
	float baseline_mean;
	float current_error_rate;
	float baseline_error_rate;
	float count_distance;
	uint32_t flags;
};

SHARED_STRUCT(Comparison)
{
	float duration_delta;
	float duration_ratio;
	float error_rate_delta;
	uint32_t mark;
};

SHARED_STRUCT(Weights)
{
	uint32_t threshold; /* the bits of a float, which compare as the floats do if neither is negative */
	float duration;
	float error;
	float count;
};

/* Turns a subnormal number into 0. Only some devices keep such numbers, and all must agree. */
FORMULA float
flushed(float value)
{
	uint32_t bits = bits_of(value);

	return real_of((bits & REAL_INFINITY) == 0u ? 0u : bits);
}

FORMULA float
positive_part(float value)
{
	uint32_t bits = bits_of(value);

	return real_of(bits >= REAL_SIGN ? 0u : bits);
}

FORMULA float
magnitude(float value)
{
	return real_of(bits_of(value) & ~REAL_SIGN);
}

/*
 * Vulkan lets float division be 2.5 ULP off, enough to flip a span that sits on the threshold. A quotient of
 * two reals is never as close to a rounding boundary as this product's error, so this rounds as IEEE does.
 */
FORMULA float
divided(float dividend, double reciprocal)
{
	EXACT double quotient = AS(double, dividend) * reciprocal;

	return flushed(AS(float, quotient));
}

/*
 * Makes a mark. If the term, a part of the score before weighting, has overflowed, that is flagged even
 * where its weight is 0, because IEEE arithmetic would make the score NaN.
 */
FORMULA uint32_t
mark_of(float score, float term, uint32_t flags, uint32_t threshold)
{
	uint32_t bits = bits_of(magnitude(score));
	uint32_t largest = bits > bits_of(term) ? bits : bits_of(term);
	uint32_t overflow = largest >= REAL_INFINITY ? FLAG_OVERFLOW : 0u;
	uint32_t problem = flags != 0u ? flags : overflow;
	uint32_t scored = bits | (bits >= threshold ? MARK_ABOVE_THRESHOLD : 0u);

	return problem != 0u ? REAL_INFINITY | problem : scored;
}

FORMULA uint32_t
mark_flags(uint32_t mark)
{
	return (mark & REAL_INFINITY) == REAL_INFINITY ? mark & 15u : 0u;
}

FORMULA uint32_t
mark_score(uint32_t mark)
{
	uint32_t unscored = (mark & FLAG_OVERFLOW) != 0u ? REAL_LARGEST : 0u;

	return (mark & REAL_INFINITY) == REAL_INFINITY ? unscored : mark & ~MARK_ABOVE_THRESHOLD;
}

FORMULA uint32_t
score_span(uint32_t duration, uint32_t group, Baseline baseline, Weights weights, uint32_t two_sided)
{
	uint32_t missing = (baseline.reciprocal == 0.0 ? FLAG_NO_BASELINE : 0u) |
					   (duration >= REAL_INFINITY ? FLAG_INVALID_DURATION : 0u);
	uint32_t unusable = baseline.reciprocal < 0.0 ? FLAG_INVALID_BASELINE : 0u;
	EXACT float excess = flushed(real_of(duration)) - baseline.mean;
	float deviations = divided(flushed(excess), baseline.reciprocal);
	float distance = positive_part(real_of(bits_of(deviations) & ~(two_sided << 31)));
	EXACT float surprise = real_of(group >= GROUP_ERROR ? bits_of(1.0f) : 0u) - baseline.error_rate;
	EXACT float duration_term = weights.duration * distance;
	EXACT float error_term = weights.error * magnitude(surprise);
	EXACT float score = flushed(duration_term) + flushed(error_term);

	return mark_of(score, distance, missing != 0u ? missing : unusable, weights.threshold);
}

FORMULA Comparison
compare_pair(Pair pair, Weights weights)
{
	Comparison result;
	float ratio = divided(pair.current_mean, pair.mean_reciprocal);
	EXACT float duration_delta = pair.current_mean - pair.baseline_mean;
	EXACT float error_delta = pair.current_error_rate - pair.baseline_error_rate;
	EXACT float growth = ratio - 1.0f;
	EXACT float duration_term = weights.duration * positive_part(growth);
	EXACT float error_term = weights.error * positive_part(flushed(error_delta));
	EXACT float count_term = weights.count * divided(pair.count_distance, pair.count_reciprocal);
	EXACT float two_terms = flushed(duration_term) + flushed(error_term);
	EXACT float score = two_terms + flushed(count_term);

	result.duration_delta = flushed(duration_delta);
	result.duration_ratio = ratio;
	result.error_rate_delta = flushed(error_delta);
	result.mark = mark_of(score, ratio, pair.flags, weights.threshold);
	return result;
}

#endif
