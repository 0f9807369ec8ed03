#version 460
// Writes a block's part of a mask, and counts its bits. A lane makes one word, of 32 spans, at a time.

#include "common.glsl"
#include "core/protocol/mask_layout.h"

ARGUMENTS(MaskArguments);
ARRAY(MaskTasks, readonly, MaskTask, 8);
ARRAY(MaskTests, readonly, MaskTest, 8);
ARRAY(Quads, readonly, uvec4, 16);
ARRAY(Times, readonly, int64_t, 8);
ARRAY(Outputs, writeonly, uint, 4);

shared uint passed;

uint
test_times(MaskTest test, uint first_row)
{
	uint bits = 0u;

	for (uint i = 0u; i < 32u; i++)
	{
		int64_t time = Times(test.column).at[first_row + i];

		bits |= uint(time >= test.low && time <= test.high) << i;
	}
	return bits;
}

// The width is a constant at each call, so that the loops unroll.
uint
test_codes(MaskTest test, uint first_row, const uint width)
{
	const uint per_word = 4u / width;
	uint low = uint(test.low);
	uint range = uint(test.high - test.low + 1);
	uint bits = 0u;

	[[unroll]] for (uint quad = 0u; quad < 2u * width; quad++)
	{
		uvec4 words = Quads(test.column).at[first_row / 16u * width + quad];

		[[unroll]] for (uint i = 0u; i < 4u * per_word; i++)
		{
			uint place = bitfieldExtract(words[i / per_word], int(i % per_word * width * 8u), int(width * 8u)) - low;
			bool passes = place < range;

			if (passes && test.set != 0u)
				passes = (Words(test.set).at[place / 32u] >> (place % 32u) & 1u) != 0u;
			bits |= uint(passes) << (quad * 4u * per_word + i);
		}
	}
	return bits;
}

uint
test_spans(MaskTest test, uint first_row)
{
	if (test.width == 1u)
		return test_codes(test, first_row, 1u);
	if (test.width == 2u)
		return test_codes(test, first_row, 2u);
	if (test.width == 4u)
		return test_codes(test, first_row, 4u);
	return test_times(test, first_row);
}

void
main()
{
	MaskTask task = MaskTasks(arguments.tasks).at[gl_WorkGroupID.x];
	uint count = 0u;

	if (LANE == 0u)
		passed = 0u;
	barrier();
	for (uint row = LANE * 32u; row < task.count; row += WORKGROUP_SIZE * 32u)
	{
		uint bits = task.count - row >= 32u ? ~0u : (1u << (task.count - row)) - 1u;

		for (uint i = 0u; i < task.test_count && bits != 0u; i++)
		{
			MaskTest test = MaskTests(task.tests).at[i];

			bits &= test_spans(test, task.first_row + row) ^ (test.is_negated != 0u ? ~0u : 0u);
		}
		Outputs(task.mask).at[(task.first_row + row) / 32u] = bits;
		count += uint(bitCount(bits));
	}
	atomicAdd(passed, count);
	barrier();
	if (LANE == 0u)
		Outputs(arguments.counts).at[gl_WorkGroupID.x] = passed;
}
