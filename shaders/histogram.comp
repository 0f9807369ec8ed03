#version 460
// Counts a tile's valid scores by bin.

#include "common.glsl"

ARGUMENTS(HistogramArguments);

#define SHARED_BINS 1024u

shared uint counts[SHARED_BINS];

// How many bounds the score reaches.
uint
bin_of(uint score)
{
	uint low = 0u;

	for (uint high = arguments.bound_count; low < high;)
	{
		uint middle = (low + high) / 2u;

		if (score >= Words(arguments.bounds).at[middle])
			low = middle + 1u;
		else
			high = middle;
	}
	return low;
}

void
main()
{
	Tile tile = THIS_TILE;
	Words marks = marks_of(arguments.marks, tile);
	Ranks bins = Ranks(arguments.bins);

	for (uint bin = LANE; bin < SHARED_BINS; bin += WORKGROUP_SIZE)
		counts[bin] = 0u;
	barrier();
	for (uint row = LANE; row < tile.count; row += WORKGROUP_SIZE)
	{
		uint mark = marks.at[row];
		uint bin = bin_of(mark_score(mark));

		if (mark_flags(mark) != 0u)
			continue;
		if (bin < SHARED_BINS)
			atomicAdd(counts[bin], 1u);
		else
			atomicAdd(bins.at[bin], uint64_t(1));
	}
	barrier();
	for (uint bin = LANE; bin < SHARED_BINS; bin += WORKGROUP_SIZE)
		if (counts[bin] != 0u)
			atomicAdd(bins.at[bin], uint64_t(counts[bin]));
}
