/* How kernels pack ranks, problems and the keys of cells into words. This file is both C and GLSL. */
#ifndef GPUTRACE_ENCODINGS_H
#define GPUTRACE_ENCODINGS_H

#include "core/protocol/layout.h"

#define RANK_INDEX_MASK ((AS(uint64_t, 1) << RANK_INDEX_BITS) - 1u)
#define TIMELINE_CODE_NULL RANK_INDEX_MASK
#define TIMELINE_CODE_FUTURE (RANK_INDEX_MASK - 1u)

/*
 * A group has two normal ranges: for spans without an error, and with one. The error is the top bit of the
 * group's word, so rotating the word left gives 2 * group + error.
 */
FORMULA uint32_t
normal_range_index(uint32_t group, uint32_t last_baseline)
{
	uint32_t place = group << 1 | group >> 31;

	return place < 2u * last_baseline ? place : 2u * last_baseline;
}

FORMULA bool
is_suspect(uint32_t duration, uint32_t range)
{
	return (duration >> RANGE_SHIFT) - (range & ((1u << RANGE_SHIFT) - 1u)) >= range >> RANGE_SHIFT;
}

/* A span's index counts from 0 and stays below RANK_INDEX_MASK, so the rank 0 can stand for no span. */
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

/*
 * A problem record packs a span's inverted index, group and flags. An atomic maximum over such records thus
 * finds the first span with a problem.
 */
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

/* Use the top bits of the hash, which are the best mixed. The multipliers are arbitrary odd numbers. */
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

/*
 * Floats cannot be summed exactly, but integers can. So a duration is split into a 31-bit weight and a size
 * class, with duration = weight * 2^(8 * class - 150), and each class has a cell of its own.
 */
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
