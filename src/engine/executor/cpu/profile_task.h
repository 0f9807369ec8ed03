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
	uint32_t best_ranks[PROFILE_EXAMPLES];
	int64_t first_start;
	int64_t last_start;
	Sum sums[SPANS_SUMS];
	Sum slices[MAX_SLICES][SLICE_SUMS];
} SideSums;

typedef struct TaskWork
{
	ProfileTask task;
	const TaskPart *parts;
	const ProfileChunk *chunks;
	int shift; /* of its slices */
	SideSums sides[MAX_SIDES];
} TaskWork;

void add_even_records(TaskWork *work);
void add_uneven_records(TaskWork *work);

static inline const SpanRecord *
spans_of(const TaskWork *work, const TaskPart *part)
{
	return (const SpanRecord *) pointer_at(work->chunks[part->chunk].spans) + part->first;
}

static inline const TallyRecord *
tallies_of(const TaskWork *work, const TaskPart *part)
{
	return (const TallyRecord *) pointer_at(work->chunks[part->chunk].tallies) + part->first;
}

static inline const SpanExtra *
extra_at(const TaskWork *work, const TaskPart *part, uint32_t place)
{
	return (const SpanExtra *) pointer_at(work->chunks[part->chunk].extras) + (place & PLACE_BIT_MASK);
}

static inline uint64_t
mask_of(const TaskWork *work, const TaskPart *part, uint32_t side)
{
	return work->chunks[part->chunk].masks[side];
}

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

/* The shift is unsigned, since AVX2 has no other for 64 bits. */
static inline uint32_t
slice_number(const TaskWork *work, int64_t start)
{
	return (uint32_t) ((ordered_start(start) >> work->shift) -
					   (ordered_start(work->task.first_start) >> work->shift));
}

static inline void
offer_example(const TaskWork *work, SideSums *side, ExampleKind kind, uint32_t rank, const TaskPart *part,
			  uint32_t place)
{
	uint32_t trace = rank >= side->best_ranks[kind] ? extra_at(work, part, place)->trace : 0;

	if (trace == 0)
		return;

	uint64_t *best = side->output + OUTPUT_EXAMPLES + PROFILE_EXAMPLES * (part - work->parts) + kind;

	side->best_ranks[kind] = rank;
	*best = MAX(*best, example_word(rank, trace));
}

static inline void
offer_examples(const TaskWork *work, SideSums *side, const TaskPart *part, const SpanRecord *record)
{
	offer_example(work, side, EXAMPLE_SLOWEST, record->own, part, record->place);
	if (record->place & PLACE_ERROR)
		offer_example(work, side, EXAMPLE_FAILED, failure_rank(*record), part, record->place);
}

#endif
