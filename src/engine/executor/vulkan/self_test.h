/* Tells whether a device can be trusted with jobs. */
#ifndef GPUTRACE_SELF_TEST_H
#define GPUTRACE_SELF_TEST_H

#include "engine/executor/executor.h"

/* Runs every kernel once. False, with the reason recorded, if one fails or gives a wrong result. */
bool executor_self_test(Executor *executor);

#endif
