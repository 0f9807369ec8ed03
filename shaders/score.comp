#version 460
// Scores a tile's spans, and adds them to the batch's summary.

#include "common.glsl"
#include "summary.glsl"

ARGUMENTS(ScoreArguments);
ARRAY(Peers, readonly, uvec4, 16);
ARRAY(Marks, writeonly, uint, 4);

// Loads that a lane has in flight at once. With one, the kernel waits on memory's latency and not its speed.
#define UNROLL 4u

// One 16-byte load, where reading the structure would be three.
Peer
peer_of(uint group)
{
	uvec4 words = Peers(arguments.peers).at[min(group & GROUP_MASK, arguments.last_peer)];

	return Peer(real_of(words.x), real_of(words.y), packDouble2x32(words.zw));
}

void
main()
{
	Tile tile = THIS_TILE;
	LaneSummary lane = summary_begin();

	for (uint first = LANE; first < tile.count; first += UNROLL * WORKGROUP_SIZE)
	{
		uint durations[UNROLL];
		uint groups[UNROLL];

		[[unroll]] for (uint i = 0u; i < UNROLL; i++)
		{
			uint row = min(first + i * WORKGROUP_SIZE, tile.count - 1u);

			durations[i] = Words(tile.durations).at[row];
			groups[i] = Words(tile.groups).at[row];
		}
		[[unroll]] for (uint i = 0u; i < UNROLL; i++)
		{
			uint row = first + i * WORKGROUP_SIZE;
			uint mark = score_span(durations[i], groups[i], peer_of(groups[i]), arguments.weights, arguments.two_sided);

			if (row < tile.count)
			{
				summary_add(lane, row, mark);
				if (arguments.marks != 0u)
					Marks(arguments.marks).at[tile.first_mark + row] = mark;
			}
		}
	}

	uint64_t rank = summary_end(lane, arguments.summary, tile.first_index, tile.groups);

	if (LANE == 0u)
		Ranks(arguments.tile_ranks).at[tile.number] = rank;
}
