#include "engine/executor/vulkan/hardware.h"

#include <stdio.h>

#define MAX_QUEUE_FAMILIES 32

/* The aggregate kernel needs the most workgroup memory: five arrays of 1,024 words. */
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

/* A family that cannot draw is preferred, because work on its queues need not wait behind a display's. */
static bool
choose_queue_family(Hardware *hardware)
{
	VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
	uint32_t count = MAX_QUEUE_FAMILIES;
	bool is_found = false;

	vk.GetPhysicalDeviceQueueFamilyProperties(hardware->handle, &count, families);
	for (uint32_t family = 0; family < count; family++)
	{
		bool computes = families[family].queueFlags & VK_QUEUE_COMPUTE_BIT;
		bool draws = families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT;

		if (computes && (!draws || !is_found))
			hardware->queue_family = family;
		if (computes && !draws)
			return true;
		is_found |= computes;
	}
	return is_found;
}

/* Returns what the device lacks, or NULL. It notes the driver's name in the report on the way. */
static const char *
find_lack(Hardware *hardware, DeviceReport *report)
{
	VkPhysicalDeviceDriverProperties driver = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
	VkPhysicalDeviceSubgroupProperties subgroup = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, .pNext = &driver};
	VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
											  .pNext = &subgroup};
	VkPhysicalDeviceVulkan12Features features_1_2 = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
	VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
										  .pNext = &features_1_2};
	const VkPhysicalDeviceLimits *limits = &properties.properties.limits;

	vk.GetPhysicalDeviceProperties2(hardware->handle, &properties);
	vk.GetPhysicalDeviceFeatures2(hardware->handle, &features);
	(void) snprintf(report->driver, sizeof(report->driver), "%.100s %.150s", driver.driverName,
					driver.driverInfo);
	if (!features.features.shaderFloat64)
		return "double precision";
	if (!features.features.shaderInt64 || !features_1_2.shaderBufferInt64Atomics)
		return "64-bit integer atomics";
	if (!features_1_2.bufferDeviceAddress)
		return "buffer addresses";
	if ((subgroup.supportedOperations & NEEDED_SUBGROUP_OPERATIONS) != NEEDED_SUBGROUP_OPERATIONS)
		return "subgroup arithmetic and ballots";
	if (limits->maxComputeWorkGroupInvocations < WORKGROUP_SIZE ||
		limits->maxComputeWorkGroupSize[0] < WORKGROUP_SIZE ||
		limits->maxComputeSharedMemorySize < NEEDED_SHARED_BYTES)
		return "large enough workgroups";
	return choose_queue_family(hardware) ? NULL : "a compute queue";
}

bool
hardware_describe(VkPhysicalDevice handle, Hardware *hardware, DeviceReport *report)
{
	VkPhysicalDeviceProperties properties;

	hardware->handle = handle;
	vk.GetPhysicalDeviceProperties(hardware->handle, &properties);
	vk.GetPhysicalDeviceMemoryProperties(hardware->handle, &hardware->memory);
	hardware->type = properties.deviceType;
	hardware->atom_size = properties.limits.nonCoherentAtomSize;
	report->executor = EXECUTOR_VULKAN;
	(void) snprintf(report->name, sizeof(report->name), "%s", properties.deviceName);
	(void) snprintf(report->kind, sizeof(report->kind), "%s", kind_name(hardware->type));
	for (uint32_t heap = 0; heap < hardware->memory.memoryHeapCount; heap++)
		if (hardware->memory.memoryHeaps[heap].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
			report->memory = MAX(report->memory, hardware->memory.memoryHeaps[heap].size);

	const char *lack =
		properties.apiVersion < NEEDED_API_VERSION ? "Vulkan 1.2" : find_lack(hardware, report);

	if (lack)
		(void) snprintf(report->problem, sizeof(report->problem), "it lacks %s", lack);
	return lack == NULL;
}
