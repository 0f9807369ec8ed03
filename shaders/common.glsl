// What every kernel starts with. Buffers are reached by address, so there are no descriptors to bind.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require

#include "core/protocol/encodings.h"

layout(local_size_x = WORKGROUP_SIZE) in;

#define ARGUMENTS(type) layout(push_constant, std430) uniform Arguments { type arguments; }
#define ARRAY(name, access, type, alignment) \
	layout(buffer_reference, std430, buffer_reference_align = alignment) access buffer name { type at[]; }

ARRAY(Tiles, readonly, Tile, 8);
ARRAY(Words, readonly, uint, 4);
ARRAY(Ranks, restrict, uint64_t, 8);
ARRAY(Summaries, coherent, Summary, 8);
ARRAY(GroupScores, coherent, GroupScore, 16);

#define LANE gl_LocalInvocationID.x
#define THIS_TILE Tiles(arguments.tiles).at[gl_WorkGroupID.x]

Words
marks_of(uint64_t marks, Tile tile)
{
	return Words(marks + uint64_t(tile.first_mark) * 4u);
}
