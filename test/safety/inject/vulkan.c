/* A libvulkan.so.1 that passes calls on to the real one, by way of disguise.c, unless it strikes them. */
#include <dlfcn.h>
#include <string.h>

#include "disguise.h"
#include "plan.h"

/* Each function that the engine calls and that can fail. */
/* clang-format off */
#define FOR_EACH_FALLIBLE(X) \
	X(CreateInstance, (const VkInstanceCreateInfo *a, Callbacks b, VkInstance *c), a, b, c) \
	X(EnumeratePhysicalDevices, (VkInstance a, uint32_t *b, VkPhysicalDevice *c), a, b, c) \
	X(CreateDevice, (VkPhysicalDevice a, const VkDeviceCreateInfo *b, Callbacks c, VkDevice *d), a, b, c, d) \
	X(CreateCommandPool, (VkDevice a, const VkCommandPoolCreateInfo *b, Callbacks c, VkCommandPool *d), a, b, c, d) \
	X(AllocateCommandBuffers, (VkDevice a, const VkCommandBufferAllocateInfo *b, VkCommandBuffer *c), a, b, c) \
	X(CreateFence, (VkDevice a, const VkFenceCreateInfo *b, Callbacks c, VkFence *d), a, b, c, d) \
	X(CreatePipelineLayout, (VkDevice a, const VkPipelineLayoutCreateInfo *b, Callbacks c, VkPipelineLayout *d), a, b, c, d) \
	X(CreateShaderModule, (VkDevice a, const VkShaderModuleCreateInfo *b, Callbacks c, VkShaderModule *d), a, b, c, d) \
	X(CreateComputePipelines, (VkDevice a, VkPipelineCache b, uint32_t c, const VkComputePipelineCreateInfo *d, \
							   Callbacks e, VkPipeline *f), a, b, c, d, e, f) \
	X(CreateBuffer, (VkDevice a, const VkBufferCreateInfo *b, Callbacks c, VkBuffer *d), a, b, c, d) \
	X(AllocateMemory, (VkDevice a, const VkMemoryAllocateInfo *b, Callbacks c, VkDeviceMemory *d), a, b, c, d) \
	X(BindBufferMemory, (VkDevice a, VkBuffer b, VkDeviceMemory c, VkDeviceSize d), a, b, c, d) \
	X(MapMemory, (VkDevice a, VkDeviceMemory b, VkDeviceSize c, VkDeviceSize d, VkMemoryMapFlags e, void **f), a, b, c, d, e, f) \
	X(FlushMappedMemoryRanges, (VkDevice a, uint32_t b, const VkMappedMemoryRange *c), a, b, c) \
	X(InvalidateMappedMemoryRanges, (VkDevice a, uint32_t b, const VkMappedMemoryRange *c), a, b, c) \
	X(ResetCommandPool, (VkDevice a, VkCommandPool b, VkCommandPoolResetFlags c), a, b, c) \
	X(BeginCommandBuffer, (VkCommandBuffer a, const VkCommandBufferBeginInfo *b), a, b) \
	X(EndCommandBuffer, (VkCommandBuffer a), a) \
	X(ResetFences, (VkDevice a, uint32_t b, const VkFence *c), a, b, c) \
	X(QueueSubmit, (VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d), a, b, c, d) \
	X(WaitForFences, (VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e), a, b, c, d, e)
/* clang-format on */

#define DEFINE_WRAPPER(name, parameters, ...)                                                                \
	static PFN_vk##name real_##name;                                                                         \
	static VkResult wrapped_##name parameters                                                                \
	{                                                                                                        \
		Action action = strike(TARGET_VULKAN, "vk" #name);                                                   \
                                                                                                             \
		if (action == ACTION_NONE)                                                                           \
			return real_##name(__VA_ARGS__);                                                                 \
		return action == ACTION_LOSE ? VK_ERROR_DEVICE_LOST : VK_ERROR_OUT_OF_DEVICE_MEMORY;                 \
	}
FOR_EACH_FALLIBLE(DEFINE_WRAPPER)

#define OFFER_WRAPPER(name, ...)                                                                             \
	if (real && strcmp(function, "vk" #name) == 0)                                                           \
	{                                                                                                        \
		real_##name = (PFN_vk##name) real;                                                                   \
		return (PFN_vkVoidFunction) wrapped_##name;                                                          \
	}

__attribute__((visibility("default"))) PFN_vkVoidFunction
vkGetInstanceProcAddr(VkInstance instance, const char *function)
{
	void *loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
	PFN_vkVoidFunction real =
		loader ? ((PFN_vkGetInstanceProcAddr) dlsym(loader, "vkGetInstanceProcAddr"))(instance, function)
			   : NULL;

	real = disguise_function(function, real);
	FOR_EACH_FALLIBLE(OFFER_WRAPPER)
	return real;
}
