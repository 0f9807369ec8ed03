/* Whole traces as columns, in which each span knows its parent's place. */
#ifndef GPUTRACE_FOREST_H
#define GPUTRACE_FOREST_H

#include "core/base/columns.h"
#include "core/base/span_kind.h"

#define NO_SPAN UINT32_MAX

/* A span's flags: its SpanKind, and these. */
#define SPAN_KIND_MASK 7u
#define SPAN_IS_ORPHAN 8u /* it names a parent that is not there */
#define SPAN_IS_REPEAT                                                                                       \
	16u /* it is an exact copy of the span that stands as its parent, and has no children */
#define SPAN_IS_UNCOUNTED 32u /* a filter leaves it out; no stored chunk has this */

typedef struct Forest
{
	uint32_t count;
	uint32_t group_count;
	const uint8_t *const *keys; /* by group */
	const uint32_t *parents;    /* or NO_SPAN; they form no cycle */
	const uint8_t *flags;
	const uint32_t *durations; /* a real's bits, in ms; REAL_INFINITY or more if it is invalid */
	const uint32_t *groups;    /* with GROUP_ERROR */
	const int64_t *starts;     /* as in a time column */
} Forest;

static inline bool
forest_has_duration(const Forest *forest, uint32_t span)
{
	return forest->durations[span] < REAL_INFINITY;
}

static inline double
forest_duration(const Forest *forest, uint32_t span)
{
	return real_of(forest->durations[span]);
}

static inline SpanKind
forest_kind(const Forest *forest, uint32_t span)
{
	return forest->flags[span] & SPAN_KIND_MASK;
}

static inline bool
forest_is_error(const Forest *forest, uint32_t span)
{
	return (forest->groups[span] & GROUP_ERROR) != 0;
}

static inline uint32_t
forest_group(const Forest *forest, uint32_t span)
{
	return forest->groups[span] & GROUP_MASK;
}

static inline const uint8_t *
forest_key(const Forest *forest, uint32_t span)
{
	return forest->keys[forest_group(forest, span)];
}

#endif
