/* What can be learnt of a device without opening it, and whether that is enough for the kernels. */
#ifndef GPUTRACE_VULKAN_HARDWARE_H
#define GPUTRACE_VULKAN_HARDWARE_H

#include "engine/executor/executor.h"
#include "engine/executor/vulkan/loader.h"

typedef struct Hardware
{
	VkPhysicalDevice handle;
	VkPhysicalDeviceType type;
	VkPhysicalDeviceMemoryProperties memory;
	VkDeviceSize atom_size; /* the unit in which memory that is not coherent is flushed and invalidated */
	uint32_t queue_family;
} Hardware;

/* Fills in both. If the device lacks something, returns false, and the report's problem says what. */
bool hardware_describe(VkPhysicalDevice handle, Hardware *hardware, DeviceReport *report);

#endif
