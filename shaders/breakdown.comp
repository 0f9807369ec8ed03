#version 460
// Adds a task's spans to the slots that they belong in. Most are added up in workgroup memory first.
//
// Threads share only integers, which they change with atomic sums and maxima, and a span adds the same by every way.
// So their order cannot matter. A thread has at most 128 spans. Mesa's software device ends a thread's loops after
// 65,535 turns in all, so what is done for one slot of one span must have no loop.

#include "common.glsl"
#include "core/protocol/breakdown_layout.h"

ARGUMENTS(BreakdownArguments);
ARRAY(Tasks, readonly, BreakdownTask, 8);
ARRAY(Parts, readonly, BreakdownPart, 4);
ARRAY(Chunks, readonly, BreakdownChunk, 8);
ARRAY(Columns, readonly, BreakdownColumn, 8);
ARRAY(Table, coherent, uint64_t, 8);
ARRAY(Registers, coherent, uint, 4);

// The first slots have a place of their own in workgroup memory. A group sees few of a large key's values, so the
// other slots share some places, each of which stays with the first slot to claim it.
#define DIRECT_SLOTS 960u
#define CLAIMED_SLOTS 256u
#define LOCAL_SLOTS (DIRECT_SLOTS + CLAIMED_SLOTS)

// Four rows of narrow sums. BY_GRADE, it is one row of counts: of all spans, and then of each grade.
shared uint local_sums[4u * LOCAL_SLOTS];
shared uint claims[CLAIMED_SLOTS];

BreakdownTask task;
uint64_t table;

uint
number_at(uint64_t column, uint width, uint place)
{
	uint word = Words(column).at[place * width / 4u];

	return width == 4u ? word : bitfieldExtract(word, int(place * width % 4u * 8u), int(width * 8u));
}

void
add_word(uint slot, uint word, uvec4 sums, uint weight)
{
	uint64_t term = portion_term(word, sums, uint64_t(weight), task.yardstick);

	if (term != 0u)
		atomicAdd(Table(table).at[slot * PORTION_WORDS + word], term);
}

// Spelt out, because spirv-opt 2022.4 crashes when it unrolls this loop.
void
add_to_table(uint slot, uvec4 sums, uint weight)
{
#define ADD_THREE(first)                      \
	add_word(slot, first, sums, weight);      \
	add_word(slot, first + 1u, sums, weight); \
	add_word(slot, first + 2u, sums, weight)

	ADD_THREE(0u);
	ADD_THREE(3u);
	ADD_THREE(6u);
	ADD_THREE(9u);
	ADD_THREE(12u);
	add_word(slot, 15u, sums, weight);
	add_word(slot, 16u, sums, weight);
}

bool
has_place(uint slot)
{
	uint owner = slot < DIRECT_SLOTS ? 0u : atomicCompSwap(claims[slot % CLAIMED_SLOTS], 0u, slot);

	return owner == 0u || owner == slot;
}

void
add(uint slot, uvec4 sums, uint weight)
{
	if (weight != task.weight || !has_place(slot))
	{
		add_to_table(slot, sums, weight);
		return;
	}

	uint place = slot < DIRECT_SLOTS ? slot : DIRECT_SLOTS + slot % CLAIMED_SLOTS;

	atomicAdd(local_sums[place], sums.x);
	if (sums.y != 0u)
		atomicAdd(local_sums[LOCAL_SLOTS + place], sums.y);
	atomicAdd(local_sums[2u * LOCAL_SLOTS + place], sums.z);
	atomicAdd(local_sums[3u * LOCAL_SLOTS + place], sums.w);
}

// A roll soon stops changing, so it is read before it is written. Its words only grow, so a stale one does no harm;
// of the example only the high half is read, since a plain load of 64 bits may be torn.
void
enrol(uint slot, uint outcome, uint trace, uint chunk)
{
	uint64_t roll = table + 8u * uint64_t(arguments.slot_count * PORTION_WORDS + slot * ROLL_WORDS);
	Registers registers = Registers(roll + 8u * ROLL_REGISTERS);

	if (trace == 0u)
	{
		atomicAdd(Table(roll).at[ROLL_UNTRACED], uint64_t(1));
		return;
	}
	if (Registers(roll).at[2u * ROLL_EXAMPLE + 1u] <= uint(example_of(outcome, trace, chunk) >> 32))
		atomicMax(Table(roll).at[ROLL_EXAMPLE], example_of(outcome, trace, chunk));
	if (registers.at[trace % REGISTERS] < register_rank(trace))
		atomicMax(registers.at[trace % REGISTERS], register_rank(trace));
}

uint
tests_passed(uint first_column, uint place)
{
	uint passed = 0u;

	for (uint test = 0u; test < arguments.test_count; test++)
	{
		BreakdownColumn column = Columns(arguments.columns).at[first_column + test];

		if (column.codes != 0u && number_at(column.codes, column.width, place) == column.operand)
			passed |= 1u << test;
	}
	return passed;
}

bool
is_admitted(uint passed)
{
	bool admitted = (task.yardstick.required & ~passed) == 0u;

	for (uint i = 0u; i < arguments.exclusion_count; i++)
		admitted = admitted && (Words(arguments.exclusions).at[i] & ~passed) != 0u;
	return admitted;
}

void
add_by_value(uint first_column, uint place, uvec4 sums, uint weight)
{
	for (uint key = 0u; key < arguments.key_count; key++)
	{
		BreakdownColumn column = Columns(arguments.columns).at[first_column + arguments.test_count + key];
		uint code = column.codes == 0u ? 0u : number_at(column.codes, column.width, place);

		if (code != 0u)
			add(column.operand + Words(column.numbers).at[code], sums, weight);
	}
}

void
add_by_pair(uint passed, uvec4 sums, uint weight, bool is_rolled, uint outcome, uint trace, uint chunk)
{
	for (uint firsts = passed & ((1u << arguments.candidate_count) - 1u); firsts != 0u; firsts ^= 1u << findMSB(firsts))
		for (uint seconds = firsts; seconds != 0u; seconds &= seconds - 1u)
		{
			uint slot = pair_slot(uint(findMSB(firsts)), uint(findLSB(seconds)));

			add(slot, sums, weight);
			if (is_rolled && slot < arguments.roll_count)
				enrol(slot, outcome, trace, chunk);
		}
}

void
weigh_grade(uint grade, uint64_t weight)
{
	atomicAdd(Table(table).at[1u + grade - task.yardstick.floor_grade], weight);
}

// Returns what the span adds to slot 0 of the workgroup's sums, which a thread gathers in registers.
uvec4
add_span(uint chunk_number, uint place)
{
	BreakdownChunk chunk = Chunks(arguments.chunks).at[chunk_number];
	uint first_column = chunk_number * (arguments.test_count + arguments.key_count);

	if (chunk.mask != 0u)
	{
		uint row = Words(chunk.rows).at[place];

		if ((Words(chunk.mask).at[row / 32u] >> (row % 32u) & 1u) == 0u)
			return uvec4(0u);
	}

	uint passed = tests_passed(first_column, place);
	uint outcome = number_at(chunk.outcomes, 2u, place);

	if (!is_admitted(passed) || (outcome & arguments.skipped) != 0u)
		return uvec4(0u);

	uint weight = chunk.weights == 0u ? task.weight : Words(chunk.weights).at[place];

	if (arguments.by == BY_GRADE)
	{
		if (weight == task.weight)
			atomicAdd(local_sums[1u + (outcome & (GRADES - 1u))], 1u);
		else
			weigh_grade(outcome & (GRADES - 1u), uint64_t(weight));
		return uvec4(1u, 0u, 0u, 0u);
	}

	uvec4 sums = narrow_sums_of(outcome, task.yardstick);
	bool is_rolled = arguments.roll_count > 0u && narrow_count(sums, task.yardstick.rolled) != 0u;
	uint trace = is_rolled ? Words(chunk.traces).at[place] : 0u;

	if (is_rolled)
		enrol(0u, outcome, trace, chunk_number);
	add_by_value(first_column, place, sums, weight);
	add_by_pair(passed, sums, weight, is_rolled, outcome, trace, chunk_number);
	if (weight == task.weight)
		return sums;
	add_to_table(0u, sums, weight);
	return uvec4(0u);
}

void
hand_over(uint place)
{
	uint count = local_sums[place];

	if (arguments.by != BY_GRADE)
		add_to_table(place < DIRECT_SLOTS ? place : claims[place - DIRECT_SLOTS],
					 uvec4(count, local_sums[LOCAL_SLOTS + place], local_sums[2u * LOCAL_SLOTS + place],
						   local_sums[3u * LOCAL_SLOTS + place]),
					 task.weight);
	else if (place == 0u)
		atomicAdd(Table(table).at[0], uint64_t(count));
	else
		weigh_grade(place - 1u, uint64_t(count) * task.weight);
}

void
main()
{
	task = Tasks(arguments.tasks).at[gl_WorkGroupID.x];
	table = arguments.tables + 8u * task.table;

	uint places = arguments.by == BY_GRADE ? 1u + GRADES : LOCAL_SLOTS;
	uint part_number = task.first_part;
	BreakdownPart part = Parts(arguments.parts).at[part_number];
	uvec4 total = uvec4(0u);

	for (uint word = LANE; word < 4u * LOCAL_SLOTS; word += WORKGROUP_SIZE)
		local_sums[word] = 0u;
	for (uint place = LANE; place < CLAIMED_SLOTS; place += WORKGROUP_SIZE)
		claims[place] = 0u;
	barrier();
	for (uint span = LANE; span < task.span_count; span += WORKGROUP_SIZE)
	{
		while (span >= part.before + part.count)
			part = Parts(arguments.parts).at[++part_number];
		total += add_span(part.chunk, part.first + span - part.before);
	}
	if (total.x != 0u)
		add(0u, total, task.weight);
	barrier();
	for (uint place = LANE; place < places; place += WORKGROUP_SIZE)
		if (local_sums[place] != 0u)
			hand_over(place);
}
