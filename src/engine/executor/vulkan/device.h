/*
 * A Vulkan device as an executor. This folder's files depend on each other in one direction only:
 *
 *     choose -> device -> queue -> memory -> hardware -> loader
 *                               -> pipelines ---------> loader
 */
#ifndef GPUTRACE_VULKAN_DEVICE_H
#define GPUTRACE_VULKAN_DEVICE_H

#include "engine/executor/vulkan/queue.h"

typedef struct Device
{
	Executor executor; /* first, so that a pointer to it is also one to the device */
	Hardware hardware;
	DeviceReport report;

	VkDevice handle;
	DeviceMemory memory;
	Pipelines pipelines;
	Queue queue;
} Device;

/*
 * Opens a device whose hardware and report are filled in, and whose other fields began as zeroes. After a
 * failure it may be called again, and goes on from the step that failed. A device is never closed.
 */
bool device_open(Device *device);

#endif
