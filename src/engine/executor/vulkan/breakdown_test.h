/* The self-test's part for the breakdown kernel. */
#ifndef GPUTRACE_BREAKDOWN_TEST_H
#define GPUTRACE_BREAKDOWN_TEST_H

#include "engine/support/failure.h"

#define BREAKDOWN_TEST_SPANS 1504u /* so that each column ends at a multiple of 16 bytes */
#define BREAKDOWN_TEST_TASKS 2u
#define BREAKDOWN_TEST_TESTS 3u

/* One pass has both pairs and a key, which has more values than the shader adds up in workgroup memory. */
#define BREAKDOWN_TEST_ROLLS 4u
#define BREAKDOWN_TEST_VALUES 1400u
#define BREAKDOWN_TEST_SLOTS (BREAKDOWN_TEST_ROLLS + BREAKDOWN_TEST_VALUES)
#define BREAKDOWN_TEST_WORDS (BREAKDOWN_TEST_SLOTS * PORTION_WORDS + BREAKDOWN_TEST_ROLLS * ROLL_WORDS)

typedef struct BreakdownTestInputs
{
	BreakdownTask tasks[BREAKDOWN_TEST_TASKS];
	BreakdownChunk chunks[2];
	BreakdownColumn columns[2][BREAKDOWN_TEST_TESTS + 1];
	BreakdownPart parts[3];
	uint32_t exclusion;
	_Alignas(16) uint32_t counting[BREAKDOWN_TEST_SPANS];
	uint32_t traces[BREAKDOWN_TEST_SPANS];
	uint32_t weights[BREAKDOWN_TEST_SPANS];
	uint32_t wide_codes[BREAKDOWN_TEST_SPANS];
	uint16_t outcomes[BREAKDOWN_TEST_SPANS];
	uint16_t codes[BREAKDOWN_TEST_SPANS];
	uint8_t narrow_codes[BREAKDOWN_TEST_SPANS];
} BreakdownTestInputs;

/* The addresses are those of the inputs and of the table on the executor. */
void breakdown_test_fill(BreakdownTestInputs *inputs, uint64_t address);
BreakdownArguments breakdown_test_arguments(uint64_t address, uint64_t table);

#endif
