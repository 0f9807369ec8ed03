/* The self-test's part for the mask and compact kernels. */
#ifndef GPUTRACE_MASK_TEST_H
#define GPUTRACE_MASK_TEST_H

#include "engine/support/failure.h"

/* The spans end within a word, and are enough for both of the compact kernel's ways. */
#define MASK_TEST_SPANS 12001u
#define MASK_TEST_WORDS ((MASK_TEST_SPANS + 31) / 32)
#define MASK_TEST_TASKS 4u
#define COMPACT_TEST_TASKS 2u

typedef struct MaskTestInputs
{
	_Alignas(16) uint32_t numbers[MASK_TEST_WORDS * 32 * 4]; /* read as each kind of column */
	MaskTest tests[MASK_TEST_TASKS + 1];
	MaskTask tasks[MASK_TEST_TASKS];
	CompactTask compact_tasks[COMPACT_TEST_TASKS];
	uint32_t masks[COMPACT_TEST_TASKS][MASK_TEST_WORDS];
} MaskTestInputs;

typedef struct MaskTestResults
{
	uint32_t masks[MASK_TEST_TASKS][MASK_TEST_WORDS];
	uint32_t counts[MASK_TEST_TASKS];
} MaskTestResults;

typedef struct CompactTestResults
{
	uint64_t times[MASK_TEST_SPANS];
	uint32_t durations[COMPACT_TEST_TASKS][MASK_TEST_SPANS];
	uint32_t groups[COMPACT_TEST_TASKS][MASK_TEST_SPANS];
} CompactTestResults;

/* The addresses are those of the inputs and of the two kernels' results on the executor. */
void mask_test_fill(MaskTestInputs *inputs, uint64_t address, uint64_t masked, uint64_t compacted);

#endif
