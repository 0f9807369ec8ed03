#include "disguise.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"

/* The largest that Vulkan allows. */
#define ATOM_SIZE 256
#define MAX_SHADOWS 256

#define FOR_EACH_DISGUISED(X)                                                                                \
	X(GetPhysicalDeviceProperties)                                                                           \
	X(GetPhysicalDeviceQueueFamilyProperties)                                                                \
	X(CreateDevice)                                                                                          \
	X(GetDeviceQueue)                                                                                        \
	X(CreateCommandPool)                                                                                     \
	X(GetPhysicalDeviceMemoryProperties)                                                                     \
	X(GetBufferMemoryRequirements)                                                                           \
	X(AllocateMemory)                                                                                        \
	X(MapMemory)                                                                                             \
	X(FreeMemory)                                                                                            \
	X(FlushMappedMemoryRanges)                                                                               \
	X(InvalidateMappedMemoryRanges)                                                                          \
	X(CmdDispatch)

#define DECLARE_REAL(name) static PFN_vk##name real_##name;
FOR_EACH_DISGUISED(DECLARE_REAL)

/* Unless it is to be integrated, it is discrete, so that it has a budget of its own and "auto" takes it. */
static void
disguised_GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties)
{
	real_GetPhysicalDeviceProperties(device, properties);
	properties->deviceType = plan->disguise == DISGUISE_INTEGRATED ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
																   : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
	properties->limits.nonCoherentAtomSize = ATOM_SIZE;
}

/* Of these, only the compute-only family works. It stands for the real device's first. */
static const VkQueueFlags families[] = {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, VK_QUEUE_TRANSFER_BIT,
										VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT};

static void
disguised_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice device, uint32_t *count,
												 VkQueueFamilyProperties *found)
{
	if (plan->disguise != DISGUISE_QUEUE_FAMILIES)
	{
		real_GetPhysicalDeviceQueueFamilyProperties(device, count, found);
		return;
	}
	*count = sizeof(families) / sizeof(*families);
	for (uint32_t i = 0; found && i < *count; i++)
		found[i] = (VkQueueFamilyProperties){.queueFlags = families[i], .queueCount = 1};
}

static uint32_t
real_family(uint32_t family)
{
	if (plan->disguise != DISGUISE_QUEUE_FAMILIES)
		return family;
	assert(families[family] == VK_QUEUE_COMPUTE_BIT);
	return 0;
}

static VkResult
disguised_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, Callbacks callbacks,
					   VkDevice *device)
{
	VkDeviceCreateInfo real = *info;
	VkDeviceQueueCreateInfo queue = *info->pQueueCreateInfos;

	queue.queueFamilyIndex = real_family(queue.queueFamilyIndex);
	real.pQueueCreateInfos = &queue;
	return real_CreateDevice(physical, &real, callbacks, device);
}

static void
disguised_GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
	real_GetDeviceQueue(device, real_family(family), index, queue);
}

static VkResult
disguised_CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info, Callbacks callbacks,
							VkCommandPool *pool)
{
	VkCommandPoolCreateInfo real = *info;

	real.queueFamilyIndex = real_family(real.queueFamilyIndex);
	return real_CreateCommandPool(device, &real, callbacks, pool);
}

/*
 * Memory that is not coherent. The host is given a shadow copy of it, which plays the processor's cache:
 * bytes pass between that and the real memory only when they are flushed or invalidated.
 */
typedef struct Shadow
{
	VkDeviceMemory memory;
	VkDeviceSize size;
	char *cached;
	char *real;
} Shadow;

static pthread_mutex_t shadows_lock = PTHREAD_MUTEX_INITIALIZER;
static Shadow shadows[MAX_SHADOWS];

/* The memory types of the disguise. Both stand for the real type that real_type notes. */
enum
{
	TYPE_COHERENT,
	TYPE_CACHED,
	TYPE_COUNT
};

static uint32_t real_type;

static void
disguised_GetPhysicalDeviceMemoryProperties(VkPhysicalDevice device,
											VkPhysicalDeviceMemoryProperties *properties)
{
	VkMemoryType *types = properties->memoryTypes;

	real_GetPhysicalDeviceMemoryProperties(device, properties);
	if (plan->disguise != DISGUISE_NOT_COHERENT)
		return;
	for (real_type = 0; !(types[real_type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);)
		real_type++;
	properties->memoryTypeCount = TYPE_COUNT;
	types[TYPE_COHERENT] =
		(VkMemoryType){VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
						   VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
					   0};
	types[TYPE_CACHED] =
		(VkMemoryType){VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 0};
}

static void
disguised_GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs)
{
	real_GetBufferMemoryRequirements(device, buffer, needs);
	if (plan->disguise == DISGUISE_NOT_COHERENT)
		needs->memoryTypeBits = (1U << TYPE_COUNT) - 1;
}

/* Finds the shadow of one handle, if any, and gives it to another. A free shadow has the null handle. */
static Shadow *
reassign_shadow(VkDeviceMemory from, VkDeviceMemory to)
{
	Shadow *found = NULL;

	pthread_mutex_lock(&shadows_lock);
	for (Shadow *shadow = shadows; !found && shadow < shadows + MAX_SHADOWS; shadow++)
		if (shadow->memory == from)
			found = shadow;
	if (found)
		found->memory = to;
	pthread_mutex_unlock(&shadows_lock);
	return found;
}

static Shadow *
shadow_of(VkDeviceMemory memory)
{
	return memory ? reassign_shadow(memory, memory) : NULL;
}

static VkResult
disguised_AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, Callbacks callbacks,
						 VkDeviceMemory *memory)
{
	if (plan->disguise != DISGUISE_NOT_COHERENT)
		return real_AllocateMemory(device, info, callbacks, memory);

	VkMemoryAllocateInfo real = *info;

	real.memoryTypeIndex = real_type;

	VkResult result = real_AllocateMemory(device, &real, callbacks, memory);

	if (result == VK_SUCCESS && info->memoryTypeIndex == TYPE_CACHED)
	{
		Shadow *shadow = reassign_shadow(VK_NULL_HANDLE, *memory);

		assert(shadow);
		shadow->size = info->allocationSize;
		shadow->cached = aligned_alloc(ATOM_SIZE, shadow->size);
		assert(shadow->cached);
	}
	return result;
}

static VkResult
disguised_MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
					VkMemoryMapFlags flags, void **host)
{
	VkResult result = real_MapMemory(device, memory, offset, size, flags, host);
	Shadow *shadow = shadow_of(memory);

	if (result == VK_SUCCESS && shadow)
	{
		assert(offset == 0);
		shadow->real = *host;
		*host = shadow->cached;
	}
	return result;
}

static void
disguised_FreeMemory(VkDevice device, VkDeviceMemory memory, Callbacks callbacks)
{
	Shadow *shadow = shadow_of(memory);

	if (shadow)
	{
		free(shadow->cached);
		reassign_shadow(memory, VK_NULL_HANDLE);
	}
	real_FreeMemory(device, memory, callbacks);
}

static VkResult
copy_ranges(uint32_t count, const VkMappedMemoryRange *ranges, bool is_flush)
{
	for (const VkMappedMemoryRange *range = ranges; range < ranges + count; range++)
	{
		const Shadow *shadow = shadow_of(range->memory);

		assert(shadow && range->offset + range->size <= shadow->size);
		assert(range->offset % ATOM_SIZE == 0 && range->size % ATOM_SIZE == 0);
		memcpy((is_flush ? shadow->real : shadow->cached) + range->offset,
			   (is_flush ? shadow->cached : shadow->real) + range->offset, range->size);
	}
	return VK_SUCCESS;
}

static VkResult
disguised_FlushMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges)
{
	return plan->disguise == DISGUISE_NOT_COHERENT ? copy_ranges(count, ranges, true)
												   : real_FlushMappedMemoryRanges(device, count, ranges);
}

static VkResult
disguised_InvalidateMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges)
{
	return plan->disguise == DISGUISE_NOT_COHERENT ? copy_ranges(count, ranges, false)
												   : real_InvalidateMappedMemoryRanges(device, count, ranges);
}

/* A struck dispatch silently loses its last workgroup, and so computes wrongly. */
static void
disguised_CmdDispatch(VkCommandBuffer buffer, uint32_t x, uint32_t y, uint32_t z)
{
	bool is_struck =
		plan->disguise == DISGUISE_MISCOMPUTING && strike(TARGET_VULKAN, "vkCmdDispatch") != ACTION_NONE;

	real_CmdDispatch(buffer, x - is_struck, y, z);
}

#define OFFER_DISGUISED(function)                                                                            \
	if (real && strcmp(name, "vk" #function) == 0)                                                           \
	{                                                                                                        \
		real_##function = (PFN_vk##function) real;                                                           \
		return (PFN_vkVoidFunction) disguised_##function;                                                    \
	}

PFN_vkVoidFunction
disguise_function(const char *name, PFN_vkVoidFunction real)
{
	FOR_EACH_DISGUISED(OFFER_DISGUISED)
	return real;
}
