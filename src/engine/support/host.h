/* What this machine, or the container around the engine, has to offer. */
#ifndef GPUTRACE_HOST_H
#define GPUTRACE_HOST_H

#include <stddef.h>

size_t host_memory_bytes(void);
unsigned host_processor_count(void);

#endif
