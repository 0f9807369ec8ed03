/* The profile kernels' part of the self-test: a few tasks of each sort. */
#ifndef GPUTRACE_PROFILE_TEST_H
#define GPUTRACE_PROFILE_TEST_H

#include "engine/support/failure.h"

#define PROFILE_TEST_RECORDS 640u
#define PROFILE_TEST_TASKS_A_SORT 3u
#define PROFILE_TEST_TASKS (TASK_SORTS * PROFILE_TEST_TASKS_A_SORT)

/* Room for the outputs of one sort. */
#define PROFILE_TEST_SPAN_WORDS 9216u
#define PROFILE_TEST_TALLY_WORDS (MAX_SIDES * PROFILE_TEST_TASKS_A_SORT * TALLIED_SUMS * SUM_WORDS)

typedef struct ProfileTestInputs
{
	_Alignas(16) SpanRecord spans[2][PROFILE_TEST_RECORDS]; /* the second of each are even */
	SpanExtra extras[PROFILE_TEST_RECORDS];
	TaskPart parts[2 * PROFILE_TEST_TASKS];
	ProfileChunk chunks[3];
	TallyRecord tallied[2][PROFILE_TEST_RECORDS];
	ProfileTask tasks[PROFILE_TEST_TASKS];
	uint32_t masks[MAX_SIDES][PROFILE_TEST_RECORDS / 32];
	uint8_t padding[MASK_PADDING_BYTES];
} ProfileTestInputs;

/* The address is that of the inputs on the executor. */
void profile_test_fill(ProfileTestInputs *inputs, uint64_t address);

/* Executors split a sum among its words in different ways, and list different examples beside the best. This
 * gives an output one form. */
void profile_test_settle(uint32_t sort, uint64_t *outputs);

#endif
