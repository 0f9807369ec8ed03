#include "engine/executor/cpu/kernels.h"

static bool
compare_workgroup(void *context, size_t workgroup)
{
	const CompareArguments *arguments = context;
	const Pair *pairs = pointer_at(arguments->pairs);
	Comparison *comparisons = pointer_at(arguments->comparisons);
	size_t first = arguments->first + workgroup * WORKGROUP_ITEMS;
	uint32_t count = (uint32_t) MIN(arguments->count - workgroup * WORKGROUP_ITEMS, WORKGROUP_ITEMS);
	uint32_t marks[WORKGROUP_ITEMS] = {0};

	for (uint32_t row = 0; row < count; row++)
	{
		Comparison result = compare_pair(pairs[first + row], arguments->weights);

		marks[row] = result.mark;
		if (comparisons)
			comparisons[first + row] = result;
	}
	cpu_summarise(pointer_at(arguments->summary), marks, count, first);
	return true;
}

bool
cpu_compare(const Command *pass)
{
	return pool_run(compare_workgroup, (void *) &pass->arguments.compare, pass->workgroups);
}
