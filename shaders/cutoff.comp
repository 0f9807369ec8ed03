#version 460
// Finds the `top`-th greatest of the tiles' best ranks. That many spans reach it, so no span below it is in the
// top, and selection can skip nearly every tile. One workgroup settles the rank a bit at a time, from the highest.

#include "common.glsl"

ARGUMENTS(CutoffArguments);

#define RANK_BITS 64

shared uint reaching[RANK_BITS];

void
main()
{
	uint64_t cutoff = uint64_t(0);

	if (LANE < RANK_BITS)
		reaching[LANE] = 0u;
	barrier();
	for (int bit = RANK_BITS - 1; bit >= 0; bit--)
	{
		uint64_t trial = cutoff | uint64_t(1) << bit;
		uint count = 0u;

		for (uint tile = LANE; tile < arguments.tile_count; tile += WORKGROUP_SIZE)
			count += uint(Ranks(arguments.tile_ranks).at[tile] >= trial);
		if (count != 0u)
			atomicAdd(reaching[bit], count);
		barrier();
		if (reaching[bit] >= arguments.top)
			cutoff = trial;
	}
	if (LANE == 0u)
		Summaries(arguments.summary).at[0].cutoff = cutoff;
}
