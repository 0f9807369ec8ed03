/* The profile kernel. A thread has a task to itself, and so needs no atomics. */
#include "engine/executor/cpu/kernels.h"

#include "core/format/profile.h"

_Static_assert(SPANS_SEEN_ERRORS == CONTEXT_SUMS && SLICE_WORDS == SLICE_SUMS * SUM_WORDS,
			   "the kernel's sums are those of a profile");

/* A task's parts are short and lie in different chunks, which the processor cannot foresee. */
#define PREFETCH_BYTES 512
#define CACHE_LINE_BYTES 64

/* A record's place in its part. */
typedef uint16_t Pick;
#define END_OF_PART UINT16_MAX
_Static_assert(MAX_TASK_RECORDS <= END_OF_PART, "a pick names any record of a part");

typedef struct Work
{
	ProfileTask task;
	const TaskPart *parts;
	uint64_t *output;
	int shift; /* of its slices */
	Sum sums[SPANS_SUMS];
	Sum slices[MAX_SLICES][SLICE_SUMS];
} Work;

static void
prefetch_next_part(const Work *work, const TaskPart *part)
{
	for (size_t ahead = 0; part + 1 < work->parts + work->task.part_count && ahead < PREFETCH_BYTES;
		 ahead += CACHE_LINE_BYTES)
		__builtin_prefetch(pointer_at(part[1].records + ahead));
}

/*
 * Lists each part's records that count. A mask's bits come at random and from all over it, so this takes them
 * without a branch, which lets many be on their way from memory at once.
 */
static void
pick_records(const Work *work, uint32_t part_count, Pick *picks)
{
	bool has_spans = work->task.flags & TASK_SPANS;
	size_t stride = has_spans ? sizeof(SpanRecord) : sizeof(TallyRecord);
	size_t offset = has_spans ? offsetof(SpanRecord, place) : offsetof(TallyRecord, place);

	for (uint32_t number = 0; number < part_count; number++)
	{
		const TaskPart *part = &work->parts[number];
		const uint32_t *mask = pointer_at(part->mask);
		const uint8_t *places = pointer_at(part->records + offset);
		uint32_t count = part->count;

		if (mask)
			prefetch_next_part(work, part);
		for (uint32_t i = 0; !mask && i < count; i++)
			*picks++ = (Pick) i;
		for (uint32_t i = 0; mask && i < count; i++)
		{
			uint32_t row = load_u32(places + i * stride) & PLACE_ROW_MASK;

			*picks = (Pick) i;
			picks += mask[row / 32] >> (row % 32) & 1;
		}
		*picks++ = END_OF_PART;
	}
}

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
put_sums(uint64_t *words, const Sum *sums, size_t count)
{
	for (size_t i = 0; i < count * SUM_WORDS; i++)
		words[i] = (uint32_t) (sums[i / SUM_WORDS] >> (i % SUM_WORDS * 32));
}

/* This and add_span_records() return the next part's picks. */
static const Pick *
add_tally_records(Work *work, const TaskPart *part, const Pick *pick)
{
	const TallyRecord *records = pointer_at(part->records);
	uint64_t narrow[TALLIED_COUNTS] = {0};
	Sum counted = 0;
	Sum time = work->sums[TALLIED_TIME];

	for (; *pick != END_OF_PART; pick++)
	{
		const TallyRecord *record = &records[*pick];
		uint64_t is_deepest = (record->place & PLACE_DEEPEST_ERROR) != 0;

		__builtin_prefetch((const uint8_t *) record + PREFETCH_BYTES);
		narrow[TALLIED_SEEN]++;
		narrow[TALLIED_DEEPEST_SEEN] += is_deepest;
		narrow[TALLIED_WEIGHT] += record->weight;
		narrow[TALLIED_DEEPEST] += is_deepest * record->weight;
		counted += (uint64_t) record->weight * record->count;
		add_time(&time, record->time, record->weight);
	}
	for (uint32_t i = 0; i < TALLIED_COUNTS; i++)
		work->sums[i] += narrow[i];
	work->sums[TALLIED_COUNTS] += counted;
	work->sums[TALLIED_TIME] = time;
	return pick + 1;
}

static void
find_starts(Work *work, uint32_t part_count, const Pick *pick)
{
	int64_t first = TIME_FUTURE;
	int64_t last = TIME_PAST;

	for (uint32_t number = 0; number < part_count; number++, pick++)
	{
		const SpanRecord *records = pointer_at(work->parts[number].records);

		/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): each list has its end */
		for (; *pick != END_OF_PART; pick++)
		{
			int64_t start = records[*pick].start;

			first = MIN(first, time_is_finite(start) ? start : TIME_FUTURE);
			last = MAX(last, time_is_finite(start) ? start : TIME_PAST);
		}
	}
	work->task.first_start = first;
	work->task.last_start = last;
	work->output[OUTPUT_FIRST_START] = ~ordered_start(first);
	work->output[OUTPUT_LAST_START] = ordered_start(last);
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
add_to_sums(Sum *sums, const SpanRecord *record, uint32_t own, uint64_t weight)
{
	uint64_t logarithm = fixed_log(real_of(record->whole), LOG_WHOLE_OFFSET_BITS);
	uint64_t children = record->counts & COUNT_MASK;
	uint64_t steps = record->counts >> COUNT_BITS & COUNT_MASK;

	sums[CONTEXT_SEEN]++;
	sums[CONTEXT_WEIGHT] += weight;
	sums[CONTEXT_WEIGHT_SQUARES] += weight * weight;
	sums[CONTEXT_ITEMS] += weight * (record->counts >> (2 * COUNT_BITS));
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

static inline void
add_to_slice(Work *work, const SpanRecord *record)
{
	Sum *sums = work->slices[(record->start >> work->shift) - (work->task.first_start >> work->shift)];
	uint64_t logarithm = fixed_log(real_of(record->own), LOG_OWN_OFFSET_BITS);

	sums[SLICE_SPANS]++;
	sums[SLICE_WEIGHT] += record->weight;
	sums[SLICE_LOG_OWN] += record->weight * logarithm;
	sums[SLICE_LOG_OWN_SQUARES] += (Sum) (record->weight * logarithm) * logarithm;
	if (record->place & PLACE_ERROR)
		sums[SLICE_ERRORS] += record->weight;
}

static inline void
offer_examples(uint64_t examples[PROFILE_EXAMPLES], const SpanRecord *record)
{
	uint32_t deepest = record->place & PLACE_DEEPEST_ERROR ? RANK_DEEPEST : 0;

	examples[EXAMPLE_SLOWEST] = MAX(examples[EXAMPLE_SLOWEST], example_word(record->own, record->trace));
	if (record->place & PLACE_ERROR)
		examples[EXAMPLE_FAILED] =
			MAX(examples[EXAMPLE_FAILED], example_word(record->own | deepest, record->trace));
}

static inline __attribute__((always_inline)) const Pick *
add_span_records(Work *restrict work, const TaskPart *part, const Pick *pick, bool is_first_version)
{
	const SpanRecord *records = pointer_at(part->records);
	uint64_t *restrict buckets = work->output + output_buckets(work->task);
	uint64_t examples[PROFILE_EXAMPLES] = {0};
	uint32_t inverted_min = (uint32_t) work->output[OUTPUT_MIN_OWN];
	uint32_t max = (uint32_t) work->output[OUTPUT_MAX_OWN];

	for (; *pick != END_OF_PART; pick++)
	{
		const SpanRecord *record = &records[*pick];
		uint32_t own = is_first_version ? record->earlier_own : record->own;
		uint32_t weight = is_first_version ? 1 : record->weight;
		uint32_t bucket = own >> SKETCH_SHIFT;

		__builtin_prefetch((const uint8_t *) record + PREFETCH_BYTES);
		add_to_sums(work->sums, record, own, weight);
		if (work->task.bucket_count == 0)
			buckets[part->before + *pick] = (uint64_t) own << 32 | weight;
		else
			buckets[bucket == 0 ? 0 : bucket - work->task.first_bucket + 1] += weight;
		inverted_min = MAX(inverted_min, ~own);
		max = MAX(max, own);
		if (!is_first_version && record->trace != 0)
			offer_examples(examples, record);
		if (!is_first_version && time_is_finite(record->start))
			add_to_slice(work, record);
	}
	work->output[OUTPUT_MIN_OWN] = inverted_min;
	work->output[OUTPUT_MAX_OWN] = max;
	memcpy(work->output + OUTPUT_EXAMPLES + 2 * (part - work->parts), examples, sizeof(examples));
	return pick + 1;
}

static bool
add_task(void *context, size_t number)
{
	const ProfileArguments *arguments = context;
	Work work = {.task = ((const ProfileTask *) pointer_at(arguments->tasks))[number]};
	Pick picks[2 * MAX_TASK_RECORDS]; /* no part is empty */
	const Pick *pick = picks;
	uint32_t part_count = work.task.part_count;

	work.parts = (const TaskPart *) pointer_at(arguments->parts) + work.task.first_part;
	work.output = (uint64_t *) pointer_at(arguments->outputs) + work.task.output_start;
	pick_records(&work, part_count, picks);
	if (work.task.flags == (TASK_SPANS | TASK_MASKED))
		find_starts(&work, part_count, picks);
	if (work.task.first_start <= work.task.last_start)
		work.shift = slices_shift(work.task.first_start, work.task.last_start);
	for (uint32_t i = 0; i < part_count; i++)
	{
		const TaskPart *part = &work.parts[i];

		prefetch_next_part(&work, part);
		if (!(work.task.flags & TASK_SPANS))
			pick = add_tally_records(&work, part, pick);
		else if (work.task.flags & TASK_FIRST_VERSION)
			pick = add_span_records(&work, part, pick, true);
		else
			pick = add_span_records(&work, part, pick, false);
	}
	put_sums(work.output, work.sums, work.task.flags & TASK_SPANS ? SPANS_SUMS : TALLIED_SUMS);
	for (uint32_t i = 0; i < work.task.slice_count; i++)
		put_sums(work.output + output_slices(work.task) + (size_t) i * SLICE_WORDS, work.slices[i],
				 SLICE_SUMS);
	return true;
}

bool
cpu_profile(const Command *pass)
{
	return pool_run(add_task, (void *) &pass->arguments.profile, pass->workgroups);
}
