/*
 * What the breakdown kernel reads and writes. This file is both C and GLSL, like layout.h.
 *
 * A chunk's spans lie sorted by group, as columns. A task is some spans of one group, across chunks, and adds
 * them to a table that other tasks may share. A table has a portion, which is a row of sums, in each slot.
 */
#ifndef GPUTRACE_BREAKDOWN_LAYOUT_H
#define GPUTRACE_BREAKDOWN_LAYOUT_H

#include "core/base/columns.h"

#ifdef VULKAN
#define NarrowSums uvec4
#define NARROW_SUMS(a, b, c, d) uvec4(a, b, c, d)
#define LOW_ZEROES(word) uint(findLSB(word))
#define HIGHEST_BIT(word) uint(findMSB(word))
#else
typedef uint32_t NarrowSums __attribute__((vector_size(16)));
#define NARROW_SUMS(a, b, c, d) ((NarrowSums){a, b, c, d})
#define LOW_ZEROES(word) ((uint32_t) __builtin_ctz(word))
#define HIGHEST_BIT(word) (31u - (uint32_t) __builtin_clz(word))
#endif

/* So few that a task's counts fit 16 bits, and the squares of its levels 32. */
#define MAX_BREAKDOWN_TASK_SPANS 32768u

/* Each of a workgroup's threads walks all of its task's parts. */
#define MAX_BREAKDOWN_TASK_PARTS 1024u

/* The shader reads a column in quads of spans, so one starts and ends at a multiple of 16 bytes. */
#define QUAD_SPANS 4u

/* A span's outcome has 16 bits: the grade of its own time, of which 32 make a doubling, and two flags. */
#define GRADES 2048u
#define GRADES_PER_DOUBLING 32u
#define GRADE_SHIFT 18u
#define GRADE_BIAS ((127u - 20u) * GRADES_PER_DOUBLING)
#define OUTCOME_FAILED_BELOW 0x4000u /* something that it waited for failed */
#define OUTCOME_FAILED 0x8000u

/* A level is a grade's distance from its group's usual one, halved, from 0 to 255. */
#define USUAL_LEVEL 128u

/* What may be wrong with a span. It is slow above one grade and late above another, which each search
 * chooses. */
#define TROUBLE_SLOW 0u
#define TROUBLE_FAILING 1u
#define TROUBLE_LATE 2u
#define TROUBLES 3u
#define TROUBLE_ANY TROUBLES /* every span has this one */

/* The words of a portion. Weights are in units of 2^-8, and expectations of 2^-24. */
#define PORTION_SEEN 0u
#define PORTION_WEIGHT 1u
#define PORTION_WEIGHT_SQUARES 2u
#define PORTION_LEVELS 3u
#define PORTION_LEVEL_SQUARES 4u
#define PORTION_SEEN_BAD 5u /* this and the rest by trouble */
#define PORTION_BAD 8u
#define PORTION_EXPECTED 11u /* at the group's rate in this window */
#define PORTION_USUAL 14u    /* at its rate in the baseline */
#define PORTION_WORDS 17u

/*
 * The first slots of a table may also have a roll of the traces with a troubled span. Rolls follow the last
 * portion. One has the count of such spans that have no trace id, the best example_of(), and the registers of
 * a HyperLogLog, of 32 bits each.
 */
#define ROLL_UNTRACED 0u
#define ROLL_EXAMPLE 1u
#define ROLL_REGISTERS 2u
#define REGISTER_BITS 9u
#define REGISTERS (1u << REGISTER_BITS)
#define ROLL_WORDS (ROLL_REGISTERS + REGISTERS / 2u)

#define EXAMPLE_CHUNK_BITS 20u

/* What slots stand for. Slot 0 is always all the spans that count. */
#define BY_GRADE 0u /* a slot is one word: the first counts spans, and the others weigh each grade's */
#define BY_VALUE 1u /* each key has a slot for the spans that lack it, and then one for each value */
#define BY_PAIR 2u  /* see pair_slot() */

/* A test asks whether a span has one value. The first may be candidates, which are tried in pairs. */
#define MAX_TESTS 32u
#define MAX_CANDIDATES_PAIRED 16u

/* These are addresses, and the last two may be 0. */
SHARED_STRUCT(BreakdownChunk)
{
	uint64_t outcomes;
	uint64_t traces; /* a hash of the trace id, or 0 for none */
	uint64_t rows;   /* each span's bit in the mask */
	uint64_t weights;
	uint64_t mask;
};

/* One key of one chunk. Each chunk has one for every test, and then one for every key that has slots. */
SHARED_STRUCT(BreakdownColumn)
{
	uint64_t codes;   /* address, or 0 if no span there can match */
	uint64_t numbers; /* address of each code's distance from the key's first slot */
	uint32_t width;
	uint32_t operand; /* the code that passes the test, or the key's first slot */
};

SHARED_STRUCT(BreakdownPart)
{
	uint32_t chunk;
	uint32_t first;
	uint32_t count;
	uint32_t before; /* the quads that the task's earlier parts touch */
};

/* How one group's spans are judged, and which of them count. */
SHARED_STRUCT(Yardstick)
{
	uint32_t floor_grade; /* lower grades count as this one; BY_GRADE, it has slot 1 */
	uint32_t usual_grade;
	uint32_t slow_grade; /* the highest that is not slow */
	uint32_t late_grade;
	uint32_t rates[2u * TROUBLES]; /* in units of 2^-32, for the words from PORTION_EXPECTED on */
	uint32_t required;             /* a bit for each test that a span must pass */
	uint32_t rolled;               /* the trouble that puts a span's trace on a roll */
};

SHARED_STRUCT(BreakdownTask)
{
	uint64_t table; /* the place of its first word */
	Yardstick yardstick;
	uint32_t first_part;
	uint32_t part_count;
	uint32_t span_count;
	uint32_t weight; /* spans of this weight take the quick way */
};

SHARED_STRUCT(BreakdownArguments)
{
	uint64_t tasks;
	uint64_t parts;
	uint64_t chunks;
	uint64_t columns;
	uint64_t exclusions; /* sets of tests; a span that passes all of one does not count */
	uint64_t tables;
	uint32_t by;
	uint32_t test_count;
	uint32_t key_count;
	uint32_t candidate_count;
	uint32_t exclusion_count;
	uint32_t slot_count;
	uint32_t roll_count;
	uint32_t skipped; /* a span whose outcome has one of these flags does not count */
};

/* The quads that a part and those before it touch. */
FORMULA uint32_t
quads_through(BreakdownPart part)
{
	return part.before + (part.first % QUAD_SPANS + part.count + QUAD_SPANS - 1u) / QUAD_SPANS;
}

/* The time is the bits of a real that is not negative. */
FORMULA uint32_t
grade_of(uint32_t time)
{
	uint32_t grade = time >> GRADE_SHIFT;

	return grade < GRADE_BIAS ? 0u : grade - GRADE_BIAS < GRADES ? grade - GRADE_BIAS : GRADES - 1u;
}

/* For the spans that match both candidates, where second <= first. One alone is paired with itself. */
FORMULA uint32_t
pair_slot(uint32_t first, uint32_t second)
{
	return 1u + first * (first + 1u) / 2u + second;
}

/* Runs the statement with the slot of each of a set's candidates, and of each pair of them. */
#define EACH_PAIR(matched, statement)                                                                        \
	for (uint32_t firsts = (matched); firsts != 0u; firsts ^= 1u << HIGHEST_BIT(firsts))                     \
		for (uint32_t seconds = firsts; seconds != 0u; seconds &= seconds - 1u)                              \
		{                                                                                                    \
			uint32_t slot = pair_slot(HIGHEST_BIT(firsts), LOW_ZEROES(seconds));                             \
			statement;                                                                                       \
		}

FORMULA uint32_t
level_of(uint32_t outcome, Yardstick yardstick)
{
	uint32_t grade = outcome & (GRADES - 1u);
	uint32_t raised = (grade > yardstick.floor_grade ? grade : yardstick.floor_grade) + 2u * USUAL_LEVEL;
	uint32_t distance =
		((raised > yardstick.usual_grade ? raised : yardstick.usual_grade) - yardstick.usual_grade) / 2u;

	return distance < 255u ? distance : 255u;
}

FORMULA uint32_t
seen_and_slow(uint32_t outcome, Yardstick yardstick)
{
	return 1u | AS(uint32_t, (outcome & (GRADES - 1u)) > yardstick.slow_grade) << 16;
}

FORMULA uint32_t
failing_and_late(uint32_t outcome, Yardstick yardstick)
{
	return outcome / OUTCOME_FAILED | AS(uint32_t, (outcome & (GRADES - 1u)) > yardstick.late_grade) << 16;
}

/* What a span adds to the sums of spans that have one weight and one yardstick. */
FORMULA NarrowSums
narrow_sums_of(uint32_t outcome, Yardstick yardstick)
{
	uint32_t level = level_of(outcome, yardstick);

	return NARROW_SUMS(seen_and_slow(outcome, yardstick), failing_and_late(outcome, yardstick), level,
					   level * level);
}

FORMULA uint32_t
narrow_count(NarrowSums sums, uint32_t trouble)
{
	return trouble == TROUBLE_SLOW      ? sums[0] >> 16
		   : trouble == TROUBLE_FAILING ? sums[1] & 0xFFFFu
		   : trouble == TROUBLE_LATE    ? sums[1] >> 16
										: sums[0] & 0xFFFFu;
}

/* What narrow sums add to a word of a portion. Each span's term is rounded, so no split changes a total. */
FORMULA uint64_t
portion_term(uint32_t word, NarrowSums sums, uint64_t weight, Yardstick yardstick)
{
	uint64_t seen = AS(uint64_t, narrow_count(sums, TROUBLE_ANY));

	if (word >= PORTION_EXPECTED)
		return seen * (weight * yardstick.rates[(word - PORTION_EXPECTED) % (2u * TROUBLES)] >> 16);
	if (word >= PORTION_BAD)
		return weight * narrow_count(sums, word - PORTION_BAD);
	if (word >= PORTION_SEEN_BAD)
		return AS(uint64_t, narrow_count(sums, word - PORTION_SEEN_BAD));
	if (word >= PORTION_LEVELS)
		return weight * (word == PORTION_LEVELS ? sums[2] : sums[3]);
	return seen * (word == PORTION_SEEN     ? AS(uint64_t, 1)
				   : word == PORTION_WEIGHT ? weight
											: weight * weight >> 8);
}

/* The greater is the better: the slower span, and then the greater hash. */
FORMULA uint64_t
example_of(uint32_t outcome, uint32_t trace, uint32_t chunk)
{
	return (AS(uint64_t, outcome & (GRADES - 1u)) << 32 | trace) << EXAMPLE_CHUNK_BITS | chunk;
}

/* One more than the zero bits at the low end of what the register's number leaves of the hash. */
FORMULA uint32_t
register_rank(uint32_t trace)
{
	return 1u + LOW_ZEROES(trace >> REGISTER_BITS | 1u << (32u - REGISTER_BITS));
}

#endif
