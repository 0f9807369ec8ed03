/*
 * The arithmetic of one span or one group. This file is both C and GLSL, so the executors cannot drift apart.
 *
 * Scores are written without branches, for the C compiler to vectorise, and tell infinities by their bits,
 * because Vulkan lets a driver assume that there are none.
 */
#ifndef GPUTRACE_FORMULAS_H
#define GPUTRACE_FORMULAS_H

#include "core/layout.h"

#ifdef VULKAN
#define FORMULA
#define EXACT precise
#define AS(type, value) type(value)
#define bits_of floatBitsToUint
#define real_of uintBitsToFloat
#else
#include "core/bytes.h"
#define FORMULA static inline __attribute__((always_inline))
#define EXACT
#define AS(type, value) ((type) (value))

FORMULA uint32_t
bits_of(float value)
{
	return load_u32(&value);
}

FORMULA float
real_of(uint32_t bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}
#endif

#define RANK_INDEX_MASK ((AS(uint64_t, 1) << RANK_INDEX_BITS) - 1u)

/* A time column holds PostgreSQL's microseconds and infinities, and for NULL a value that is no timestamp. */
#define TIME_FUTURE AS(int64_t, ~AS(uint64_t, 0) >> 1)
#define TIME_PAST (-TIME_FUTURE - 1)
#define TIME_NULL (-TIME_FUTURE)
#define TIMELINE_CODE_NULL RANK_INDEX_MASK
#define TIMELINE_CODE_FUTURE (RANK_INDEX_MASK - 1u)

/* Some devices keep subnormal numbers and some do not, so none are kept anywhere. */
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

/* An overflowed term counts even under a weight of 0, where IEEE would give NaN. */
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
score_span(uint32_t duration, uint32_t group, Peer peer, Weights weights, uint32_t two_sided)
{
	uint32_t missing = (peer.reciprocal == 0.0 ? FLAG_NO_BASELINE : 0u) |
					   (duration >= REAL_INFINITY ? FLAG_INVALID_DURATION : 0u);
	uint32_t unusable = peer.reciprocal < 0.0 ? FLAG_INVALID_BASELINE : 0u;
	EXACT float excess = flushed(real_of(duration)) - peer.mean;
	float deviations = divided(flushed(excess), peer.reciprocal);
	float distance = positive_part(real_of(bits_of(deviations) & ~(two_sided << 31)));
	EXACT float surprise = real_of(group >= GROUP_ERROR ? bits_of(1.0f) : 0u) - peer.error_rate;
	EXACT float duration_term = weights.duration * distance;
	EXACT float error_term = weights.error * magnitude(surprise);
	EXACT float score = flushed(duration_term) + flushed(error_term);

	return mark_of(score, distance, missing != 0u ? missing : unusable, weights.threshold);
}

/* Rotating a group's word brings its error down to the lowest bit. */
FORMULA uint32_t
quiet_place(uint32_t group, uint32_t last_peer)
{
	uint32_t place = group << 1 | group >> 31;

	return place < 2u * last_peer ? place : 2u * last_peer;
}

FORMULA bool
is_loud(uint32_t duration, uint32_t range)
{
	return (duration >> QUIET_SHIFT) - (range & ((1u << QUIET_SHIFT) - 1u)) >= range >> QUIET_SHIFT;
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

/* Indexes count from 0 here, and no index reaches RANK_INDEX_MASK, so no rank is 0. */
FORMULA uint64_t
rank_of(uint32_t score, uint64_t index)
{
	return (AS(uint64_t, score) << RANK_INDEX_BITS) | (RANK_INDEX_MASK - index);
}

FORMULA uint64_t
rank_index(uint64_t rank)
{
	return RANK_INDEX_MASK - (rank & RANK_INDEX_MASK);
}

FORMULA uint32_t
rank_score(uint64_t rank)
{
	return AS(uint32_t, rank >> RANK_INDEX_BITS);
}

/* The greatest of these belongs to the first span with a problem. */
#define PROBLEM_INDEX_SHIFT 28u

FORMULA uint64_t
problem_record(uint64_t index, uint32_t group, uint32_t flags)
{
	return ((RANK_INDEX_MASK - index) << PROBLEM_INDEX_SHIFT) |
		   (((group & GROUP_MASK) << FLAG_COUNT) | flags);
}

FORMULA uint64_t
cell_key(uint32_t group, uint64_t within)
{
	return (AS(uint64_t, (group & GROUP_MASK) + 1u) << CELL_GROUP_SHIFT) | within;
}

FORMULA uint32_t
cell_group(uint64_t key)
{
	return AS(uint32_t, key >> CELL_GROUP_SHIFT) - 1u;
}

/* Its top bits are the ones to use. The multipliers are odd numbers with evenly mixed bits. */
FORMULA uint32_t
cell_hash(uint64_t key)
{
	uint32_t mixed = AS(uint32_t, key) * 0x9E3779B1u + AS(uint32_t, key >> 32) * 0x85EBCA77u;

	return (mixed ^ (mixed >> 15)) * 0xC2B2AE3Du;
}

/* Invalid durations fall in the bucket after the last. */
FORMULA uint64_t
aggregate_key(uint32_t duration, uint32_t group)
{
	return cell_key(group, AS(uint64_t, duration >> SKETCH_SHIFT));
}

FORMULA uint32_t
below_bucket(uint32_t duration)
{
	return duration & ((1u << SKETCH_SHIFT) - 1u);
}

/* Rounds down for times before the origin too, as date_bin does. */
FORMULA int64_t
timeline_bucket(int64_t time, int64_t width)
{
	return time >= 0 ? time / width : -((-time - 1) / width) - 1;
}

FORMULA uint64_t
timeline_code(int64_t time, int64_t width, int64_t first_bucket)
{
	if (time == TIME_NULL)
		return TIMELINE_CODE_NULL;
	if (time == TIME_PAST)
		return AS(uint64_t, TIMELINE_CODE_PAST);
	if (time == TIME_FUTURE)
		return TIMELINE_CODE_FUTURE;
	return AS(uint64_t, timeline_bucket(time, width) - first_bucket) + TIMELINE_CODE_FIRST;
}

/* A duration is timeline_weight() * 2^(8 * class - 150), and a weight has 31 bits, so weights add exactly. */
FORMULA uint64_t
timeline_key(uint32_t duration, uint32_t group, uint32_t mark, uint64_t code)
{
	uint32_t size_class = duration >= REAL_INFINITY ? TIMELINE_CLASS_INVALID : duration >> 26;
	uint32_t problem = mark_flags(mark) != 0u ? TIMELINE_PROBLEM : 0u;

	return cell_key(group, (code << TIMELINE_CODE_SHIFT) | (problem | size_class));
}

FORMULA uint32_t
timeline_weight(uint32_t duration)
{
	uint32_t exponent = duration >> 23;
	uint32_t fraction = duration & (REAL_SMALLEST_NORMAL - 1u);

	return exponent == 0u ? fraction << 1 : (fraction | REAL_SMALLEST_NORMAL) << (exponent & 7u);
}

#endif
