/* The profile kernel's part of the self-test: a task of each sort. */
#ifndef GPUTRACE_PROFILE_TEST_H
#define GPUTRACE_PROFILE_TEST_H

#include "engine/support/failure.h"

#define PROFILE_TEST_RECORDS 256u
#define PROFILE_TEST_TASKS 4u
#define PROFILE_TEST_TASK_WORDS 768u
#define PROFILE_TEST_WORDS (PROFILE_TEST_TASKS * PROFILE_TEST_TASK_WORDS)

typedef struct ProfileTestInputs
{
	_Alignas(16) SpanRecord spans[PROFILE_TEST_RECORDS];
	TallyRecord tallied[PROFILE_TEST_RECORDS];
	ProfileTask tasks[PROFILE_TEST_TASKS];
	TaskPart parts[2 * PROFILE_TEST_TASKS];
	uint32_t mask[PROFILE_TEST_RECORDS / 32];
} ProfileTestInputs;

/* The address is that of the inputs on the executor. */
void profile_test_fill(ProfileTestInputs *inputs, uint64_t address);

/* Executors split a sum among its words in different ways. This gives each sum one form. */
void profile_test_carry(uint64_t *outputs);

#endif
