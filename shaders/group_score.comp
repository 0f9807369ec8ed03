#version 460
// Adds a tile's marks to their groups' anomaly counts and best ranks.

#include "common.glsl"

ARGUMENTS(GroupScoreArguments);

void
main()
{
	Tile tile = THIS_TILE;
	Words marks = marks_of(arguments.marks, tile);
	GroupScores scores = GroupScores(arguments.group_scores);

	// Lanes beyond the tile's end repeat its last row, because the subgroup operations need every lane active.
	for (uint first = 0u; first < tile.count; first += WORKGROUP_SIZE)
	{
		uint row = min(first + LANE, tile.count - 1u);
		uint mark = marks.at[row];
		uint group = Words(tile.groups).at[row] & GROUP_MASK;
		uint64_t rank = rank_of(mark_score(mark), tile.first_index + row);
		bool is_anomaly = first + LANE < tile.count && mark >= MARK_ABOVE_THRESHOLD;

		// Atomics on one address run one at a time, and one failing operation may own most anomalies. So those of
		// the first lane's group are counted within the subgroup, and added once.
		uint common_group = subgroupBroadcastFirst(group);
		uint common_count = subgroupBallotBitCount(subgroupBallot(is_anomaly && group == common_group));

		if (subgroupElect() && common_count != 0u)
			atomicAdd(scores.at[common_group].anomalies, uint64_t(common_count));
		if (is_anomaly && group != common_group)
			atomicAdd(scores.at[group].anomalies, uint64_t(1));
		if (rank > scores.at[group].best_rank)
			atomicMax(scores.at[group].best_rank, rank);
	}
}
