/* Adds up records of any weight and time, in sums of 128 bits. */
#include "engine/executor/cpu/profile_task.h"

/* A task's parts are short and lie in different chunks, which the processor cannot foresee. */
#define PREFETCH_BYTES 512

/* The records of a part that count in one side. */
typedef struct Picked
{
	const TaskPart *part;
	uint32_t count;
	uint16_t picks[MAX_TASK_RECORDS];
} Picked;

/*
 * Lists which of some records count, and returns how many. A mask's bits come at random, so this takes them
 * without a branch.
 */
static uint32_t
pick_records(uint64_t mask, const uint32_t *places, size_t record_size, uint32_t count, uint16_t *picks)
{
	uint32_t picked = 0;

	for (; mask == ALL_COUNT && picked < count; picked++)
		picks[picked] = (uint16_t) picked;
	for (uint32_t i = 0; mask > NONE_COUNT && i < count; i++)
	{
		picks[picked] = (uint16_t) i;
		picked += mask_bit(pointer_at(mask), places[i * (record_size / sizeof(*places))]) ? 1 : 0;
	}
	return picked;
}

_Static_assert(MAX_TASK_RECORDS - 1 <= UINT16_MAX, "a pick names any record of a part");

/* Adds floor(time * 2^40) * weight. A task's terms below 2^95 cannot take a sum anywhere near its greatest
 * value. */
static inline void
add_time(Sum *sum, uint32_t time, uint64_t weight)
{
	double scaled = real_of(time) * TIME_SCALE;

	/* The first conversion is one instruction, and serves up to two hours. */
	if (__builtin_expect(scaled < 0x1p63, true))
		*sum += (Sum) (uint64_t) (int64_t) scaled * weight;
	else
		sum_add(sum, scaled < (double) SUM_LARGEST && (Sum) scaled <= SUM_LARGEST / weight
						 ? (Sum) scaled * weight
						 : SUM_LARGEST);
}

static void
add_tally_records(const TaskWork *work, SideSums *side, const Picked *picked)
{
	const TallyRecord *records = tallies_of(work, picked->part);
	uint64_t narrow[TALLIED_COUNTS] = {0};
	Sum counted = 0;
	Sum time = side->sums[TALLIED_TIME];

	for (uint32_t i = 0; i < picked->count; i++)
	{
		const TallyRecord *record = &records[picked->picks[i]];
		uint64_t weight = extra_at(work, picked->part, record->place)->weight;
		uint64_t is_deepest = (record->place & PLACE_DEEPEST_ERROR) != 0;

		__builtin_prefetch((const uint8_t *) record + PREFETCH_BYTES);
		narrow[TALLIED_SEEN]++;
		narrow[TALLIED_DEEPEST_SEEN] += is_deepest;
		narrow[TALLIED_WEIGHT] += weight;
		narrow[TALLIED_DEEPEST] += is_deepest * weight;
		counted += weight * record->count;
		add_time(&time, record->time, weight);
	}
	for (uint32_t i = 0; i < TALLIED_COUNTS; i++)
		side->sums[i] += narrow[i];
	side->sums[TALLIED_COUNTS] += counted;
	side->sums[TALLIED_TIME] = time;
}

/* Few spans have any of these. */
static void
add_rare_terms(Sum *sums, uint32_t place, uint64_t weight)
{
	sums[CONTEXT_ERRORS] += place & PLACE_ERROR ? weight : 0;
	sums[CONTEXT_DEEPEST_ERRORS] += place & PLACE_DEEPEST_ERROR ? weight : 0;
	sums[CONTEXT_ORPHANS] += place & PLACE_ORPHAN ? weight : 0;
	sums[SPANS_SEEN_ERRORS] += (place & PLACE_ERROR) != 0;
	sums[SPANS_SEEN_DEEPEST] += (place & PLACE_DEEPEST_ERROR) != 0;
	sums[SPANS_SEEN_ORPHANS] += (place & PLACE_ORPHAN) != 0;
}

static inline void
add_to_sums(Sum *sums, const SpanRecord *record, uint32_t high_counts, uint32_t own, uint64_t weight)
{
	uint64_t logarithm = fixed_log(real_of(record->whole), LOG_WHOLE_OFFSET_BITS);
	uint64_t children = count_in(record->counts, high_counts, 0);
	uint64_t steps = count_in(record->counts, high_counts, 1);

	sums[CONTEXT_SEEN]++;
	sums[CONTEXT_WEIGHT] += weight;
	sums[CONTEXT_WEIGHT_SQUARES] += weight * weight;
	sums[CONTEXT_ITEMS] += weight * count_in(record->counts, high_counts, 2);
	sums[CONTEXT_LOG_WHOLE] += weight * logarithm;
	sums[CONTEXT_LOG_WHOLE_SQUARES] += (Sum) (weight * logarithm) * logarithm;
	add_time(&sums[CONTEXT_OWN], own, weight);
	add_time(&sums[CONTEXT_WHOLE], record->whole, weight);
	if (record->place & (PLACE_ERROR | PLACE_ORPHAN))
		add_rare_terms(sums, record->place, weight);
	if (children == 0)
		return;
	sums[CONTEXT_REMOTE_CALLS] += record->place & PLACE_REMOTE_CALL ? weight : 0;
	sums[CONTEXT_CHILDREN] += weight * children;
	sums[CONTEXT_STEPS] += weight * steps;
	sums[CONTEXT_STEP_SQUARES] += (Sum) (weight * steps) * steps;
	add_time(&sums[CONTEXT_TOTAL], record->total, weight);
	add_time(&sums[CONTEXT_COVERED], record->covered, weight);
}

static inline __attribute__((always_inline)) void
add_span_records(const TaskWork *work, SideSums *restrict side, const Picked *picked, bool is_first_version)
{
	const SpanRecord *records = spans_of(work, picked->part);
	uint64_t *restrict buckets = side->output + output_buckets(work->task);

	for (uint32_t i = 0; i < picked->count; i++)
	{
		const SpanRecord *record = &records[picked->picks[i]];
		const SpanExtra *extra = extra_at(work, picked->part, record->place);
		uint32_t own = is_first_version ? extra->earlier_own : record->own;
		uint32_t weight = is_first_version ? 1 : extra->weight;

		__builtin_prefetch((const uint8_t *) record + PREFETCH_BYTES);
		__builtin_prefetch((const uint8_t *) extra + PREFETCH_BYTES);
		add_to_sums(side->sums, record, extra->high_counts, own, weight);
		if (work->task.bucket_count == 0)
			buckets[picked->part->before + picked->picks[i]] = (uint64_t) own << 32 | weight;
		else
			buckets[bucket_number(own, work->task.first_bucket)] += weight;
		side->inverted_min = MAX(side->inverted_min, ~own);
		side->max = MAX(side->max, own);
		if (is_first_version)
			continue;
		offer_examples(work, side, picked->part, record);
		if (!time_is_finite(record->start))
			continue;
		side->first_start = MIN(side->first_start, record->start);
		side->last_start = MAX(side->last_start, record->start);
		add_to_slice(side->slices[slice_number(work, record->start)], own, record->place, weight);
	}
}

static void
add_part(TaskWork *work, uint32_t number, Picked *picked)
{
	const TaskPart *part = picked->part;
	uint64_t mask = mask_of(work, part, number);
	SideSums *side = &work->sides[number];

	if (!(work->task.flags & TASK_SPANS))
	{
		picked->count = pick_records(mask, &tallies_of(work, part)->place, sizeof(TallyRecord), part->count,
									 picked->picks);
		add_tally_records(work, side, picked);
		return;
	}
	picked->count =
		pick_records(mask, &spans_of(work, part)->place, sizeof(SpanRecord), part->count, picked->picks);
	if (work->task.flags & TASK_FIRST_VERSION)
		add_span_records(work, side, picked, true);
	else
		add_span_records(work, side, picked, false);
}

void
add_uneven_records(TaskWork *work)
{
	const TaskPart *end = work->parts + work->task.part_count;
	Picked picked;

	for (picked.part = work->parts; picked.part < end; picked.part++)
	{
		for (size_t ahead = 0; picked.part + 1 < end && ahead < PREFETCH_BYTES; ahead += CACHE_LINE_BYTES)
			__builtin_prefetch((work->task.flags & TASK_SPANS
									? (const uint8_t *) spans_of(work, picked.part + 1)
									: (const uint8_t *) tallies_of(work, picked.part + 1)) +
							   ahead);
		for (uint32_t side = 0; side < task_sides(work->task); side++)
			add_part(work, side, &picked);
	}
}
