#version 460
// Compares one workgroup's share of the groups, and adds them to the summary.

#include "common.glsl"
#include "summary.glsl"

ARGUMENTS(CompareArguments);
ARRAY(Pairs, readonly, Pair, 8);
ARRAY(Comparisons, writeonly, Comparison, 16);

void
main()
{
	uint skipped = gl_WorkGroupID.x * WORKGROUP_ITEMS;
	uint first = arguments.first + skipped;
	uint count = min(arguments.count - skipped, WORKGROUP_ITEMS);
	LaneSummary lane = summary_begin();

	for (uint row = LANE; row < count; row += WORKGROUP_SIZE)
	{
		Comparison result = compare_pair(Pairs(arguments.pairs).at[first + row], arguments.weights);

		summary_add(lane, row, result.mark);
		if (arguments.comparisons != 0u)
			Comparisons(arguments.comparisons).at[first + row] = result;
	}
	summary_end(lane, arguments.summary, uint64_t(first), uint64_t(0));
}
