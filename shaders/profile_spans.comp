#version 460
// Adds up a task of SpanRecords of any weight and time, for one side after the other.

#include "profile_task.glsl"
#include "profile_wide.glsl"
#include "profile_slices.glsl"

void
add_to_sketch(Outputs to, uint number, SpanRecord record, uint weight)
{
	if (task.bucket_count == 0u)
		to.at[output_buckets(task) + number] = uint64_t(record.own) << 32 | weight;
	else
		atomicAdd(to.at[output_buckets(task) + bucket_number(record.own, task.first_bucket)], uint64_t(weight));
}

void
put_examples(Outputs to, uint part_number, inout u64vec2 examples)
{
	if (examples.x != 0u)
		put_greatest(to, OUTPUT_EXAMPLES + 2u * part_number, examples.x);
	if (examples.y != 0u)
		put_greatest(to, OUTPUT_EXAMPLES + 2u * part_number + 1u, examples.y);
	examples = u64vec2(0);
}

void
offer_examples(inout u64vec2 examples, SpanRecord record, uint trace)
{
	if (trace == 0u)
		return;
	examples.x = max(examples.x, example_word(record.own, trace));
	if ((record.place & PLACE_ERROR) != 0u)
		examples.y = max(examples.y, example_word(failure_rank(record), trace));
}

// The sums are numbered as ContextSum numbers them. A narrow one leaves its high half alone, which costs no register.
void
add_to_sums(inout Wide sums[SPANS_SUMS], SpanRecord record, SpanExtra extra)
{
	uint64_t weight = extra.weight;
	uint steps = count_in(record.counts, extra.high_counts, 1u);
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
	sums[7].x += weight * count_in(record.counts, extra.high_counts, 0u);
	sums[8].x += weight * steps;
	add_wide(sums[9], product(weight * steps, steps));
	sums[10].x += weight * count_in(record.counts, extra.high_counts, 2u);
	add_wide(sums[11], weighted_time(record.own, extra.weight));
	add_wide(sums[12], weighted_time(record.whole, extra.weight));
	add_wide(sums[13], weighted_time(record.total, extra.weight));
	add_wide(sums[14], weighted_time(record.covered, extra.weight));
	sums[15].x += weight * logarithm;
	add_wide(sums[16], product(weight * logarithm, logarithm));
	sums[SPANS_SEEN_ERRORS].x += uint(is_error);
	sums[SPANS_SEEN_DEEPEST].x += uint(is_deepest);
	sums[SPANS_SEEN_ORPHANS].x += uint(is_orphan);
}

void
add_side(uint side)
{
	Outputs to = output_of(side);
	bool is_first_version = (task.flags & TASK_FIRST_VERSION) != 0u;
	int shift = task.first_start <= task.last_start ? slices_shift(task.first_start, task.last_start) : 0;
	Slice slice = Slice(0u, 0u, 0, 0, 0, Wide(0));
	u64vec2 examples = u64vec2(0);
	uvec2 extremes = uvec2(0u);
	i64vec2 starts = i64vec2(TIME_FUTURE, TIME_PAST);
	Wide sums[SPANS_SUMS];
	Walk walk = start_walk();

	[[unroll]] for (uint i = 0u; i < SPANS_SUMS; i++)
		sums[i] = Wide(0);
	while (walk.next < walk.end)
	{
		if (is_at_end_of_part(walk))
			put_examples(to, walk.part_number, examples);

		uint number = advance(walk);
		SpanRecord record = SpanRecords(walk.chunk.spans).at[number];

		if (!counts(mask_of(walk, side), record.place))
			continue;

		SpanExtra extra = EXTRA_AT(walk, record.place);

		record.own = is_first_version ? extra.earlier_own : record.own;
		extra.weight = is_first_version ? 1u : extra.weight;
		add_to_sums(sums, record, extra);
		add_to_sketch(to, walk.next - TEAM, record, extra.weight);
		extremes = max(extremes, uvec2(~record.own, record.own));
		if (is_first_version)
			continue;
		offer_examples(examples, record, extra.trace);
		if (!time_is_finite(record.start))
			continue;
		starts = i64vec2(min(starts.x, record.start), max(starts.y, record.start));
		add_to_slice(to, slice, record, extra.weight, task.first_start, shift);
	}
	if (sums[0].x == 0u)
		return;
	put_examples(to, walk.part_number, examples);
	put_slice(to, slice, 0u);
	if ((task.flags & TASK_MASKED) != 0u)
		put_starts(to, starts);
	put_greatest(to, OUTPUT_MIN_OWN, extremes.x);
	put_greatest(to, OUTPUT_MAX_OWN, extremes.y);
	[[unroll]] for (uint i = 0u; i < SPANS_SUMS; i++)
		put_wide(to, i * SUM_WORDS, sums[i]);
}

void
main()
{
	take_task();
	for (uint side = 0u; side < task_sides(task); side++)
		add_side(side);
	mend_slices();
}
