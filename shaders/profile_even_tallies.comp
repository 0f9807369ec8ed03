#version 460
// Adds up a task of even TallyRecords.

#include "profile_task.glsl"
#include "profile_even.glsl"

struct EvenTally
{
	uint seen_and_deepest;
	uint counts;
	uint64_t time;
};

// A record, with the masks that say where it counts.
struct FetchedTally
{
	TallyRecord record;
	u64vec2 masks;
};

FetchedTally
fetch_tally(inout Walk walk)
{
	if (walk.next >= walk.end)
		return FetchedTally(TallyRecord(0u, 0u, 0u), u64vec2(NONE_COUNT));

	uint number = advance(walk);

	return FetchedTally(TallyRecords(walk.chunk.tallies).at[number], u64vec2(mask_of(walk, 0u), mask_of(walk, 1u)));
}

void
add_even_tally(inout EvenTally sums, EvenTally terms)
{
	sums.seen_and_deepest += terms.seen_and_deepest;
	sums.counts += terms.counts;
	sums.time += terms.time;
}

void
add_fetched_tally(inout EvenTally first, inout EvenTally second, FetchedTally fetched)
{
	TallyRecord record = fetched.record;
	EvenTally terms =
		EvenTally((record.place & PLACE_DEEPEST_ERROR) != 0u ? 0x10001u : 1u, record.count, fixed_time(record.time));

	if (counts(fetched.masks.x, record.place))
		add_even_tally(first, terms);
	if (has_two_sides && counts(fetched.masks.y, record.place))
		add_even_tally(second, terms);
}

void
put_even_tally(Outputs to, EvenTally sums)
{
	put_count(to, TALLIED_SEEN, sums.seen_and_deepest & 0xFFFFu);
	put_count(to, TALLIED_WEIGHT, sums.seen_and_deepest & 0xFFFFu);
	put_count(to, TALLIED_DEEPEST_SEEN, sums.seen_and_deepest >> 16);
	put_count(to, TALLIED_DEEPEST, sums.seen_and_deepest >> 16);
	put_count(to, TALLIED_COUNTS, sums.counts);
	put_total(to, TALLIED_TIME, sums.time);
}

// So little is done with a record that several must be on their way from memory at once.
void
main()
{
	take_task();

	EvenTally first = EvenTally(0u, 0u, 0);
	EvenTally second = first;

	for (Walk walk = start_walk(); walk.next < walk.end;)
	{
		FetchedTally a = fetch_tally(walk);
		FetchedTally b = fetch_tally(walk);
		FetchedTally c = fetch_tally(walk);
		FetchedTally d = fetch_tally(walk);

		add_fetched_tally(first, second, a);
		add_fetched_tally(first, second, b);
		add_fetched_tally(first, second, c);
		add_fetched_tally(first, second, d);
	}
	barrier();
	for (uint side = 0u; side < task_sides(task); side++, first = second)
		put_even_tally(output_of(side), first);
}
