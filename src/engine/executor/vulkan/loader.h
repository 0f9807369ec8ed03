/*
 * Opens the Vulkan loader at run time, so that a server without one can still use the cpu executor. Every
 * call to Vulkan goes through the table of functions here, and every result is checked by the macros here.
 */
#ifndef GPUTRACE_VULKAN_LOADER_H
#define GPUTRACE_VULKAN_LOADER_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#include "engine/support/failure.h"

/* The first version with buffer addresses and 64-bit atomics in its core. */
#define NEEDED_API_VERSION VK_API_VERSION_1_2

#define FOR_EACH_VULKAN_FUNCTION(X)                                                                          \
	X(AllocateCommandBuffers)                                                                                \
	X(AllocateMemory)                                                                                        \
	X(BeginCommandBuffer)                                                                                    \
	X(BindBufferMemory)                                                                                      \
	X(CmdBindPipeline)                                                                                       \
	X(CmdCopyBuffer)                                                                                         \
	X(CmdDispatch)                                                                                           \
	X(CmdFillBuffer)                                                                                         \
	X(CmdPipelineBarrier)                                                                                    \
	X(CmdPushConstants)                                                                                      \
	X(CreateBuffer)                                                                                          \
	X(CreateCommandPool)                                                                                     \
	X(CreateComputePipelines)                                                                                \
	X(CreateDevice)                                                                                          \
	X(CreateFence)                                                                                           \
	X(CreatePipelineLayout)                                                                                  \
	X(CreateShaderModule)                                                                                    \
	X(DestroyBuffer)                                                                                         \
	X(DestroyShaderModule)                                                                                   \
	X(EndCommandBuffer)                                                                                      \
	X(EnumeratePhysicalDevices)                                                                              \
	X(FlushMappedMemoryRanges)                                                                               \
	X(FreeMemory)                                                                                            \
	X(GetBufferDeviceAddress)                                                                                \
	X(GetBufferMemoryRequirements)                                                                           \
	X(GetDeviceQueue)                                                                                        \
	X(GetPhysicalDeviceFeatures2)                                                                            \
	X(GetPhysicalDeviceMemoryProperties)                                                                     \
	X(GetPhysicalDeviceProperties)                                                                           \
	X(GetPhysicalDeviceProperties2)                                                                          \
	X(GetPhysicalDeviceQueueFamilyProperties)                                                                \
	X(InvalidateMappedMemoryRanges)                                                                          \
	X(MapMemory)                                                                                             \
	X(QueueSubmit)                                                                                           \
	X(ResetCommandPool)                                                                                      \
	X(ResetFences)                                                                                           \
	X(WaitForFences)

#define VULKAN_FUNCTION_FIELD(name) PFN_vk##name name;

typedef struct VulkanFunctions
{
	FOR_EACH_VULKAN_FUNCTION(VULKAN_FUNCTION_FIELD)
} VulkanFunctions;

/* For example, vk.CreateBuffer is vkCreateBuffer. */
extern VulkanFunctions vk;

/* Calls a function and, unless it succeeds, records which and why. */
#define VK_TRY(function, ...) vulkan_check(vk.function(__VA_ARGS__), "vk" #function)
bool vulkan_check(VkResult result, const char *function);

/*
 * Makes an object with a function whose last argument receives its handle. It does nothing if the handle is
 * already set, and leaves it unset on failure, so a sequence of these can be tried again.
 */
#define VK_MAKE(handle, function, ...)                                                                       \
	((handle) != VK_NULL_HANDLE || VK_TRY(function, __VA_ARGS__, &(handle)) ||                               \
	 ((handle) = VK_NULL_HANDLE, false))

/* Fills in vk, and makes the instance unless there is one. */
bool loader_open(VkInstance *instance);

#endif
