/* Finds the executor that a job's settings ask for, and lists those that there are. */
#ifndef GPUTRACE_EXECUTORS_H
#define GPUTRACE_EXECUTORS_H

#include "engine/executor/executor.h"

Executor *executor_choose(ExecutorChoice choice, const char *device);

/* Appends a DeviceReport for each device, the processor included. */
bool executors_report(Vector *reports);

#endif
