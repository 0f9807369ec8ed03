/* What a device must have, and opening one that has it. */
#include "engine/executor/vulkan/device.h"

#include <stdio.h>

#define MAX_QUEUE_FAMILIES 32
#define NEEDED_SHARED_BYTES 20480
#define NEEDED_SUBGROUP_OPERATIONS                                                                           \
	(VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT)

static const char *
kind_name(VkPhysicalDeviceType type)
{
	switch (type)
	{
		case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
			return "discrete gpu";
		case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
			return "integrated gpu";
		case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
			return "virtual gpu";
		case VK_PHYSICAL_DEVICE_TYPE_CPU:
			return "software";
		default:
			return "other";
	}
}

static bool
find_queue_family(Device *device)
{
	VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
	uint32_t count = MAX_QUEUE_FAMILIES;

	vk.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, families);
	for (device->queue_family = 0; device->queue_family < count; device->queue_family++)
		if (families[device->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT)
			return true;
	return false;
}

/* NULL, or what the device lacks. Notes its driver on the way. */
static const char *
inspect(Device *device)
{
	VkPhysicalDeviceDriverProperties driver = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
	VkPhysicalDeviceSubgroupProperties subgroup = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, .pNext = &driver};
	VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
											  .pNext = &subgroup};
	VkPhysicalDeviceVulkan12Features newer = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
	VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
										  .pNext = &newer};
	const VkPhysicalDeviceLimits *limits = &properties.properties.limits;

	vk.GetPhysicalDeviceProperties2(device->physical, &properties);
	vk.GetPhysicalDeviceFeatures2(device->physical, &features);
	(void) snprintf(device->report.driver, sizeof(device->report.driver), "%.100s %.150s", driver.driverName,
					driver.driverInfo);
	if (!features.features.shaderFloat64)
		return "double precision";
	if (!features.features.shaderInt64 || !newer.shaderBufferInt64Atomics)
		return "64-bit integer atomics";
	if (!newer.bufferDeviceAddress)
		return "buffer addresses";
	if ((subgroup.supportedOperations & NEEDED_SUBGROUP_OPERATIONS) != NEEDED_SUBGROUP_OPERATIONS)
		return "subgroup arithmetic and ballots";
	if (limits->maxComputeWorkGroupInvocations < WORKGROUP_SIZE ||
		limits->maxComputeWorkGroupSize[0] < WORKGROUP_SIZE ||
		limits->maxComputeSharedMemorySize < NEEDED_SHARED_BYTES)
		return "large enough workgroups";
	return find_queue_family(device) ? NULL : "a compute queue";
}

void
device_describe(Device *device)
{
	DeviceReport *report = &device->report;
	VkPhysicalDeviceProperties properties;

	vk.GetPhysicalDeviceProperties(device->physical, &properties);
	vk.GetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
	device->type = properties.deviceType;
	report->executor = EXECUTOR_VULKAN;
	(void) snprintf(report->name, sizeof(report->name), "%s", properties.deviceName);
	(void) snprintf(report->kind, sizeof(report->kind), "%s", kind_name(device->type));
	for (uint32_t heap = 0; heap < device->memory.memoryHeapCount; heap++)
		if (device->memory.memoryHeaps[heap].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
			report->memory = MAX(report->memory, device->memory.memoryHeaps[heap].size);

	const char *lack = properties.apiVersion < NEEDED_API_VERSION ? "Vulkan 1.2" : inspect(device);

	if (lack)
	{
		device->state = DEVICE_UNUSABLE;
		(void) snprintf(report->problem, sizeof(report->problem), "it lacks %s", lack);
	}
}

/* A discrete GPU scores a span in 0.01 to 0.1 ns, an integrated one in about 0.5, and lavapipe in 20. */
static uint32_t
batch_spans(const Executor *executor)
{
	switch (((const Device *) executor)->type)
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
create_device(Device *device)
{
	float priority = 1;
	VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
									 .queueFamilyIndex = device->queue_family,
									 .queueCount = 1,
									 .pQueuePriorities = &priority};
	VkPhysicalDeviceVulkan12Features newer = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
											  .shaderBufferInt64Atomics = VK_TRUE,
											  .bufferDeviceAddress = VK_TRUE};
	VkPhysicalDeviceFeatures features = {.shaderFloat64 = VK_TRUE, .shaderInt64 = VK_TRUE};
	VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
							   .pNext = &newer,
							   .queueCreateInfoCount = 1,
							   .pQueueCreateInfos = &queue,
							   .pEnabledFeatures = &features};

	device->executor = (Executor){.kind = EXECUTOR_VULKAN,
								  .name = device->report.name,
								  .device = &device->device_arena,
								  .shared = &device->shared_arena,
								  .batch_spans = batch_spans,
								  .run = device_run};
	if (!VK_MAKE(device->handle, CreateDevice, device->physical, &info, NULL))
		return false;
	device_open_memory(device);
	pthread_mutex_init(&device->turn_lock, NULL);
	pthread_cond_init(&device->turn_changed, NULL);
	return true;
}

bool
device_open(Device *device)
{
	return (device->handle || create_device(device)) && device_open_queue(device) &&
		   device_open_pipelines(device);
}
