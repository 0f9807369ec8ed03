#version 460
// Adds up one task: the records of one row of a group's tally, as core/protocol/profile_layout.h lays them out.
//
// Each team of threads takes a run of consecutive records, and a thread keeps its sums in registers, so that only the
// sketch's buckets need an atomic for each record. Records are in about the order of time, so it seldom changes slice.

#include "common.glsl"
#include "core/protocol/profile_layout.h"

// Fewer would cost more in atomics at the end than they save.
#define MIN_THREAD_RECORDS 8u

// A team's threads take neighbouring records, which the device loads together.
#define TEAM 32u

// The high half of a sum that has reached its greatest value.
#define FULL (uint64_t(1) << 62)

ARGUMENTS(ProfileArguments);
ARRAY(Tasks, readonly, ProfileTask, 8);
ARRAY(Parts, readonly, TaskPart, 8);
ARRAY(SpanRecords, readonly, SpanRecord, 16);
ARRAY(TallyRecords, readonly, TallyRecord, 16);
ARRAY(Outputs, coherent, uint64_t, 8);

// A number of 128 bits: x is the low half.
#define Wide u64vec2

ProfileTask task;
#define OUTPUT Outputs(arguments.outputs + task.output_start * 8u).at

// A thread's place in its team's run of records.
struct Walk
{
	uint next;
	uint end;
	uint part_number;
	TaskPart part;
};

TaskPart
part_at(uint number)
{
	return Parts(arguments.parts).at[task.first_part + number];
}

Walk
start_walk()
{
	uint share = max((task.record_count + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE, MIN_THREAD_RECORDS);
	uint run = LANE / TEAM * TEAM * share;
	uint first = min(run + LANE % TEAM, task.record_count);
	uint low = 0u;

	for (uint high = task.part_count; high - low > 1u;)
	{
		uint middle = (low + high) / 2u;

		if (part_at(middle).before <= first)
			low = middle;
		else
			high = middle;
	}
	return Walk(first, min(run + TEAM * share, task.record_count), low, part_at(low));
}

// Returns the next record's place in its part.
uint
advance(inout Walk walk)
{
	while (walk.next >= walk.part.before + walk.part.count)
		walk.part = part_at(++walk.part_number);
	walk.next += TEAM;
	return walk.next - TEAM - walk.part.before;
}

bool
counts(TaskPart part, uint place)
{
	uint row = place & PLACE_ROW_MASK;

	return part.mask == 0u || (Words(part.mask).at[row / 32u] >> (row % 32u) & 1u) != 0u;
}

void
add_wide(inout Wide sum, Wide term)
{
	sum.x += term.x;
	sum.y = min(sum.y + term.y + uint64_t(sum.x < term.x), FULL);
}

Wide
product(uint64_t a, uint b)
{
	uint64_t low = (a & 0xFFFFFFFFu) * b;
	uint64_t high = (a >> 32) * b + (low >> 32);

	return Wide(high << 32 | (low & 0xFFFFFFFFu), high >> 32);
}

// floor(time * 2^40) * weight, from the real's bits.
Wide
weighted_time(uint time, uint weight)
{
	int shift = int(time >> 23) - 110;
	uint digits = (time & (REAL_SMALLEST_NORMAL - 1u)) | REAL_SMALLEST_NORMAL;

	if (shift <= 0)
		return Wide(shift < -23 ? uint64_t(0) : uint64_t(digits >> -shift) * weight, 0);

	uint64_t term = uint64_t(digits) * weight;

	if (shift < 64)
		return Wide(term << shift, term >> (64 - shift));
	return Wide(0, shift >= 126 || term >> (126 - shift) != 0u ? FULL : term << (shift - 64));
}

void
put_half(uint word, uint64_t value)
{
	if (uint(value) != 0u)
		atomicAdd(OUTPUT[word], value & 0xFFFFFFFFu);
	if (value >> 32 != 0u)
		atomicAdd(OUTPUT[word + 1u], value >> 32);
}

void
put_wide(uint word, Wide sum)
{
	put_half(word, sum.x);
	put_half(word + 2u, sum.y);
}

void
put_greatest(uint word, uint64_t value)
{
	if (value > OUTPUT[word])
		atomicMax(OUTPUT[word], value);
}

void
add_tally_records()
{
	uint64_t sums[TALLIED_TIME] = {0, 0, 0, 0, 0};
	Wide time = Wide(0);

	for (Walk walk = start_walk(); walk.next < walk.end;)
	{
		uint number = advance(walk);
		TallyRecord record = TallyRecords(walk.part.records).at[number];
		bool is_deepest = (record.place & PLACE_DEEPEST_ERROR) != 0u;

		if (!counts(walk.part, record.place))
			continue;
		sums[TALLIED_SEEN]++;
		sums[TALLIED_DEEPEST_SEEN] += uint(is_deepest);
		sums[TALLIED_WEIGHT] += record.weight;
		sums[TALLIED_DEEPEST] += is_deepest ? record.weight : 0u;
		sums[TALLIED_COUNTS] += uint64_t(record.weight) * record.count;
		add_wide(time, weighted_time(record.time, record.weight));
	}
	[[unroll]] for (uint i = 0u; i < TALLIED_TIME; i++)
		put_half(i * SUM_WORDS, sums[i]);
	put_wide(TALLIED_TIME * SUM_WORDS, time);
}

void
find_starts()
{
	int64_t first = TIME_FUTURE;
	int64_t last = TIME_PAST;

	for (Walk walk = start_walk(); walk.next < walk.end;)
	{
		uint number = advance(walk);

		if (!counts(walk.part, SpanRecords(walk.part.records).at[number].place))
			continue;

		int64_t start = SpanRecords(walk.part.records).at[number].start;

		first = time_is_finite(start) ? min(first, start) : first;
		last = time_is_finite(start) ? max(last, start) : last;
	}
	if (first <= last)
	{
		put_greatest(OUTPUT_FIRST_START, ~ordered_start(first));
		put_greatest(OUTPUT_LAST_START, ordered_start(last));
	}
}

// What a thread has for the slice that it is in.
struct Slice
{
	uint number;
	uint spans;
	uint64_t weight;
	uint64_t errors;
	uint64_t logarithms;
	Wide squares;
};

void
put_slice(inout Slice slice, uint next)
{
	uint word = output_slices(task) + slice.number * SLICE_WORDS;

	put_half(word, slice.spans);
	put_half(word + SUM_WORDS, slice.weight);
	put_half(word + 2u * SUM_WORDS, slice.errors);
	put_half(word + 3u * SUM_WORDS, slice.logarithms);
	put_wide(word + 4u * SUM_WORDS, slice.squares);
	slice = Slice(next, 0u, 0, 0, 0, Wide(0));
}

void
add_to_slice(inout Slice slice, SpanRecord record, int shift)
{
	uint number = uint((record.start >> shift) - (task.first_start >> shift));
	uint logarithm = fixed_log(real_of(record.own), LOG_OWN_OFFSET_BITS);

	if (number != slice.number)
		put_slice(slice, number);
	slice.spans++;
	slice.weight += record.weight;
	slice.errors += (record.place & PLACE_ERROR) != 0u ? record.weight : 0u;
	slice.logarithms += uint64_t(record.weight) * logarithm;
	add_wide(slice.squares, product(uint64_t(record.weight) * logarithm, logarithm));
}

void
add_to_sketch(uint number, SpanRecord record)
{
	uint bucket = record.own >> SKETCH_SHIFT;

	if (task.bucket_count == 0u)
		OUTPUT[output_buckets(task) + number] = uint64_t(record.own) << 32 | record.weight;
	else
		atomicAdd(OUTPUT[output_buckets(task) + (bucket == 0u ? 0u : bucket - task.first_bucket + 1u)], uint64_t(record.weight));
}

void
put_examples(uint part_number, inout u64vec2 examples)
{
	if (examples.x != 0u)
		put_greatest(OUTPUT_EXAMPLES + 2u * part_number, examples.x);
	if (examples.y != 0u)
		put_greatest(OUTPUT_EXAMPLES + 2u * part_number + 1u, examples.y);
	examples = u64vec2(0);
}

void
offer_examples(inout u64vec2 examples, SpanRecord record)
{
	uint deepest = (record.place & PLACE_DEEPEST_ERROR) != 0u ? RANK_DEEPEST : 0u;

	examples.x = max(examples.x, example_word(record.own, record.trace));
	if ((record.place & PLACE_ERROR) != 0u)
		examples.y = max(examples.y, example_word(record.own | deepest, record.trace));
}

// The sums are numbered as ContextSum numbers them. A narrow one leaves its high half alone, which costs no register.
void
add_to_sums(inout Wide sums[SPANS_SUMS], SpanRecord record)
{
	uint64_t weight = record.weight;
	uint steps = uint(record.counts >> COUNT_BITS) & COUNT_MASK;
	uint logarithm = fixed_log(real_of(record.whole), LOG_WHOLE_OFFSET_BITS);
	bool is_error = (record.place & PLACE_ERROR) != 0u;
	bool is_deepest = (record.place & PLACE_DEEPEST_ERROR) != 0u;
	bool is_orphan = (record.place & PLACE_ORPHAN) != 0u;

	sums[0].x++;
	sums[1].x += weight;
	add_wide(sums[2], Wide(weight * weight, 0));
	sums[3].x += is_error ? weight : 0u;
	sums[4].x += is_deepest ? weight : 0u;
	sums[5].x += is_orphan ? weight : 0u;
	sums[6].x += (record.place & PLACE_REMOTE_CALL) != 0u ? weight : 0u;
	sums[7].x += weight * (uint(record.counts) & COUNT_MASK);
	sums[8].x += weight * steps;
	add_wide(sums[9], product(weight * steps, steps));
	sums[10].x += weight * uint(record.counts >> (2u * COUNT_BITS));
	add_wide(sums[11], weighted_time(record.own, record.weight));
	add_wide(sums[12], weighted_time(record.whole, record.weight));
	add_wide(sums[13], weighted_time(record.total, record.weight));
	add_wide(sums[14], weighted_time(record.covered, record.weight));
	sums[15].x += weight * logarithm;
	add_wide(sums[16], product(weight * logarithm, logarithm));
	sums[SPANS_SEEN_ERRORS].x += uint(is_error);
	sums[SPANS_SEEN_DEEPEST].x += uint(is_deepest);
	sums[SPANS_SEEN_ORPHANS].x += uint(is_orphan);
}

void
add_span_records()
{
	bool is_first_version = (task.flags & TASK_FIRST_VERSION) != 0u;
	int shift = task.first_start <= task.last_start ? slices_shift(task.first_start, task.last_start) : 0;
	Slice slice = Slice(0u, 0u, 0, 0, 0, Wide(0));
	u64vec2 examples = u64vec2(0);
	uvec2 extremes = uvec2(0u);
	Wide sums[SPANS_SUMS];
	Walk walk = start_walk();

	[[unroll]] for (uint i = 0u; i < SPANS_SUMS; i++)
		sums[i] = Wide(0);
	while (walk.next < walk.end)
	{
		if (walk.next >= walk.part.before + walk.part.count)
			put_examples(walk.part_number, examples);

		uint number = advance(walk);

		if (walk.part.mask != 0u && !counts(walk.part, SpanRecords(walk.part.records).at[number].place))
			continue;

		SpanRecord record = SpanRecords(walk.part.records).at[number];

		record.own = is_first_version ? record.earlier_own : record.own;
		record.weight = is_first_version ? 1u : record.weight;
		add_to_sums(sums, record);
		add_to_sketch(walk.next - TEAM, record);
		extremes = max(extremes, uvec2(~record.own, record.own));
		if (!is_first_version && record.trace != 0u)
			offer_examples(examples, record);
		if (!is_first_version && time_is_finite(record.start))
			add_to_slice(slice, record, shift);
	}
	if (sums[0].x == 0u)
		return;
	put_examples(walk.part_number, examples);
	put_slice(slice, 0u);
	put_greatest(OUTPUT_MIN_OWN, extremes.x);
	put_greatest(OUTPUT_MAX_OWN, extremes.y);
	[[unroll]] for (uint i = 0u; i < SPANS_SUMS; i++)
		put_wide(i * SUM_WORDS, sums[i]);
}

void
main()
{
	task = Tasks(arguments.tasks).at[gl_WorkGroupID.x];

	bool must_find_starts = task.flags == (TASK_SPANS | TASK_MASKED);

	if (must_find_starts)
		find_starts();
	memoryBarrierBuffer();
	barrier();
	if (must_find_starts)
	{
		task.first_start = start_of_ordered(~atomicMax(OUTPUT[OUTPUT_FIRST_START], uint64_t(0)));
		task.last_start = start_of_ordered(atomicMax(OUTPUT[OUTPUT_LAST_START], uint64_t(0)));
	}
	if ((task.flags & TASK_SPANS) != 0u)
		add_span_records();
	else
		add_tally_records();
}
