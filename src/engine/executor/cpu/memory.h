/* The cpu executor has one kind of memory, for both jobs' buffers and its kernels' scratch. */
#ifndef GPUTRACE_CPU_MEMORY_H
#define GPUTRACE_CPU_MEMORY_H

#include "engine/executor/arena.h"

extern Arena cpu_arena;

#endif
