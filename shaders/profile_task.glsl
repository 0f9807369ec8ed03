// How the profile kernels' threads walk a task's records, and write its output. A workgroup has a task: the records
// of one row of a group's tally, as core/protocol/profile_layout.h lays them out.
//
// Each team of threads takes a run of consecutive records, and a thread keeps its sums in registers. Records are in
// about the order of time, so it seldom changes slice.

#include "common.glsl"
#include "core/protocol/profile_layout.h"

// Fewer would cost more in atomics at the end than they save.
#define MIN_THREAD_RECORDS 8u

// A team's threads take neighbouring records, which the device loads together.
#define TEAM 32u

ARGUMENTS(ProfileArguments);
ARRAY(Tasks, readonly, ProfileTask, 8);
ARRAY(Parts, readonly, TaskPart, 16);
ARRAY(Chunks, readonly, ProfileChunk, 8);
ARRAY(SpanRecords, readonly, SpanRecord, 16);
ARRAY(SpanExtras, readonly, SpanExtra, 16);
ARRAY(TallyRecords, readonly, TallyRecord, 4);
ARRAY(Outputs, coherent, uint64_t, 8);

ProfileTask task;
bool has_two_sides;

void
take_task()
{
	task = Tasks(arguments.tasks).at[gl_WorkGroupID.x];
	has_two_sides = task_sides(task) == 2u;
}

// A thread's place in its team's run of records.
struct Walk
{
	uint next;
	uint end;
	uint part_number;
	TaskPart part;
	ProfileChunk chunk;
};

TaskPart
part_at(uint number)
{
	return Parts(arguments.parts).at[task.first_part + number];
}

ProfileChunk
chunk_of(TaskPart part)
{
	return Chunks(arguments.chunks).at[part.chunk];
}

Walk
start_walk()
{
	uint share = max((task.record_count + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE, MIN_THREAD_RECORDS);
	uint run = LANE / TEAM * TEAM * share;
	uint first = min(run + LANE % TEAM, task.record_count);
	uint low = 0u;

	for (uint high = task.part_count; high - low > 1u;)
	{
		uint middle = (low + high) / 2u;

		if (part_at(middle).before <= first)
			low = middle;
		else
			high = middle;
	}
	return Walk(first, min(run + TEAM * share, task.record_count), low, part_at(low), chunk_of(part_at(low)));
}

bool
is_at_end_of_part(Walk walk)
{
	return walk.next >= walk.part.before + walk.part.count;
}

// Returns the next record's place in its chunk.
uint
advance(inout Walk walk)
{
	while (is_at_end_of_part(walk))
	{
		walk.part = part_at(++walk.part_number);
		walk.chunk = chunk_of(walk.part);
	}
	walk.next += TEAM;
	return walk.part.first + (walk.next - TEAM - walk.part.before);
}

uint64_t
mask_of(Walk walk, uint side)
{
	return side == 0u ? walk.chunk.masks[0] : walk.chunk.masks[1];
}

#define EXTRA_AT(walk, place) SpanExtras((walk).chunk.extras).at[(place) & PLACE_BIT_MASK]

bool
counts(uint64_t mask, uint place)
{
	uint bit = place & PLACE_BIT_MASK;

	if (mask <= NONE_COUNT)
		return mask == ALL_COUNT;
	return (Words(mask).at[bit / 32u] >> (bit % 32u) & 1u) != 0u;
}

Outputs
output_of(uint side)
{
	return Outputs(arguments.outputs + (task.output_start + side * output_words(task)) * 8u);
}

// Adds to two of a sum's words.
void
put_half(Outputs to, uint word, uint64_t value)
{
	if (uint(value) != 0u)
		atomicAdd(to.at[word], value & 0xFFFFFFFFu);
	if (value >> 32 != 0u)
		atomicAdd(to.at[word + 1u], value >> 32);
}

void
put_greatest(Outputs to, uint word, uint64_t value)
{
	if (value > to.at[word])
		atomicMax(to.at[word], value);
}

void
put_starts(Outputs to, i64vec2 starts)
{
	if (starts.x > starts.y)
		return;
	put_greatest(to, OUTPUT_FIRST_START, ~ordered_start(starts.x));
	put_greatest(to, OUTPUT_LAST_START, ordered_start(starts.y));
}
