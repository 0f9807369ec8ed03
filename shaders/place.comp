#version 460
// Gives each group of a stripe a run of the drained cells, as long as it needs.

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
