/* The cpu executor has one kind of memory, for both jobs' buffers and its kernels' scratch. */
#ifndef GPUTRACE_CPU_MEMORY_H
#define GPUTRACE_CPU_MEMORY_H

#include "engine/executor/arena.h"

extern Arena cpu_arena;

/*
 * Host memory for work that is soon over and soon repeated, on any executor. malloc() would map each large
 * piece anew, and its page faults can take as long as the work. These pieces come from slabs that stay,
 * unless memory is short.
 */
extern const Allocator passing_memory;

#endif
