#version 460
// Scores a tile's spans, and adds them to the batch's summary.

#include "common.glsl"
#include "summary.glsl"

ARGUMENTS(ScoreArguments);
ARRAY(Baselines, readonly, uvec4, 16);
ARRAY(Marks, writeonly, uint, 4);

// Loads that a lane has in flight at once. With one, the kernel waits on memory's latency and not its speed.
#define UNROLL 4u

shared bool skips_normal_spans;
shared uint suspect_count;
shared uint suspect_rows[MAX_SUSPECT_SPANS];

// One 16-byte load, where reading the structure would be three.
Baseline
baseline_of(uint group)
{
	uvec4 words = Baselines(arguments.baselines).at[min(group & GROUP_MASK, arguments.last_baseline)];

	return Baseline(real_of(words.x), real_of(words.y), packDouble2x32(words.zw));
}

uint
mark_span(uint duration, uint group)
{
	return score_span(duration, group, baseline_of(group), arguments.weights, arguments.two_sided);
}

// Rows beyond the tile's end repeat its last.
void
load_spans(Tile tile, uint first, out uint durations[UNROLL], out uint groups[UNROLL])
{
	[[unroll]] for (uint i = 0u; i < UNROLL; i++)
	{
		uint row = min(first + i * WORKGROUP_SIZE, tile.count - 1u);

		durations[i] = Words(tile.durations).at[row];
		groups[i] = Words(tile.groups).at[row];
	}
}

void
score_all_spans(Tile tile, inout LaneSummary lane)
{
	for (uint first = LANE; first < tile.count; first += UNROLL * WORKGROUP_SIZE)
	{
		uint durations[UNROLL];
		uint groups[UNROLL];

		load_spans(tile, first, durations, groups);
		[[unroll]] for (uint i = 0u; i < UNROLL; i++)
		{
			uint row = first + i * WORKGROUP_SIZE;
			uint mark = mark_span(durations[i], groups[i]);

			if (row < tile.count)
			{
				summary_add(lane, row, mark);
				if (arguments.marks != 0u)
					Marks(arguments.marks).at[tile.first_mark + row] = mark;
			}
		}
	}
}

// Lists the rows outside their normal ranges. The count includes those that the list has no room for.
void
list_suspect_spans(Tile tile)
{
	for (uint first = LANE; first < tile.count; first += UNROLL * WORKGROUP_SIZE)
	{
		uint durations[UNROLL];
		uint groups[UNROLL];

		load_spans(tile, first, durations, groups);
		[[unroll]] for (uint i = 0u; i < UNROLL; i++)
		{
			uint row = first + i * WORKGROUP_SIZE;
			uint range = Words(arguments.normal_ranges).at[normal_range_index(groups[i], arguments.last_baseline)];

			if (is_suspect(durations[i], range) && row < tile.count)
				suspect_rows[atomicAdd(suspect_count, 1u) % MAX_SUSPECT_SPANS] = row;
		}
	}
}

void
score_suspect_spans(Tile tile, inout LaneSummary lane)
{
	for (uint i = LANE; i < suspect_count; i += WORKGROUP_SIZE)
	{
		uint row = suspect_rows[i];

		summary_add(lane, row, mark_span(Words(tile.durations).at[row], Words(tile.groups).at[row]));
	}
}

void
main()
{
	Tile tile = THIS_TILE;

	// Once any tile has met an anomaly, only suspects can change the summary; see stages/normal_range.h.
	if (LANE == 0u)
	{
		skips_normal_spans = arguments.normal_ranges != 0u && Summaries(arguments.summary).at[0].above_threshold != 0u;
		suspect_count = 0u;
	}

	LaneSummary lane = summary_begin();

	if (skips_normal_spans)
		list_suspect_spans(tile);
	barrier();
	if (skips_normal_spans && suspect_count <= MAX_SUSPECT_SPANS)
		score_suspect_spans(tile, lane);
	else
		score_all_spans(tile, lane);

	uint64_t rank = summary_end(lane, arguments.summary, tile.first_index, tile.groups);

	if (LANE == 0u)
		Ranks(arguments.tile_ranks).at[tile.number] = rank;
}
