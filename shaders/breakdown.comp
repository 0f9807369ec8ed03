#version 460
// Adds a task's spans to the slots that they belong in. Most are added up in workgroup memory first.
//
// Threads share only integers, which they change with atomic sums and maxima, and a span adds the same by every way.
// So their order cannot matter. A thread has at most 160 spans. Mesa's software device ends a thread's loops after
// 65,535 turns in all, so what is done for one slot of one span must have no loop.
//
// Each column is reached by a chain of loads, and waiting for those takes most of the time. So a thread takes a quad
// of spans at once, with a component of each uvec4 for each.

#include "common.glsl"
#include "core/protocol/breakdown_layout.h"

ARGUMENTS(BreakdownArguments);
ARRAY(Tasks, readonly, BreakdownTask, 8);
ARRAY(Parts, readonly, BreakdownPart, 4);
ARRAY(Chunks, readonly, BreakdownChunk, 8);
ARRAY(Columns, readonly, BreakdownColumn, 8);
ARRAY(Table, coherent, uint64_t, 8);
ARRAY(Registers, coherent, uint, 4);
ARRAY(TwoWords, readonly, uvec2, 8);
ARRAY(FourWords, readonly, uvec4, 16);

// The first slots have a place of their own in workgroup memory. The very first are of keys with few values, and have
// several, since threads that add to one word must take turns. A group sees few of a large key's values, so the other
// slots share some places, each of which stays with the first slot to claim it.
#define SPREAD_SLOTS 16u
#define SPREAD 8u
#define SPARE_PLACES (SPREAD_SLOTS * (SPREAD - 1u))
#define DIRECT_PLACES 960u
#define CLAIMED_PLACES 256u
#define PLACES (DIRECT_PLACES + CLAIMED_PLACES)

// Four rows of narrow sums. BY_GRADE, it is one row of counts: of all spans, and then of each grade.
shared uint local_sums[4u * PLACES];
shared uint claims[CLAIMED_PLACES];

BreakdownTask task;
uint64_t table;

struct Quad
{
	uint chunk;
	uint number;
	uvec4 outcomes;
	uvec4 weights; // 0 for a span that does not count
	uvec4 passed;
};

// Runs the statement for each span i of a quad that has its bit in the set.
#define EACH_SPAN(set, statement)                          \
	for (uint left = set; left != 0u; left &= left - 1u) \
	{                                                      \
		int i = findLSB(left);                             \
		statement;                                         \
	}

uint
set_of(bvec4 holds)
{
	return uint(holds.x) | uint(holds.y) << 1 | uint(holds.z) << 2 | uint(holds.w) << 3;
}

uvec4
where(bvec4 holds, uvec4 numbers)
{
	return mix(uvec4(0u), numbers, holds);
}

uvec4
numbers_in(uint64_t column, uint width, uint quad)
{
	if (width == 1u)
		return uvec4(Words(column).at[quad]) >> uvec4(0u, 8u, 16u, 24u) & 0xFFu;
	if (width == 2u)
	{
		uvec2 words = TwoWords(column).at[quad];

		return words.xxyy >> uvec4(0u, 16u, 0u, 16u) & 0xFFFFu;
	}
	return FourWords(column).at[quad];
}

uvec4
gather(uint64_t words, uvec4 at)
{
	return uvec4(Words(words).at[at.x], Words(words).at[at.y], Words(words).at[at.z], Words(words).at[at.w]);
}

BreakdownColumn
column_of(Quad quad, uint number)
{
	return Columns(arguments.columns).at[quad.chunk * (arguments.test_count + arguments.key_count) + number];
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

// False if the sums have no place in workgroup memory.
bool
add_locally(uint slot, uvec4 sums, uint weight)
{
	uint place = slot < SPREAD_SLOTS ? slot * SPREAD + LANE % SPREAD : slot + SPARE_PLACES;

	if (weight != task.weight)
		return false;
	if (place >= DIRECT_PLACES)
	{
		uint owner = atomicCompSwap(claims[slot % CLAIMED_PLACES], 0u, slot);

		if (owner != 0u && owner != slot)
			return false;
		place = DIRECT_PLACES + slot % CLAIMED_PLACES;
	}
	atomicAdd(local_sums[place], sums.x);
	if (sums.y != 0u)
		atomicAdd(local_sums[PLACES + place], sums.y);
	atomicAdd(local_sums[2u * PLACES + place], sums.z);
	atomicAdd(local_sums[3u * PLACES + place], sums.w);
	return true;
}

uint
slot_at(uint place)
{
	if (place >= DIRECT_PLACES)
		return claims[place - DIRECT_PLACES];
	return place < SPREAD_SLOTS * SPREAD ? place / SPREAD : place - SPARE_PLACES;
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

// The quad's other spans belong to another part, or lie past the chunk's end, where they may hold anything.
Quad
read_quad(BreakdownPart part, uint number)
{
	BreakdownChunk chunk = Chunks(arguments.chunks).at[part.chunk];
	Quad quad = Quad(part.chunk, number, numbers_in(chunk.outcomes, 2u, number), uvec4(task.weight), uvec4(0u));
	bvec4 is_inside = lessThan(number * QUAD_SPANS + uvec4(0u, 1u, 2u, 3u) - part.first, uvec4(part.count));

	if (chunk.weights != 0u)
		quad.weights = FourWords(chunk.weights).at[number];
	if (chunk.mask != 0u)
	{
		uvec4 rows = where(is_inside, FourWords(chunk.rows).at[number]);

		quad.weights *= gather(chunk.mask, rows / 32u) >> rows % 32u & 1u;
	}
	for (uint test = 0u; test < arguments.test_count; test++)
	{
		BreakdownColumn column = column_of(quad, test);

		if (column.codes != 0u)
			quad.passed |=
				where(equal(numbers_in(column.codes, column.width, number), uvec4(column.operand)), uvec4(1u << test));
	}
	for (uint i = 0u; i < arguments.exclusion_count; i++)
		quad.weights = where(bvec4(Words(arguments.exclusions).at[i] & ~quad.passed), quad.weights);

	uvec4 faults = task.yardstick.required & ~quad.passed | quad.outcomes & arguments.skipped;

	quad.weights = where(is_inside, where(equal(faults, uvec4(0u)), quad.weights));
	return quad;
}

void
add_by_value(Quad quad, uvec4 sums[QUAD_SPANS])
{
	for (uint key = 0u; key < arguments.key_count; key++)
	{
		BreakdownColumn column = column_of(quad, arguments.test_count + key);

		if (column.codes == 0u)
			continue;

		uvec4 codes = where(bvec4(quad.weights), numbers_in(column.codes, column.width, quad.number));
		uvec4 slots = column.operand + gather(column.numbers, codes);
		uint placeless = 0u;

		[[unroll]] for (uint i = 0u; i < QUAD_SPANS; i++)
			if (codes[i] != 0u && !add_locally(slots[i], sums[i], quad.weights[i]))
				placeless |= 1u << i;
		EACH_SPAN(placeless, add_to_table(slots[i], narrow_sums_of(quad.outcomes[i], task.yardstick), quad.weights[i]))
	}
}

void
add_by_pair(uint matched, uint outcome, uint weight)
{
	uvec4 sums = narrow_sums_of(outcome, task.yardstick);

	EACH_PAIR(matched, if (!add_locally(slot, sums, weight)) add_to_table(slot, sums, weight))
}

void
add_to_rolls(uint matched, uint outcome, uint trace, uint chunk)
{
	enrol(0u, outcome, trace, chunk);
	EACH_PAIR(matched, if (slot < arguments.roll_count) enrol(slot, outcome, trace, chunk))
}

// Returns what the quad adds to slot 0 of the workgroup's sums, which a thread gathers in registers.
uvec4
add_quad(Quad quad)
{
	uvec4 matched = where(bvec4(quad.weights), quad.passed & ((1u << arguments.candidate_count) - 1u));
	uvec4 sums[QUAD_SPANS];
	uvec4 total = uvec4(0u);
	uint odd = 0u;
	uint rolled = 0u;

	[[unroll]] for (uint i = 0u; i < QUAD_SPANS; i++)
	{
		sums[i] = quad.weights[i] == 0u ? uvec4(0u) : narrow_sums_of(quad.outcomes[i], task.yardstick);
		total += quad.weights[i] == task.weight ? sums[i] : uvec4(0u);
		odd |= uint(quad.weights[i] != task.weight && quad.weights[i] != 0u) << i;
		rolled |= uint(arguments.roll_count > 0u && narrow_count(sums[i], task.yardstick.rolled) != 0u) << i;
	}
	add_by_value(quad, sums);
	EACH_SPAN(odd, add_to_table(0u, narrow_sums_of(quad.outcomes[i], task.yardstick), quad.weights[i]))
	EACH_SPAN(set_of(bvec4(matched)), add_by_pair(matched[i], quad.outcomes[i], quad.weights[i]))
	if (rolled != 0u)
	{
		uvec4 traces = FourWords(Chunks(arguments.chunks).at[quad.chunk].traces).at[quad.number];

		EACH_SPAN(rolled, add_to_rolls(matched[i], quad.outcomes[i], traces[i], quad.chunk))
	}
	return total;
}

void
weigh_grade(uint grade, uint64_t weight)
{
	atomicAdd(Table(table).at[1u + grade - task.yardstick.floor_grade], weight);
}

// Returns how many spans count.
uint
add_by_grade(Quad quad)
{
	uvec4 grades = quad.outcomes & (GRADES - 1u);

	[[unroll]] for (uint i = 0u; i < QUAD_SPANS; i++)
		if (quad.weights[i] == task.weight)
			atomicAdd(local_sums[1u + grades[i]], 1u);
		else if (quad.weights[i] != 0u)
			weigh_grade(grades[i], uint64_t(quad.weights[i]));
	return uint(bitCount(set_of(bvec4(quad.weights))));
}

void
hand_over(uint place)
{
	uint count = local_sums[place];

	if (arguments.by != BY_GRADE)
		add_to_table(slot_at(place),
					 uvec4(count, local_sums[PLACES + place], local_sums[2u * PLACES + place],
						   local_sums[3u * PLACES + place]),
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

	uint places = arguments.by == BY_GRADE ? 1u + GRADES : PLACES;
	uint part_number = task.first_part;
	BreakdownPart part = Parts(arguments.parts).at[part_number];
	uint quad_count = quads_through(Parts(arguments.parts).at[part_number + task.part_count - 1u]);
	uvec4 total = uvec4(0u);

	for (uint word = LANE; word < 4u * PLACES; word += WORKGROUP_SIZE)
		local_sums[word] = 0u;
	for (uint place = LANE; place < CLAIMED_PLACES; place += WORKGROUP_SIZE)
		claims[place] = 0u;
	barrier();
	for (uint next = LANE; next < quad_count; next += WORKGROUP_SIZE)
	{
		while (next >= quads_through(part))
			part = Parts(arguments.parts).at[++part_number];

		Quad quad = read_quad(part, part.first / QUAD_SPANS + next - part.before);

		if (arguments.by == BY_GRADE)
			total.x += add_by_grade(quad);
		else
			total += add_quad(quad);
	}
	if (arguments.by == BY_GRADE)
		atomicAdd(local_sums[0], total.x);
	else
		add_locally(0u, total, task.weight);
	barrier();
	for (uint place = LANE; place < places; place += WORKGROUP_SIZE)
		if (local_sums[place] != 0u)
			hand_over(place);
}
