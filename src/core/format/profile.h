/*
 * All that the search for regressions needs of one group. docs/profiles.md gives the stored bytes.
 *
 * Every sum is of integers, so one set of spans has one profile, however it was split and merged.
 *
 * Version 2 is a version 1 profile, with that version's own time, followed by slices and tallies. So where a
 * version 1 profile is pooled or compared with it, like meets like.
 */
#ifndef GPUTRACE_PROFILE_H
#define GPUTRACE_PROFILE_H

#include "core/format/slices.h"
#include "core/format/tally.h"

#define PROFILE_VERSION 2

typedef enum Measure
{
	MEASURE_AUTO, /* never stored */
	MEASURE_DURATION,
	MEASURE_OWN_TIME
} Measure;

/* The sums of version 1, which know no weights. All but SUM_INVALID are over the spans with a valid duration.
 */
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

typedef enum TallyKind
{
	TALLY_CONTEXTS, /* the different things that share the group's name, such as statements */
	TALLY_CALLS,    /* what its clean spans wait for */
	TALLY_ENTRIES,  /* the entry points that wait for it */
	TALLY_FAILURES, /* the kinds of its errors */
	TALLY_KINDS
} TallyKind;

/* Labels lose their last fields first, so those that may have the most values come last. */
typedef enum ContextField
{
	CONTEXT_ROLE, /* the span's kind, and whether it is an entry point */
	CONTEXT_DEPLOYMENT,
	CONTEXT_PEER,
	CONTEXT_REQUEST,
	CONTEXT_STATEMENT,
	CONTEXT_HANDLER, /* the operation at which the trace entered the span's service */
	CONTEXT_PATH,
	CONTEXT_FIELDS
} ContextField;

/* In every tally, each term is multiplied by its span's weight unless the sum counts "seen" spans. */
typedef enum ContextSum
{
	CONTEXT_SEEN,
	CONTEXT_WEIGHT,
	CONTEXT_WEIGHT_SQUARES,
	CONTEXT_ERRORS,
	CONTEXT_DEEPEST_ERRORS,
	CONTEXT_ORPHANS,
	CONTEXT_REMOTE_CALLS,
	CONTEXT_CHILDREN,
	CONTEXT_STEPS,
	CONTEXT_STEP_SQUARES,
	CONTEXT_ITEMS, /* in the batch that the span works on */
	CONTEXT_OWN,
	CONTEXT_WHOLE,
	CONTEXT_TOTAL,
	CONTEXT_COVERED,
	CONTEXT_LOG_WHOLE,
	CONTEXT_LOG_WHOLE_SQUARES,
	CONTEXT_SUMS
} ContextSum;

/* The labels of calls and of entry points start with a group. */
typedef enum GroupField
{
	GROUP_SERVICE,
	GROUP_FOLDED_OPERATION,
	GROUP_OPERATION, /* NULL unless folding changes it */
	GROUP_FIELDS,
	CALL_PEER = GROUP_FIELDS,
	CALL_STATEMENT,
	CALL_CONTEXT, /* the first of the fields of the caller's context */
	CALL_FIELDS = CALL_CONTEXT + CONTEXT_FIELDS
} GroupField;

/* Weighted by the caller's weight. */
typedef enum CallSum
{
	CALL_WEIGHT,
	CALL_SQUARES, /* each call adds the number of its caller's calls of that group */
	CALL_INSIDE,
	CALL_SUMS
} CallSum;

typedef enum EntrySum
{
	ENTRY_WEIGHT,
	ENTRY_DEEPEST_ERRORS,
	ENTRY_OWN,
	ENTRY_SUMS
} EntrySum;

typedef enum FailureField
{
	FAILURE_STATUS,
	FAILURE_TYPE,
	FAILURE_MESSAGE,
	FAILURE_FIELDS
} FailureField;

typedef enum FailureSum
{
	FAILURE_WEIGHT,
	FAILURE_DEEPEST_SEEN,
	FAILURE_SUMS
} FailureSum;

#define MAX_CONTEXT_ROWS 96
#define MAX_CALL_ROWS 256
#define MAX_ENTRY_ROWS 256
#define MAX_FAILURE_ROWS 32

extern const TallyShape tally_shapes[TALLY_KINDS];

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

/* A stored profile, opened. It points into the bytes. */
typedef struct Profile
{
	int version;
	Measure measure;
	Sum sums[PROFILE_SUMS];
	Example examples[PROFILE_EXAMPLES];
	Sketch sketch;

	/* In version 1 these are empty. */
	Tally tallies[TALLY_KINDS];
	const uint8_t *slices;
	const uint8_t *end;
} Profile;

const char *measure_name(Measure measure);

bool example_is_better(Example example, Example than);

/* Whether its counts, and the sum of its weights, are within MAX_SKETCH_COUNT. */
bool profile_counts_fit(const Sum sums[PROFILE_SUMS], Sum weight);

/* Returns NULL, or what is wrong. */
const char *profile_check(const uint8_t *bytes, size_t size, bool (*is_valid_text)(Text text));

/* The same, but checks only that the parts lie within the bytes. Reading a part that is damaged stops early.
 */
const char *profile_read(const uint8_t *bytes, size_t size, Profile *profile);

Slices profile_slices(const Profile *profile, Sum room[MAX_SLICES][SLICE_SUMS]);

/* The sum of one of the contexts' sums. */
Sum profile_total(const Profile *profile, ContextSum sum);

static inline double
profile_count(const Profile *profile, ProfileSum sum)
{
	return profile ? sum_value(profile->sums[sum]) : 0;
}

#endif
