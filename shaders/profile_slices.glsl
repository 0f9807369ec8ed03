// Adds spans of any weight to their slices of time.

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
put_slice(Outputs to, inout Slice slice, uint next)
{
	uint word = output_slices(task) + slice.number * SLICE_WORDS;

	put_half(to, word, slice.spans);
	put_half(to, word + SUM_WORDS, slice.weight);
	put_half(to, word + 2u * SUM_WORDS, slice.errors);
	put_half(to, word + 3u * SUM_WORDS, slice.logarithms);
	put_wide(to, word + 4u * SUM_WORDS, slice.squares);
	slice = Slice(next, 0u, 0, 0, 0, Wide(0));
}

void
add_to_slice(Outputs to, inout Slice slice, SpanRecord record, uint weight, int64_t first_start, int shift)
{
	uint number = uint((record.start >> shift) - (first_start >> shift));
	uint logarithm = fixed_log(real_of(record.own), LOG_OWN_OFFSET_BITS);

	if (number != slice.number)
		put_slice(to, slice, number);
	slice.spans++;
	slice.weight += weight;
	slice.errors += (record.place & PLACE_ERROR) != 0u ? weight : 0u;
	slice.logarithms += uint64_t(weight) * logarithm;
	add_wide(slice.squares, product(uint64_t(weight) * logarithm, logarithm));
}

void
add_slices_again(uint side, int64_t first_start, int64_t last_start)
{
	int shift = slices_shift(first_start, last_start);
	Slice slice = Slice(0u, 0u, 0, 0, 0, Wide(0));

	for (Walk walk = start_walk(); walk.next < walk.end;)
	{
		uint number = advance(walk);
		SpanRecord record = SpanRecords(walk.chunk.spans).at[number];

		if (counts(mask_of(walk, side), record.place) && time_is_finite(record.start))
			add_to_slice(output_of(side), slice, record, task.weight != 0u ? 1u : EXTRA_AT(walk, record.place).weight,
						 first_start, shift);
	}
	put_slice(output_of(side), slice, 0u);
}

void
mend_side(uint side)
{
	Outputs to = output_of(side);
	int64_t first = start_of_ordered(~to.at[OUTPUT_FIRST_START]);
	int64_t last = start_of_ordered(to.at[OUTPUT_LAST_START]);
	bool is_needed = needs_shorter_slices(task, first, last);

	for (uint word = LANE; is_needed && word < task.slice_count * SLICE_WORDS; word += WORKGROUP_SIZE)
		to.at[output_slices(task) + word] = 0u;
	memoryBarrierBuffer();
	barrier();
	if (is_needed)
		add_slices_again(side, first, last);
}

// See needs_shorter_slices(). Every thread calls it, once it has put all its sums.
void
mend_slices()
{
	bool may_be_needed = (task.flags & ~TASK_TWO_SIDES) == (TASK_SPANS | TASK_MASKED);

	memoryBarrierBuffer();
	barrier();
	for (uint side = 0u; may_be_needed && side < task_sides(task); side++)
		mend_side(side);
}
