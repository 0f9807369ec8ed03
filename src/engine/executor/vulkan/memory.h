/*
 * A device's arenas. Each slab of theirs is one Vulkan allocation, with one Vulkan buffer over all of it.
 *
 * Kernels reach buffers by address, so nothing here knows which ones a pass touches. What the host shares
 * with kernels is therefore always coherent: each side sees the other's writes unasked. Staging buffers are
 * touched only by copy commands, which name them, and so may be in memory that is not.
 */
#ifndef GPUTRACE_VULKAN_MEMORY_H
#define GPUTRACE_VULKAN_MEMORY_H

#include "engine/executor/vulkan/hardware.h"

typedef struct DeviceMemory
{
	VkDevice device;
	const Hardware *hardware;
	Budget budget; /* used only if the device has memory of its own */
	Arena device_arena;
	Arena shared_arena;
	Arena staging_arena; /* used only if all the memory that the host caches is not coherent */
} DeviceMemory;

/* Sets up the arenas, and gives them to the executor. The size is that of the device's largest heap. */
void device_memory_open(DeviceMemory *memory, VkDevice device, const Hardware *hardware, size_t size,
						Executor *executor);

/* The Vulkan buffer of which this buffer is a part. */
VkBuffer device_memory_buffer(const Buffer *buffer);

/* Call the first before commands are submitted, and the second when they are done. */
bool device_memory_flush(const DeviceMemory *memory, const Command *commands, size_t count);
bool device_memory_invalidate(const DeviceMemory *memory, const Command *commands, size_t count);

#endif
