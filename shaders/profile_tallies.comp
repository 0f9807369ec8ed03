#version 460
// Adds up a task of TallyRecords of any weight and time, for one side after the other.

#include "profile_task.glsl"
#include "profile_wide.glsl"

void
add_side(uint side)
{
	Outputs to = output_of(side);
	uint64_t sums[TALLIED_TIME] = {0, 0, 0, 0, 0};
	Wide time = Wide(0);

	for (Walk walk = start_walk(); walk.next < walk.end;)
	{
		uint number = advance(walk);
		TallyRecord record = TallyRecords(walk.chunk.tallies).at[number];
		bool is_deepest = (record.place & PLACE_DEEPEST_ERROR) != 0u;

		if (!counts(mask_of(walk, side), record.place))
			continue;

		uint weight = EXTRA_AT(walk, record.place).weight;

		sums[TALLIED_SEEN]++;
		sums[TALLIED_DEEPEST_SEEN] += uint(is_deepest);
		sums[TALLIED_WEIGHT] += weight;
		sums[TALLIED_DEEPEST] += is_deepest ? weight : 0u;
		sums[TALLIED_COUNTS] += uint64_t(weight) * record.count;
		add_wide(time, weighted_time(record.time, weight));
	}
	[[unroll]] for (uint i = 0u; i < TALLIED_TIME; i++)
		put_half(to, i * SUM_WORDS, sums[i]);
	put_wide(to, TALLIED_TIME * SUM_WORDS, time);
}

void
main()
{
	take_task();
	for (uint side = 0u; side < task_sides(task); side++)
		add_side(side);
}
