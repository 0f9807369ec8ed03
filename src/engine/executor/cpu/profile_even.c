/*
 * Adds up even records, which count once each. They are taken in runs, which each side reads while they are
 * in the cache. The spans that count are copied to columns, so that the arithmetic is plain loops which the
 * compiler can vectorise.
 */
#include "engine/executor/cpu/profile_task.h"

/* So few that the terms of a strip add up within 32 bits. */
#define STRIP_RECORDS 256u

#define TIMES 4

/* Consecutive records of one part. */
typedef struct Run
{
	const TaskPart *part;
	uint32_t first;
	uint32_t count; /* 0 after the last */
} Run;

typedef struct Strip
{
	uint32_t times[TIMES][STRIP_RECORDS]; /* in the order of their sums */
	uint32_t places[STRIP_RECORDS];
	uint32_t counts[STRIP_RECORDS];
	int64_t starts[STRIP_RECORDS];
	uint32_t count;
} Strip;

/* A sum of floor(time * 2^40), in parts of 24, 16 and 16 bits that are each exact in a real. */
typedef struct TimeSum
{
	uint32_t high;
	uint32_t middle;
	uint32_t low;
} TimeSum;

static inline void
add_time(TimeSum *sum, uint32_t time)
{
	float high = real_of(time) * 0x1p8F;
	float middle = (high - (float) (int32_t) high) * 0x1p16F;
	float low = (middle - (float) (int32_t) middle) * 0x1p16F;

	sum->high += (uint32_t) (int32_t) high;
	sum->middle += (uint32_t) (int32_t) middle;
	sum->low += (uint32_t) (int32_t) low;
}

static inline Sum
time_total(TimeSum sum)
{
	return ((Sum) sum.high << 32) + ((uint64_t) sum.middle << 16) + sum.low;
}

static inline Run
run_after(const TaskWork *work, Run run, uint32_t most)
{
	run.first += run.count;
	if (run.first == run.part->count && run.part + 1 < work->parts + work->task.part_count)
		run = (Run){run.part + 1, 0, 0};
	run.count = MIN(run.part->count - run.first, most);
	return run;
}

/* Records are fetched from memory well ahead, and then the masks' words that their places name. */
typedef struct Walk
{
	Run run;
	Run soon;
	Run later;
	uint32_t most;
} Walk;

static inline Walk
start_walk(const TaskWork *work, uint32_t most, uint32_t runs_ahead)
{
	Run first = run_after(work, (Run){work->parts, 0, 0}, most);
	Walk walk = {first, first, first, most};

	for (uint32_t i = 0; i < runs_ahead; i++)
	{
		walk.soon = run_after(work, walk.soon, most);
		walk.later = run_after(work, run_after(work, walk.later, most), most);
	}
	return walk;
}

static inline void
advance(const TaskWork *work, Walk *walk)
{
	*walk = (Walk){run_after(work, walk->run, walk->most), run_after(work, walk->soon, walk->most),
				   run_after(work, walk->later, walk->most), walk->most};
}

static inline void
prefetch_masks(const TaskWork *work, Run run, const uint32_t *place)
{
	for (uint32_t side = 0; run.count > 0 && side < task_sides(work->task); side++)
		if (mask_of(work, run.part, side) > NONE_COUNT)
		{
			const uint8_t *bits = pointer_at(mask_of(work, run.part, side) + (*place & PLACE_BIT_MASK) / 8);

			__builtin_prefetch(bits - sizeof(uint64_t));
			__builtin_prefetch(bits - sizeof(uint64_t) + CACHE_LINE_BYTES);
		}
}

/* The terms of a run of TallyRecords. */
typedef struct TallyColumns
{
	uint32_t highs[STRIP_RECORDS]; /* these three as in a TimeSum */
	uint32_t middles[STRIP_RECORDS];
	uint32_t lows[STRIP_RECORDS];
	uint32_t places[STRIP_RECORDS];
	uint32_t counts[STRIP_RECORDS];
} TallyColumns;

static inline void
fill_tally_columns(TallyColumns *restrict columns, const TallyRecord *records, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		TimeSum time = {0};

		add_time(&time, records[i].time);
		columns->highs[i] = time.high;
		columns->middles[i] = time.middle;
		columns->lows[i] = time.low;
		columns->places[i] = records[i].place;
		columns->counts[i] = records[i].count;
	}
}

/* The bits are NULL if all count. */
static inline void
add_tallies(Sum *sums, const TallyColumns *columns, size_t count, const uint32_t *bits)
{
	TimeSum time = {0};
	uint32_t seen = 0;
	uint32_t deepest = 0;
	uint32_t counted = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint32_t bit = bits ? bits[i] : 1;

		seen += bit;
		deepest += columns->places[i] / PLACE_DEEPEST_ERROR & bit;
		counted += columns->counts[i] & -bit;
		time.high += columns->highs[i] & -bit;
		time.middle += columns->middles[i] & -bit;
		time.low += columns->lows[i] & -bit;
	}
	sums[TALLIED_WEIGHT] = sums[TALLIED_SEEN] += seen;
	sums[TALLIED_DEEPEST] = sums[TALLIED_DEEPEST_SEEN] += deepest;
	sums[TALLIED_COUNTS] += counted;
	sums[TALLIED_TIME] += time_total(time);
}

static inline void
add_tally_runs(TaskWork *work, Lookup look_up)
{
	TallyColumns columns;
	uint32_t bits[STRIP_RECORDS];

	for (Walk walk = start_walk(work, STRIP_RECORDS, 1); walk.run.count > 0; advance(work, &walk))
	{
		Run run = walk.run;

		prefetch_masks(work, walk.soon, &tallies_of(work, walk.soon.part)[walk.soon.first].place);
		for (size_t at = 0; at < walk.later.count * sizeof(TallyRecord); at += CACHE_LINE_BYTES)
			__builtin_prefetch((const uint8_t *) (tallies_of(work, walk.later.part) + walk.later.first) + at,
							   0, 2);
		fill_tally_columns(&columns, tallies_of(work, run.part) + run.first, run.count);
		for (uint32_t side = 0; side < task_sides(work->task); side++)
		{
			uint64_t mask = mask_of(work, run.part, side);

			for (uint32_t i = 0; mask > NONE_COUNT && i < run.count; i += LOOKUP_RECORDS)
				look_up(pointer_at(mask), columns.places + i, MIN(run.count - i, LOOKUP_RECORDS), bits + i);
			if (mask == ALL_COUNT)
				add_tallies(work->sides[side].sums, &columns, run.count, NULL);
			else if (mask != NONE_COUNT)
				add_tallies(work->sides[side].sums, &columns, run.count, bits);
		}
	}
}

static inline void
add_strip_times(SideSums *side, const Strip *strip)
{
	uint32_t inverted_min = side->inverted_min;
	uint32_t max = side->max;
	uint32_t logarithms = 0;
	uint64_t squares = 0;

	for (int kind = 0; kind < TIMES; kind++)
	{
		TimeSum time = {0};

		for (size_t i = 0; i < strip->count; i++)
			add_time(&time, strip->times[kind][i]);
		side->sums[CONTEXT_OWN + kind] += time_total(time);
	}
	for (size_t i = 0; i < strip->count; i++)
	{
		uint32_t logarithm = fixed_log(real_of(strip->times[1][i]), LOG_WHOLE_OFFSET_BITS);

		logarithms += logarithm;
		squares += (uint64_t) logarithm * logarithm;
		inverted_min = MAX(inverted_min, ~strip->times[0][i]);
		max = MAX(max, strip->times[0][i]);
	}
	side->sums[CONTEXT_LOG_WHOLE] += logarithms;
	side->sums[CONTEXT_LOG_WHOLE_SQUARES] += squares;
	side->inverted_min = inverted_min;
	side->max = max;
}

static inline void
add_strip_counts(Sum *sums, const Strip *strip)
{
	uint32_t errors = 0;
	uint32_t deepest = 0;
	uint32_t orphans = 0;
	uint32_t remote = 0;
	uint32_t children = 0;
	uint32_t steps = 0;
	uint32_t step_squares = 0;
	uint32_t items = 0;

	for (size_t i = 0; i < strip->count; i++)
	{
		uint32_t step_count = count_in(strip->counts[i], 0, 1);

		errors += strip->places[i] / PLACE_ERROR & 1;
		deepest += strip->places[i] / PLACE_DEEPEST_ERROR & 1;
		orphans += strip->places[i] / PLACE_ORPHAN & 1;
		remote += strip->places[i] / PLACE_REMOTE_CALL & 1;
		children += count_in(strip->counts[i], 0, 0);
		steps += step_count;
		step_squares += step_count * step_count;
		items += count_in(strip->counts[i], 0, 2);
	}
	sums[CONTEXT_WEIGHT] = sums[CONTEXT_WEIGHT_SQUARES] = sums[CONTEXT_SEEN] += strip->count;
	sums[CONTEXT_ERRORS] = sums[SPANS_SEEN_ERRORS] += errors;
	sums[CONTEXT_DEEPEST_ERRORS] = sums[SPANS_SEEN_DEEPEST] += deepest;
	sums[CONTEXT_ORPHANS] = sums[SPANS_SEEN_ORPHANS] += orphans;
	sums[CONTEXT_REMOTE_CALLS] += remote;
	sums[CONTEXT_CHILDREN] += children;
	sums[CONTEXT_STEPS] += steps;
	sums[CONTEXT_STEP_SQUARES] += step_squares;
	sums[CONTEXT_ITEMS] += items;
}

static inline void
add_strip_to_slices(const TaskWork *work, SideSums *side, const Strip *strip)
{
	uint32_t logarithms[STRIP_RECORDS];
	uint32_t numbers[STRIP_RECORDS];
	int64_t first = TIME_FUTURE;
	int64_t last = TIME_PAST;

	for (size_t i = 0; i < strip->count; i++)
	{
		logarithms[i] = fixed_log(real_of(strip->times[0][i]), LOG_OWN_OFFSET_BITS);
		numbers[i] = slice_number(work, strip->starts[i]);
		first = MIN(first, strip->starts[i]);
		last = MAX(last, strip->starts[i]);
	}
	side->first_start = MIN(side->first_start, first);
	side->last_start = MAX(side->last_start, last);

	/* Records are in about the order of time, so a strip lies in few slices. */
	for (uint32_t number = slice_number(work, first); number <= slice_number(work, last); number++)
	{
		Sum *sums = side->slices[number];
		uint32_t spans = 0;
		uint32_t errors = 0;
		uint32_t total = 0;
		uint64_t squares = 0;

		for (size_t i = 0; i < strip->count; i++)
		{
			uint32_t bit = numbers[i] == number;
			uint32_t logarithm = logarithms[i] & -bit;

			spans += bit;
			errors += strip->places[i] / PLACE_ERROR & bit;
			total += logarithm;
			squares += (uint64_t) logarithm * logarithm;
		}
		sums[SLICE_WEIGHT] = sums[SLICE_SPANS] += spans;
		sums[SLICE_ERRORS] += errors;
		sums[SLICE_LOG_OWN] += total;
		sums[SLICE_LOG_OWN_SQUARES] += squares;
	}
}

static inline void
empty_strip(const TaskWork *work, SideSums *side, Strip *strip)
{
	uint64_t *buckets = side->output + output_buckets(work->task);
	uint32_t first_bucket = work->task.first_bucket;
	uint32_t numbers[STRIP_RECORDS];
	size_t count = work->task.bucket_count > 0 ? strip->count : 0;

	add_strip_counts(side->sums, strip);
	add_strip_times(side, strip);
	if (strip->count > 0 && !(work->task.flags & TASK_FIRST_VERSION))
		add_strip_to_slices(work, side, strip);
	for (size_t i = 0; i < count; i++)
		numbers[i] = bucket_number(strip->times[0][i], first_bucket);
	for (size_t i = 0; i < count; i++)
		buckets[numbers[i]]++;
	strip->count = 0;
}

/* Takes the run's records that have a bit, and fetches the like records of a later run meanwhile. */
static inline void
add_span_run(const TaskWork *work, SideSums *side, Strip *restrict strip, Run run, uint64_t picked,
			 const SpanRecord *later)
{
	const SpanRecord *records = spans_of(work, run.part) + run.first;
	bool is_first_version = work->task.flags & TASK_FIRST_VERSION;

	if (strip->count + (uint32_t) __builtin_popcountll(picked) > STRIP_RECORDS)
		empty_strip(work, side, strip);

	size_t to = strip->count;

	for (uint64_t left = picked; left != 0; left &= left - 1, to++)
	{
		const SpanRecord *record = &records[__builtin_ctzll(left)];

		__builtin_prefetch(&later[__builtin_ctzll(left)], 0, 2);
		strip->times[0][to] = record->own;
		strip->times[1][to] = record->whole;
		strip->times[2][to] = record->total;
		strip->times[3][to] = record->covered;
		strip->starts[to] = record->start;
		strip->places[to] = record->place;
		strip->counts[to] = record->counts;
		if (is_first_version)
			strip->times[0][to] = extra_at(work, run.part, record->place)->earlier_own;
		else
			offer_examples(work, side, run.part, record);
	}
	for (size_t i = strip->count; work->task.bucket_count == 0 && picked != 0; picked &= picked - 1, i++)
		side->output[output_buckets(work->task) + run.part->before + run.first + __builtin_ctzll(picked)] =
			(uint64_t) strip->times[0][i] << 32 | 1;
	strip->count = (uint32_t) to;
}

static inline void
add_span_runs(TaskWork *work, Lookup look_up)
{
	Strip strips[MAX_SIDES];
	uint32_t places[LOOKUP_RECORDS];
	uint32_t bits[LOOKUP_RECORDS];

	for (uint32_t side = 0; side < MAX_SIDES; side++)
		strips[side].count = 0;
	for (Walk walk = start_walk(work, LOOKUP_RECORDS, 2); walk.run.count > 0; advance(work, &walk))
	{
		Run run = walk.run;
		const SpanRecord *records = spans_of(work, run.part) + run.first;
		bool has_mask = mask_of(work, run.part, 0) > NONE_COUNT || mask_of(work, run.part, 1) > NONE_COUNT;

		prefetch_masks(work, walk.soon, &spans_of(work, walk.soon.part)[walk.soon.first].place);
		for (size_t i = 0; has_mask && i < run.count; i++)
			places[i] = records[i].place;
		for (uint32_t side = 0; side < task_sides(work->task); side++)
		{
			uint64_t mask = mask_of(work, run.part, side);

			if (mask != NONE_COUNT)
				add_span_run(work, &work->sides[side], &strips[side], run,
							 mask == ALL_COUNT ? UINT64_MAX >> (LOOKUP_RECORDS - run.count)
											   : look_up(pointer_at(mask), places, run.count, bits),
							 spans_of(work, walk.later.part) + walk.later.first);
		}
	}
	for (uint32_t side = 0; side < task_sides(work->task); side++)
		empty_strip(work, &work->sides[side], &strips[side]);
}

static inline void
add_runs(TaskWork *work, Lookup look_up)
{
	if (work->task.flags & TASK_SPANS)
		add_span_runs(work, look_up);
	else
		add_tally_runs(work, look_up);
}

#ifdef __x86_64__
AVX2 __attribute__((flatten)) static void
add_runs_avx2(TaskWork *work)
{
	add_runs(work, look_up_avx2);
}
#endif

void
add_even_records(TaskWork *work)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
	{
		add_runs_avx2(work);
		return;
	}
#endif
	add_runs(work, look_up_singly);
}
