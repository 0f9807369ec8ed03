#version 460
// Reserves room for each group's cells in the array that drain.comp then fills.

#include "common.glsl"
#include "cells.glsl"

void
main()
{
	uint end = min((gl_WorkGroupID.x + 1u) * WORKGROUP_ITEMS, arguments.group_count);

	for (uint group = gl_WorkGroupID.x * WORKGROUP_ITEMS + LANE; group < end; group += WORKGROUP_SIZE)
		if (RUNS[group].cells != 0u)
			RUNS[group].end = atomicAdd(STATUS.cells, RUNS[group].cells);
}
