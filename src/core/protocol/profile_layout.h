/*
 * What the profile kernels read and write. This file is both C and GLSL, like layout.h.
 *
 * When a chunk's traces become resident, the engine derives a record for each span and each call, and sorts
 * the records so that those of one row of a profile's tally lie together, in a segment. A task names the
 * segments of one such row, across chunks. One workgroup or thread adds up a task, so that no two share a
 * sum. Where two filters pick from the same chunks, a task has a side for each, and reads the records once.
 */
#ifndef GPUTRACE_PROFILE_LAYOUT_H
#define GPUTRACE_PROFILE_LAYOUT_H

#include "core/analysis/terms.h"

/* A thread of a workgroup gets at most 256 records of a task, so 56-bit terms add up within 64 bits. */
#define MAX_TASK_RECORDS 65536u

/*
 * Records are even if they have one weight, a start each, no high counts, and only times below this: 65,536
 * ms, as a real's bits. Most are, and their sums are narrow.
 */
#define EVEN_TIME_LIMIT 0x47800000u

/* A record's place: the number of its span's bit in a mask and of its SpanExtra, and these. */
#define PLACE_BIT_MASK 0x003FFFFFu
#define PLACE_ERROR 0x01000000u
#define PLACE_DEEPEST_ERROR 0x02000000u
#define PLACE_ORPHAN 0x04000000u
#define PLACE_REMOTE_CALL 0x08000000u

/* A span's counts share a word: its children, then its steps, then its items. Another has their higher bits.
 */
#define COUNT_BITS 11u
#define COUNT_MASK 0x7FFu
#define ITEM_BITS 10u

/* The kernels are bound by memory, most of all on a GPU whose clock has fallen, so this is kept small. */
SHARED_STRUCT(SpanRecord)
{
	uint32_t own; /* this and the next three are the bits of a real that is not negative */
	uint32_t whole;
	uint32_t total;
	uint32_t covered;
	int64_t start;
	uint32_t place;
	uint32_t counts;
};

/* What even records seldom need. */
SHARED_STRUCT(SpanExtra)
{
	uint32_t earlier_own;
	uint32_t weight;
	uint32_t trace; /* its id's place among the chunk's, in order, from 1; or 0 */
	uint32_t high_counts;
};

/* Which is 0 for children, 1 for steps and 2 for items. */
FORMULA uint32_t
count_in(uint32_t counts, uint32_t high_counts, uint32_t which)
{
	return (counts >> which * COUNT_BITS & COUNT_MASK) | (high_counts >> which * COUNT_BITS & COUNT_MASK)
															 << (which < 2u ? COUNT_BITS : ITEM_BITS);
}

/* For the tallies that have no sketch. Its weight is that of the span at its place. */
SHARED_STRUCT(TallyRecord)
{
	uint32_t time;
	uint32_t place;
	uint32_t count;
};

#define MAX_SIDES 2u

/* A mask is the address of a bit for each span of the chunk, or one of these. */
#define ALL_COUNT 0u
#define NONE_COUNT 1u

/* These are addresses. */
SHARED_STRUCT(ProfileChunk)
{
	uint64_t spans;
	uint64_t tallies;
	uint64_t extras;
	uint64_t masks[MAX_SIDES];
};

/* Some records of one segment. */
SHARED_STRUCT(TaskPart)
{
	uint32_t chunk;
	uint32_t first;
	uint32_t count;
	uint32_t before; /* the records of the task's earlier parts */
};

#define TASK_SPANS 1u         /* its records are SpanRecords */
#define TASK_FIRST_VERSION 2u /* which count once each, with their earlier_own */
#define TASK_MASKED 4u        /* the records that count may start within a shorter time than the task's */
#define TASK_TWO_SIDES 8u     /* the second side's output follows the first's */

SHARED_STRUCT(ProfileTask)
{
	uint64_t output_start; /* the place of its first word */
	int64_t first_start;   /* of its records; greater than the last if none has a start */
	int64_t last_start;
	uint32_t first_part;
	uint32_t part_count;
	uint32_t record_count;
	uint32_t flags;
	uint32_t first_bucket; /* the least that a time falls in, but for that of zero */
	uint32_t
		bucket_count; /* with that of zero, which comes first; or 0 to list each record's time and weight */
	uint32_t slice_count;
	uint32_t weight; /* of even records, which the kernel counts once each; else 0 */
};

/*
 * A task's output is words of 64 bits, all zero at first. A sum takes four, each the total of 32 of its
 * terms' bits, so that threads can add to it without carrying.
 */
#define SUM_WORDS 4u

/* For TallyRecords. */
#define TALLIED_SEEN 0u
#define TALLIED_DEEPEST_SEEN 1u
#define TALLIED_WEIGHT 2u
#define TALLIED_DEEPEST 3u
#define TALLIED_COUNTS 4u
#define TALLIED_TIME 5u
#define TALLIED_SUMS 6u

/* For SpanRecords: a ContextSum each, in that order, and then these, which know no weights. */
#define SPANS_SEEN_ERRORS 17u
#define SPANS_SEEN_DEEPEST 18u
#define SPANS_SEEN_ORPHANS 19u
#define SPANS_SUMS 20u

/* Then come greatest values. The least own time and the first start are inverted. */
#define OUTPUT_MIN_OWN (SPANS_SUMS * SUM_WORDS)
#define OUTPUT_MAX_OWN (OUTPUT_MIN_OWN + 1u)
#define OUTPUT_FIRST_START (OUTPUT_MIN_OWN + 2u)
#define OUTPUT_LAST_START (OUTPUT_MIN_OWN + 3u)

/*
 * Then each part's best examples, by example_word(), of which only those of the task's best rank need be
 * there; then the slices' sums; and last the buckets.
 */
#define OUTPUT_EXAMPLES (OUTPUT_MIN_OWN + 4u)
#define SLICE_WORDS (5u * SUM_WORDS)

FORMULA uint32_t
output_slices(ProfileTask task)
{
	return OUTPUT_EXAMPLES + 2u * task.part_count;
}

FORMULA uint32_t
output_buckets(ProfileTask task)
{
	return output_slices(task) + task.slice_count * SLICE_WORDS;
}

/* Each sort of task has a kernel: for spans, for tallies, and then for even ones. */
#define TASK_SORTS 4u

FORMULA uint32_t
task_sort(ProfileTask task)
{
	return (task.weight != 0u ? 2u : 0u) + ((task.flags & TASK_SPANS) != 0u ? 0u : 1u);
}

/* For each side. */
FORMULA uint32_t
output_words(ProfileTask task)
{
	if ((task.flags & TASK_SPANS) == 0u)
		return TALLIED_SUMS * SUM_WORDS;
	return output_buckets(task) + (task.bucket_count > 0u ? task.bucket_count : task.record_count);
}

FORMULA uint32_t
task_sides(ProfileTask task)
{
	return (task.flags & TASK_TWO_SIDES) != 0u ? 2u : 1u;
}

/* The place of a time's bucket among a task's. */
FORMULA uint32_t
bucket_number(uint32_t time, uint32_t first_bucket)
{
	return time >> SKETCH_SHIFT == 0u ? 0u : (time >> SKETCH_SHIFT) - first_bucket + 1u;
}

/*
 * A task's slices are those of its own times, unless the spans that count start within so much less that they
 * need shorter ones. Then the kernel adds up the slices again, for those times.
 */
FORMULA bool
needs_shorter_slices(ProfileTask task, int64_t first_start, int64_t last_start)
{
	return first_start <= last_start &&
		   slices_shift(first_start, last_start) < slices_shift(task.first_start, task.last_start);
}

/* The rank of a failed span as an example. That of any span is its own time. */
FORMULA uint32_t
failure_rank(SpanRecord record)
{
	return record.own | ((record.place & PLACE_DEEPEST_ERROR) != 0u ? RANK_DEEPEST : 0u);
}

/* The greater is the better: of equal ranks, that with the lesser id. It is never 0. */
FORMULA uint64_t
example_word(uint32_t rank, uint32_t trace)
{
	return AS(uint64_t, rank) << 32 | AS(uint64_t, ~trace);
}

/* A start as an unsigned number in the same order. No finite start gives 0 or its inverse. */
FORMULA uint64_t
ordered_start(int64_t start)
{
	return AS(uint64_t, start) ^ (AS(uint64_t, 1) << 63);
}

FORMULA int64_t
start_of_ordered(uint64_t ordered)
{
	return AS(int64_t, ordered ^ (AS(uint64_t, 1) << 63));
}

SHARED_STRUCT(ProfileArguments)
{
	uint64_t tasks;
	uint64_t parts;
	uint64_t chunks;
	uint64_t outputs;
};

#endif
