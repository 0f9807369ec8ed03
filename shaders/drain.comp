#version 460
// Copies the cells in use out of the hash table, each group's together, so that empty slots never go to the host.

#include "common.glsl"
#include "cells.glsl"

ARRAY(DrainedCells, writeonly, Cell, 32);

void
main()
{
	for (uint i = LANE; i < WORKGROUP_ITEMS; i += WORKGROUP_SIZE)
	{
		Cell cell = TABLE[gl_WorkGroupID.x * WORKGROUP_ITEMS + i];

		if (cell.key != 0u)
		{
			uint place = atomicAdd(RUNS[cell_group(cell.key)].end, 1u);

			DrainedCells(arguments.drained).at[place] = cell;
		}
	}
}
