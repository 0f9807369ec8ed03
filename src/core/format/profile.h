/*
 * All that the search for regressions needs of one group. docs/profiles.md gives the stored bytes.
 *
 * Every sum is of integers, so one set of spans has one profile, however it was split and merged.
 */
#ifndef GPUTRACE_PROFILE_H
#define GPUTRACE_PROFILE_H

#include "core/base/key.h"
#include "core/format/sketch.h"

#define PROFILE_VERSION 1

#define SUM_MAX_BYTES 18
#define SUM_LARGEST (((Sum) 1 << (7 * SUM_MAX_BYTES)) - 1)

/* Times are summed in units of 2^-40 ms. */
#define TIME_SCALE 0x1p40

/* A logarithm is that of 1 + time * 2^20, so that it is never negative, in units of 2^-16. */
#define LOG_TIME_SCALE 0x1p20
#define LOG_SCALE 0x1p16

typedef enum Measure
{
	MEASURE_AUTO, /* never stored */
	MEASURE_DURATION,
	MEASURE_OWN_TIME
} Measure;

/* All but SUM_INVALID are over the spans with a valid duration. */
typedef enum ProfileSum
{
	SUM_SPANS,
	SUM_INVALID,
	SUM_ERRORS,
	SUM_DEEPEST_ERRORS, /* those with no failure below them */
	SUM_ORPHANS,
	SUM_CHILDREN,
	SUM_TIME, /* this and the rest are fixed-point numbers, which stop at their greatest value */
	SUM_WHOLE,
	SUM_LOG_WHOLE,
	SUM_LOG_WHOLE_SQUARES,
	PROFILE_SUMS
} ProfileSum;

typedef enum ExampleKind
{
	EXAMPLE_SLOWEST,
	EXAMPLE_FAILED,
	PROFILE_EXAMPLES
} ExampleKind;

typedef struct Example
{
	Text trace_id; /* NULL if there is no example */
	uint32_t rank; /* the greater is the better example, and of equals the lesser id */
} Example;

/* PostgreSQL's allocator aligns to 8 bytes only. */
typedef unsigned __int128 Sum __attribute__((aligned(8)));

/* It owns neither its examples' ids nor its sketch. It starts as all zeroes, but for its measure. */
typedef struct Profile
{
	Sum sums[PROFILE_SUMS];
	Example examples[PROFILE_EXAMPLES];
	Sketch sketch;
	Measure measure;
} Profile;

/* The mean and variance of a logarithm. */
typedef struct Moments
{
	double mean;
	double variance;
} Moments;

const char *measure_name(Measure measure);

static inline void
sum_add(Sum *sum, Sum value)
{
	*sum = *sum + value < SUM_LARGEST ? *sum + value : SUM_LARGEST;
}

/* Leaves the examples and the sketch to the caller, who has the memory for them. */
bool profile_add_sums(Profile *profile, const Profile *other); /* false if it would count too many spans */

bool example_is_better(Example example, Example than);

/* The most bytes that profile_write() needs. That returns how many it wrote. */
size_t profile_size_bound(const Profile *profile);
size_t profile_write(uint8_t *to, const Profile *profile);

/* Returns NULL, or what is wrong. */
const char *profile_check(const uint8_t *bytes, size_t size, bool (*is_valid_text)(Text text));

/* The same, but checks only what decoding needs, and not the sketch. The profile points into the bytes. */
const char *profile_read(const uint8_t *bytes, size_t size, Profile *profile);

static inline double
profile_count(const Profile *profile, ProfileSum sum)
{
	return (double) (uint64_t) profile->sums[sum];
}

/* For a profile that has spans: a count's share of them, or the mean of SUM_TIME or SUM_WHOLE in ms. */
double profile_mean(const Profile *profile, ProfileSum sum);
Moments profile_log_whole(const Profile *profile);

#endif
