#version 460
// Copies the spans of a block that its mask counts, in order, so that other kernels need not know of masks.

#include "common.glsl"
#include "core/protocol/mask_layout.h"

ARGUMENTS(CompactArguments);
ARRAY(CompactTasks, readonly, CompactTask, 8);
ARRAY(Outputs, writeonly, uint, 4);

#define LANE_WORDS (MASK_TASK_WORDS / WORKGROUP_SIZE)

// With more counted spans than this, neighbouring lanes take neighbouring spans, so that their loads merge.
#define MAX_SPARSE_SPANS 8192u

shared uint lane_counts[WORKGROUP_SIZE];
shared uint word_starts[MASK_TASK_WORDS]; // how many counted spans come before each word of the mask

uint
mask_word(CompactTask task, uint word)
{
	return word * 32u < task.count ? Words(task.mask).at[word] : 0u;
}

// Fills word_starts, and returns the count of all the counted spans.
uint
find_starts(CompactTask task)
{
	uint count = 0u;
	uint start = 0u;
	uint total = 0u;

	for (uint word = LANE * LANE_WORDS; word < (LANE + 1u) * LANE_WORDS; word++)
	{
		word_starts[word] = count;
		count += uint(bitCount(mask_word(task, word)));
	}
	lane_counts[LANE] = count;
	barrier();
	for (uint lane = 0u; lane < WORKGROUP_SIZE; lane++)
	{
		start += lane < LANE ? lane_counts[lane] : 0u;
		total += lane_counts[lane];
	}
	for (uint word = LANE * LANE_WORDS; word < (LANE + 1u) * LANE_WORDS; word++)
		word_starts[word] += start;
	barrier();
	return total;
}

void
copy_span(CompactTask task, uint row, uint place)
{
	Outputs(task.durations).at[place] = Words(task.columns).at[row];
	Outputs(task.groups).at[place] = Words(task.columns).at[task.count + row];
	if (task.times != 0u)
		Ranks(task.times).at[place] = Ranks(task.columns).at[task.count + row];
}

void
main()
{
	CompactTask task = CompactTasks(arguments.tasks).at[gl_WorkGroupID.x];

	if (find_starts(task) <= MAX_SPARSE_SPANS)
	{
		for (uint word = LANE; word * 32u < task.count; word += WORKGROUP_SIZE)
			for (uint bits = mask_word(task, word), place = word_starts[word]; bits != 0u; bits &= bits - 1u)
				copy_span(task, word * 32u + uint(findLSB(bits)), place++);
		return;
	}
	for (uint row = LANE; row < task.count; row += WORKGROUP_SIZE)
	{
		uint bits = mask_word(task, row / 32u);
		uint bit = 1u << (row % 32u);

		if ((bits & bit) != 0u)
			copy_span(task, row, word_starts[row / 32u] + uint(bitCount(bits & (bit - 1u))));
	}
}
