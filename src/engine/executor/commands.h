/* Builds the lists of commands that executors run. A failure to add one is reported when the list is run. */
#ifndef GPUTRACE_COMMANDS_H
#define GPUTRACE_COMMANDS_H

#include "engine/executor/executor.h"

typedef struct Commands
{
	Executor *executor;
	Vector list;
	bool has_failed;
} Commands;

/* A buffer on the device, and the host's copy. Where the host can reach the device's, that is both. */
typedef struct Mirror
{
	Buffer *device;
	Buffer *staging;
	void *host;
} Mirror;

/* Keeps no contents if it has to grow. */
bool mirror_reserve(Executor *executor, Mirror *mirror, size_t size);
void mirror_free(Mirror *mirror);

/* Brings the first bytes of the host's copy to the device, and waits for that. */
bool mirror_upload(Executor *executor, const Mirror *mirror, size_t size);

void commands_zero(Commands *commands, const Buffer *buffer, size_t size);
void commands_copy(Commands *commands, const Buffer *to, const Buffer *from, size_t size);
void commands_upload(Commands *commands, const Mirror *mirror, size_t size);
void commands_download(Commands *commands, const Mirror *mirror, size_t size);
void commands_pass(Commands *commands, Kernel kernel, const KernelArguments *arguments, uint32_t workgroups,
				   bool is_independent);

/* Runs the list and empties it. Its buffers must live until then. */
bool commands_run(Commands *commands);
void commands_free(Commands *commands);

static inline uint32_t
workgroups_for(size_t items)
{
	return (uint32_t) ((items + WORKGROUP_ITEMS - 1) / WORKGROUP_ITEMS);
}

#endif
