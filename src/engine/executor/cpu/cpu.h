/* The executor for servers without a GPU: the same kernels as threaded, vectorised C. */
#ifndef GPUTRACE_CPU_H
#define GPUTRACE_CPU_H

#include "engine/executor/executor.h"

Executor *cpu_executor(void);
DeviceReport cpu_report(void);

#endif
