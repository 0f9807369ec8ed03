#version 460
// Adds a tile's spans and marks to the cell of their group and time bucket.

#include "common.glsl"
#include "cells.glsl"

ARRAY(Times, readonly, int64_t, 8);
ARRAY(Halves, coherent, uint, 4);

// Cell.extra holds two 32-bit values with different atomics, so the table is also addressed as words.
#define CELL_WORDS 8u
#define ANOMALIES_WORD 6u
#define MAX_SCORE_WORD 7u

void
main()
{
	Tile tile = THIS_TILE;
	Words marks = marks_of(arguments.marks, tile);
	Halves words = Halves(arguments.table);
	uint count = STATUS.full != 0u ? 0u : tile.count;

	for (uint row = LANE; row < count; row += WORKGROUP_SIZE)
	{
		uint duration = Words(tile.durations).at[row];
		uint group = Words(tile.groups).at[row];
		uint mark = marks.at[row];
		uint64_t code = timeline_code(Times(tile.times).at[row], arguments.bucket_width, arguments.first_bucket);
		uint slot = slot_of(timeline_key(duration, group, mark, code));

		if (slot == NO_SLOT)
			break;
		add_counts(slot, 1u, group >> 31, timeline_weight(duration));
		if (mark >= MARK_ABOVE_THRESHOLD)
			atomicAdd(words.at[slot * CELL_WORDS + ANOMALIES_WORD], 1u);
		if (mark_score(mark) > words.at[slot * CELL_WORDS + MAX_SCORE_WORD])
			atomicMax(words.at[slot * CELL_WORDS + MAX_SCORE_WORD], mark_score(mark));
	}
}
