/* One task of the profile kernel, which a thread has to itself, and the two ways to add up its records. */
#ifndef GPUTRACE_CPU_PROFILE_TASK_H
#define GPUTRACE_CPU_PROFILE_TASK_H

#include "engine/executor/cpu/mask_lookup.h"

#include "core/format/profile.h"

_Static_assert(SPANS_SEEN_ERRORS == CONTEXT_SUMS && SLICE_WORDS == SLICE_SUMS * SUM_WORDS,
			   "the kernel's sums are those of a profile");

#define CACHE_LINE_BYTES 64

/* What a side has so far. Its buckets and examples go straight to its output. */
typedef struct SideSums
{
	uint64_t *output;
	uint32_t inverted_min;
	uint32_t max;
	int64_t first_start;
	int64_t last_start;
	Sum sums[SPANS_SUMS];
	Sum slices[MAX_SLICES][SLICE_SUMS];
} SideSums;

typedef struct TaskWork
{
	ProfileTask task;
	const TaskPart *parts;
	int shift; /* of its slices */
	SideSums sides[MAX_SIDES];
} TaskWork;

void add_even_records(TaskWork *work);
void add_uneven_records(TaskWork *work);

static inline void
add_to_slice(Sum *sums, uint32_t own, uint32_t place, uint64_t weight)
{
	uint64_t logarithm = fixed_log(real_of(own), LOG_OWN_OFFSET_BITS);

	sums[SLICE_SPANS]++;
	sums[SLICE_WEIGHT] += weight;
	sums[SLICE_LOG_OWN] += weight * logarithm;
	sums[SLICE_LOG_OWN_SQUARES] += (Sum) (weight * logarithm) * logarithm;
	if (place & PLACE_ERROR)
		sums[SLICE_ERRORS] += weight;
}

static inline Sum *
slice_at(const TaskWork *work, SideSums *side, int64_t start)
{
	return side->slices[(start >> work->shift) - (work->task.first_start >> work->shift)];
}

/* The examples are those of the record's part. */
static inline void
offer_examples(uint64_t examples[PROFILE_EXAMPLES], const SpanRecord *record)
{
	uint32_t deepest = record->place & PLACE_DEEPEST_ERROR ? RANK_DEEPEST : 0;

	if (record->trace == 0)
		return;
	examples[EXAMPLE_SLOWEST] = MAX(examples[EXAMPLE_SLOWEST], example_word(record->own, record->trace));
	if (record->place & PLACE_ERROR)
		examples[EXAMPLE_FAILED] =
			MAX(examples[EXAMPLE_FAILED], example_word(record->own | deepest, record->trace));
}

static inline uint64_t *
examples_of(const TaskWork *work, const SideSums *side, const TaskPart *part)
{
	return side->output + OUTPUT_EXAMPLES + PROFILE_EXAMPLES * (part - work->parts);
}

#endif
