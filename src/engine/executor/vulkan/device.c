#include "engine/executor/vulkan/device.h"

/* A discrete GPU scores a span in 0.01 to 0.1 ns, an integrated one in about 0.5, and lavapipe in 20. */
static uint32_t
batch_spans(const Executor *executor)
{
	switch (((const Device *) executor)->hardware.type)
	{
		case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
			return 1U << 27;
		case VK_PHYSICAL_DEVICE_TYPE_CPU:
			return 1U << 19;
		default:
			return 1U << 23;
	}
}

static bool
run(Executor *executor, const Command *commands, size_t count)
{
	return queue_run(&((Device *) executor)->queue, commands, count);
}

static bool
create_device(Device *device)
{
	float priority = 1;
	VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
									 .queueFamilyIndex = device->hardware.queue_family,
									 .queueCount = 1,
									 .pQueuePriorities = &priority};
	VkPhysicalDeviceVulkan12Features features_1_2 = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
		.shaderBufferInt64Atomics = VK_TRUE,
		.bufferDeviceAddress = VK_TRUE};
	VkPhysicalDeviceFeatures features = {.shaderFloat64 = VK_TRUE, .shaderInt64 = VK_TRUE};
	VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
							   .pNext = &features_1_2,
							   .queueCreateInfoCount = 1,
							   .pQueueCreateInfos = &queue,
							   .pEnabledFeatures = &features};

	device->executor = (Executor){
		.kind = EXECUTOR_VULKAN, .name = device->report.name, .batch_spans = batch_spans, .run = run};
	if (!VK_MAKE(device->handle, CreateDevice, device->hardware.handle, &info, NULL))
		return false;
	device_memory_open(&device->memory, device->handle, &device->hardware, device->report.memory,
					   &device->executor);
	queue_init(&device->queue, device->handle, &device->memory, &device->pipelines);
	return true;
}

bool
device_open(Device *device)
{
	return (device->handle || create_device(device)) &&
		   queue_open(&device->queue, device->hardware.queue_family) &&
		   pipelines_open(&device->pipelines, device->handle);
}
