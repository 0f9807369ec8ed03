#version 460
// Lists a tile's anomalies that reach the cutoff, or its spans that lead their groups. Those beyond the
// list's capacity are counted all the same, so that the host can try again with enough room.

#include "common.glsl"

ARGUMENTS(SelectArguments);
ARRAY(Selections, writeonly, Selection, 16);

void
main()
{
	Tile tile = THIS_TILE;
	Words marks = marks_of(arguments.marks, tile);
	Summaries summary = Summaries(arguments.summary);
	uint64_t cutoff = max(arguments.cutoff, summary.at[0].cutoff);

	if (Ranks(arguments.tile_ranks).at[tile.number] < cutoff)
		return;
	for (uint row = LANE; row < tile.count; row += WORKGROUP_SIZE)
	{
		uint mark = marks.at[row];
		uint64_t rank = rank_of(mark_score(mark), tile.first_index + row);
		bool wanted = mark >= MARK_ABOVE_THRESHOLD && rank >= cutoff;

		if (arguments.group_scores != 0u)
			wanted = rank == GroupScores(arguments.group_scores).at[Words(tile.groups).at[row] & GROUP_MASK].best_rank;
		if (wanted)
		{
			uint place = atomicAdd(summary.at[0].selected, 1u);

			if (place < arguments.capacity)
				Selections(arguments.selections).at[place] =
					Selection(rank, Words(tile.durations).at[row], Words(tile.groups).at[row]);
		}
	}
}
