/* What the files of the Vulkan executor share. */
#ifndef GPUTRACE_VULKAN_DEVICE_H
#define GPUTRACE_VULKAN_DEVICE_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#include "engine/executor/vulkan/vulkan.h"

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
	X(FreeMemory)                                                                                            \
	X(GetBufferDeviceAddress)                                                                                \
	X(GetBufferMemoryRequirements)                                                                           \
	X(GetDeviceQueue)                                                                                        \
	X(GetPhysicalDeviceFeatures2)                                                                            \
	X(GetPhysicalDeviceMemoryProperties)                                                                     \
	X(GetPhysicalDeviceProperties)                                                                           \
	X(GetPhysicalDeviceProperties2)                                                                          \
	X(GetPhysicalDeviceQueueFamilyProperties)                                                                \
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

extern VulkanFunctions vk;

typedef enum DeviceState
{
	DEVICE_UNOPENED,
	DEVICE_OPEN,
	DEVICE_UNUSABLE
} DeviceState;

/* When something that failed, perhaps for a passing shortage, is tried again. It starts as all zeroes. */
typedef struct Retry
{
	unsigned failures;
	double at_ms;
} Retry;

typedef struct Device
{
	Executor executor; /* first, so that each is the other */
	DeviceReport report;
	VkPhysicalDevice physical;
	VkPhysicalDeviceType type;
	uint32_t queue_family;
	DeviceState state;
	bool is_lost; /* only the job whose turn it is may touch it */
	Retry opening;

	VkDevice handle;
	VkPhysicalDeviceMemoryProperties memory;
	Budget budget;
	Arena device_arena;
	Arena shared_arena;
	VkPipelineLayout layout;
	VkPipeline pipelines[KERNEL_COUNT];

	/* Jobs take turns with the rest, first come first served. */
	pthread_mutex_t turn_lock;
	pthread_cond_t turn_changed;
	uint64_t next_ticket;
	uint64_t serving_ticket;
	VkQueue queue;
	VkCommandPool command_pool;
	VkCommandBuffer command_buffer;
	VkFence fence;
} Device;

/* Calls a function and, unless it succeeds, records which and why. */
#define VK_TRY(function, ...) vulkan_check(vk.function(__VA_ARGS__), "vk" #function)
bool vulkan_check(VkResult result, const char *function);

/* The same for a function whose last argument gets a handle, unless there is one. A failure leaves none. */
#define VK_MAKE(handle, function, ...)                                                                       \
	((handle) != VK_NULL_HANDLE || VK_TRY(function, __VA_ARGS__, &(handle)) ||                               \
	 ((handle) = VK_NULL_HANDLE, false))

/* Fills in vk, and makes the instance unless there is one. */
bool loader_open(VkInstance *instance);

/* Fills in the report, and marks a device that lacks something as unusable. */
void device_describe(Device *device);

/* After a failure it may be called again, and goes on from the step that failed. */
bool device_open(Device *device);

void device_open_memory(Device *device);
VkBuffer device_buffer(const Buffer *buffer);

bool device_open_pipelines(Device *device);

bool device_open_queue(Device *device);
bool device_run(Executor *executor, const Command *commands, size_t count);

#endif
