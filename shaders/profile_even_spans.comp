#version 460
// Adds up a task of even SpanRecords.

#include "profile_task.glsl"
#include "profile_even.glsl"
#include "profile_wide.glsl"
#include "profile_slices.glsl"

// A side's first buckets are counted in workgroup memory, where atomics cost far less.
#define LOCAL_BUCKETS 2000u

// A thread's three counts of troubles share a word, in the order of their flags.
#define TROUBLE_BITS 10u
#define TROUBLE_MASK 0x3FFu

shared uint local_buckets[MAX_SIDES * LOCAL_BUCKETS];

// For each side, the best rank of each kind of example that any thread has put.
shared uint best_ranks[MAX_SIDES * 2u];

// What a thread has for the slice that it is in.
struct EvenSlice
{
	uint number;
	uint spans_and_errors;
	uint logarithms;
	uint64_t squares;
};

struct EvenSums
{
	uint seen_and_remote;
	uint troubles;
	uvec3 counts; // children, steps and items
	uint logarithms;
	uint64_t step_squares;
	uint64_t log_squares;
	u64vec4 times;
	uvec2 extremes;
	i64vec2 starts;
	EvenSlice slice;
};

struct SpanTerms
{
	uint seen_and_remote;
	uint troubles;
	uvec3 counts;
	uint log_whole;
	uint log_own;
	u64vec4 times;
	uint slice;
	uint bucket; // or the record's place in the task, where that lists its times
};

SpanTerms
terms_of(SpanRecord record, uint number, int shift)
{
	uint spread = 1u | 1u << (TROUBLE_BITS - 1u) | 1u << (2u * TROUBLE_BITS - 2u);

	return SpanTerms(
		(record.place & PLACE_REMOTE_CALL) != 0u ? 0x10001u : 1u,
		(record.place / PLACE_ERROR & 7u) * spread & (1u | 1u << TROUBLE_BITS | 1u << 2u * TROUBLE_BITS),
		uvec3(record.counts) >> uvec3(0u, 1u, 2u) * COUNT_BITS & COUNT_MASK,
		fixed_log(real_of(record.whole), LOG_WHOLE_OFFSET_BITS), fixed_log(real_of(record.own), LOG_OWN_OFFSET_BITS),
		u64vec4(fixed_time(record.own), fixed_time(record.whole), fixed_time(record.total), fixed_time(record.covered)),
		uint(record.start >> shift) - uint(task.first_start >> shift),
		task.bucket_count == 0u ? number : bucket_number(record.own, task.first_bucket));
}

void
put_even_slice(uint side, inout EvenSlice slice, uint next)
{
	if (slice.spans_and_errors != 0u)
	{
		Outputs to = output_of(side);
		uint word = output_slices(task) + slice.number * SLICE_WORDS;

		put_half(to, word, slice.spans_and_errors & 0xFFFFu);
		put_half(to, word + SUM_WORDS, slice.spans_and_errors & 0xFFFFu);
		put_half(to, word + 2u * SUM_WORDS, slice.spans_and_errors >> 16);
		put_half(to, word + 3u * SUM_WORDS, slice.logarithms);
		put_half(to, word + 4u * SUM_WORDS, slice.squares);
	}
	slice = EvenSlice(next, 0u, 0u, 0);
}

// Ranks only grow, so a stale one does no harm.
void
offer_example(uint side, uint kind, uint rank, Walk walk, uint place)
{
	if (rank < best_ranks[2u * side + kind])
		return;

	uint trace = EXTRA_AT(walk, place).trace;

	if (trace == 0u)
		return;
	atomicMax(best_ranks[2u * side + kind], rank);
	put_greatest(output_of(side), OUTPUT_EXAMPLES + 2u * walk.part_number + kind, example_word(rank, trace));
}

void
add_even_span(uint side, inout EvenSums sums, Walk walk, SpanRecord record, SpanTerms terms)
{
	sums.seen_and_remote += terms.seen_and_remote;
	sums.troubles += terms.troubles;
	sums.counts += terms.counts;
	sums.step_squares += uint64_t(terms.counts.y) * terms.counts.y;
	sums.logarithms += terms.log_whole;
	sums.log_squares += uint64_t(terms.log_whole) * terms.log_whole;
	sums.times += terms.times;
	sums.extremes = max(sums.extremes, uvec2(~record.own, record.own));
	if (task.bucket_count == 0u)
		output_of(side).at[output_buckets(task) + terms.bucket] = uint64_t(record.own) << 32 | 1u;
	else if (terms.bucket < LOCAL_BUCKETS)
		atomicAdd(local_buckets[side * LOCAL_BUCKETS + terms.bucket], 1u);
	else
		atomicAdd(output_of(side).at[output_buckets(task) + terms.bucket], uint64_t(1));
	if ((task.flags & TASK_FIRST_VERSION) != 0u)
		return;
	if ((task.flags & TASK_MASKED) != 0u)
		sums.starts = i64vec2(min(sums.starts.x, record.start), max(sums.starts.y, record.start));
	offer_example(side, 0u, record.own, walk, record.place);
	if ((record.place & PLACE_ERROR) != 0u)
		offer_example(side, 1u, failure_rank(record), walk, record.place);
	if (terms.slice != sums.slice.number)
		put_even_slice(side, sums.slice, terms.slice);
	sums.slice.spans_and_errors += terms.troubles << 16 & 0x10000u | 1u;
	sums.slice.logarithms += terms.log_own;
	sums.slice.squares += uint64_t(terms.log_own) * terms.log_own;
}

// The sums are numbered as ContextSum numbers them.
void
put_even_sums(uint side, EvenSums sums)
{
	Outputs to = output_of(side);
	uint seen = sums.seen_and_remote & 0xFFFFu;
	uvec3 troubles = uvec3(sums.troubles) >> uvec3(0u, 1u, 2u) * TROUBLE_BITS & TROUBLE_MASK;
	uvec2 extremes = subgroupMax(sums.extremes);

	put_count(to, 0u, seen);
	put_count(to, 1u, seen);
	put_count(to, 2u, seen);
	put_count(to, 3u, troubles.x);
	put_count(to, 4u, troubles.y);
	put_count(to, 5u, troubles.z);
	put_count(to, 6u, sums.seen_and_remote >> 16);
	put_count(to, 7u, sums.counts.x);
	put_count(to, 8u, sums.counts.y);
	put_total(to, 9u, sums.step_squares);
	put_count(to, 10u, sums.counts.z);
	put_total(to, 11u, sums.times.x);
	put_total(to, 12u, sums.times.y);
	put_total(to, 13u, sums.times.z);
	put_total(to, 14u, sums.times.w);
	put_count(to, 15u, sums.logarithms);
	put_total(to, 16u, sums.log_squares);
	put_count(to, SPANS_SEEN_ERRORS, troubles.x);
	put_count(to, SPANS_SEEN_DEEPEST, troubles.y);
	put_count(to, SPANS_SEEN_ORPHANS, troubles.z);
	if (subgroupElect())
	{
		atomicMax(to.at[OUTPUT_MIN_OWN], uint64_t(extremes.x));
		atomicMax(to.at[OUTPUT_MAX_OWN], uint64_t(extremes.y));
	}
	put_starts(to, sums.starts);
	put_even_slice(side, sums.slice, 0u);
	for (uint bucket = LANE; bucket < min(task.bucket_count, LOCAL_BUCKETS); bucket += WORKGROUP_SIZE)
		to.at[output_buckets(task) + bucket] = local_buckets[side * LOCAL_BUCKETS + bucket];
}

void
main()
{
	take_task();

	int shift = slices_shift(task.first_start, task.last_start);
	EvenSums first = EvenSums(0u, 0u, uvec3(0u), 0u, 0, 0, u64vec4(0), uvec2(0u), i64vec2(TIME_FUTURE, TIME_PAST),
							  EvenSlice(0u, 0u, 0u, 0));
	EvenSums second = first;
	Walk walk = start_walk();

	for (uint bucket = LANE; bucket < min(task.bucket_count, LOCAL_BUCKETS); bucket += WORKGROUP_SIZE)
		local_buckets[bucket] = local_buckets[LOCAL_BUCKETS + bucket] = 0u;
	if (LANE < MAX_SIDES * 2u)
		best_ranks[LANE] = 0u;
	barrier();
	while (walk.next < walk.end)
	{
		uint number = advance(walk);
		SpanRecord record = SpanRecords(walk.chunk.spans).at[number];
		bool is_in_first = counts(mask_of(walk, 0u), record.place);
		bool is_in_second = has_two_sides && counts(mask_of(walk, 1u), record.place);

		if (!is_in_first && !is_in_second)
			continue;
		if ((task.flags & TASK_FIRST_VERSION) != 0u)
			record.own = EXTRA_AT(walk, record.place).earlier_own;

		SpanTerms terms = terms_of(record, walk.next - TEAM, shift);

		if (is_in_first)
			add_even_span(0u, first, walk, record, terms);
		if (is_in_second)
			add_even_span(1u, second, walk, record, terms);
	}
	barrier();
	for (uint side = 0u; side < task_sides(task); side++, first = second)
		put_even_sums(side, first);
	mend_slices();
}
