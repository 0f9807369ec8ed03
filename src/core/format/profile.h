/*
 * All that the search for regressions needs of one group. docs/profiles.md gives the stored bytes.
 *
 * Every sum is of integers, so one set of spans has one profile, however it was split and merged.
 */
#ifndef GPUTRACE_PROFILE_H
#define GPUTRACE_PROFILE_H

#include "core/analysis/own_time.h"
#include "core/format/sketch.h"

#define PROFILE_VERSION 1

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

/* These two leave the examples and the sketch to the caller, who has the memory for them. */
void profile_add_span(Profile *profile, const TraceSpan *span, const OwnTime *time);
bool profile_add_sums(Profile *profile, const Profile *other); /* false if it would count too many spans */

Example example_of(ExampleKind kind, const TraceSpan *span, const OwnTime *time);
bool example_is_better(Example example, Example than);

/* The most bytes that profile_write() needs. That returns how many it wrote. */
size_t profile_size_bound(const Profile *profile);
size_t profile_write(uint8_t *to, const Profile *profile);

/* Returns NULL, or what is wrong. Only this may be given bytes that it has not passed. */
const char *profile_check(const uint8_t *bytes, size_t size, bool (*is_valid_text)(Text text));

/* The result points into the bytes. */
Profile profile_read(const uint8_t *bytes, size_t size);

static inline double
profile_count(const Profile *profile, ProfileSum sum)
{
	return (double) (uint64_t) profile->sums[sum];
}

/* For a profile that has spans: a count's share of them, or the mean of SUM_TIME or SUM_WHOLE in ms. */
double profile_mean(const Profile *profile, ProfileSum sum);
Moments profile_log_whole(const Profile *profile);

#endif
