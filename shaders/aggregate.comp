#version 460
// Adds a tile's spans to the cell of their group and sketch bucket: count, errors and exact moments.
//
// Atomics on one address run one at a time, and one busy operation puts most spans in a few cells. So the
// workgroup keeps a small table of its own. A slot goes to the first cell that asks, and busy cells ask first.

#include "common.glsl"
#include "cells.glsl"

#define LOCAL_BITS 10u
#define LOCAL_SLOTS (1u << LOCAL_BITS)
#define LOCAL_MASK (LOCAL_SLOTS - 1u)
#define BUCKET_HIGH_BITS 4u

// A tile has 2^14 spans, so a sum of 17-bit numbers fits a word. Squares are summed in two such halves.
shared uint local_tags[LOCAL_SLOTS];
shared uint local_counts[LOCAL_SLOTS]; // errors in the top half
shared uint local_sums[LOCAL_SLOTS];
shared uint local_low_squares[LOCAL_SLOTS];
shared uint local_high_squares[LOCAL_SLOTS];

uint
local_offset(uint group)
{
	return (group * 0x9E3779B1u) >> (32u - LOCAL_BITS);
}

void
add_to_table(uint64_t key, uint count, uint errors, uint sum, uint64_t squares)
{
	uint slot = slot_of(key);

	if (slot == NO_SLOT)
		return;
	add_counts(slot, count, errors, sum);
	if (sum != 0u)
		atomicAdd(TABLE[slot].extra, squares);
}

void
add_span(uint duration, uint group, uint errors)
{
	uint bucket = duration >> SKETCH_SHIFT;
	uint below = below_bucket(duration);
	uint64_t square = uint64_t(below) * below;

	// The slot gives the bucket's low bits back, so the tag needs only the rest.
	uint slot = (bucket + local_offset(group)) & LOCAL_MASK;
	uint tag = (group + 1u) << BUCKET_HIGH_BITS | bucket >> LOCAL_BITS;
	uint owner = atomicCompSwap(local_tags[slot], 0u, tag);

	if (owner == 0u || owner == tag)
	{
		atomicAdd(local_counts[slot], 1u | errors << 16);
		atomicAdd(local_sums[slot], below);
		atomicAdd(local_low_squares[slot], below_bucket(uint(square)));
		atomicAdd(local_high_squares[slot], uint(square >> SKETCH_SHIFT));
	}
	else
		add_to_table(aggregate_key(duration, group), 1u, errors, below, square);
}

void
flush_slot(uint slot)
{
	uint group = (local_tags[slot] >> BUCKET_HIGH_BITS) - 1u;
	uint bucket = (local_tags[slot] & ((1u << BUCKET_HIGH_BITS) - 1u)) << LOCAL_BITS | ((slot - local_offset(group)) & LOCAL_MASK);
	uint64_t squares = (uint64_t(local_high_squares[slot]) << SKETCH_SHIFT) + local_low_squares[slot];

	add_to_table(cell_key(group, uint64_t(bucket)), local_counts[slot] & 0xFFFFu, local_counts[slot] >> 16, local_sums[slot], squares);
}

void
main()
{
	Tile tile = THIS_TILE;
	uint count = STATUS.full != 0u ? 0u : tile.count;

	for (uint slot = LANE; slot < LOCAL_SLOTS; slot += WORKGROUP_SIZE)
	{
		local_tags[slot] = 0u;
		local_counts[slot] = 0u;
		local_sums[slot] = 0u;
		local_low_squares[slot] = 0u;
		local_high_squares[slot] = 0u;
	}
	barrier();
	for (uint row = LANE; row < count; row += WORKGROUP_SIZE)
	{
		uint duration = Words(tile.durations).at[row];
		uint word = Words(tile.groups).at[row];
		uint group = word & GROUP_MASK;

		if (duration < REAL_INFINITY)
		{
			if (~duration > RUNS[group].inverted_min)
				atomicMax(RUNS[group].inverted_min, ~duration);
			if (duration > RUNS[group].max)
				atomicMax(RUNS[group].max, duration);
		}
		add_span(duration, group, word >> 31);
	}
	barrier();
	for (uint slot = LANE; slot < LOCAL_SLOTS; slot += WORKGROUP_SIZE)
		if (local_tags[slot] != 0u)
			flush_slot(slot);
}
