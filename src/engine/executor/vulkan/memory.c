/* A device's slabs: each is one allocation with one buffer over all of it. */
#include <stdlib.h>

#include "engine/executor/vulkan/device.h"
#include "engine/support/watchdog.h"

#define HOST_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

typedef struct Allocation
{
	VkBuffer buffer;
	VkDeviceMemory memory;
} Allocation;

VkBuffer
device_buffer(const Buffer *buffer)
{
	return ((const Allocation *) buffer->slab->handle)->buffer;
}

static bool
find_memory_type(const Device *device, uint32_t allowed, VkMemoryPropertyFlags needed, uint32_t *type)
{
	for (*type = 0; *type < device->memory.memoryTypeCount; (*type)++)
		if ((allowed >> *type & 1) && (device->memory.memoryTypes[*type].propertyFlags & needed) == needed)
			return true;
	return false;
}

/* The host reads results from shared memory, which is very slow unless it is cached. */
static bool
choose_memory_type(const Device *device, uint32_t allowed, bool is_shared, uint32_t *type)
{
	if (is_shared
			? find_memory_type(device, allowed, HOST_MEMORY | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, type) ||
				  find_memory_type(device, allowed, HOST_MEMORY, type)
			: find_memory_type(device, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, type))
		return true;
	return FAIL(ERROR_NO_DEVICE, "it has no suitable kind of memory");
}

static bool
allocate(Device *device, Slab *slab, bool is_shared)
{
	Allocation *allocation = slab->handle;
	VkBufferCreateInfo buffer_info = {
		.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
		.size = slab->size,
		.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
				 VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
	VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
									   .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
	VkMemoryAllocateInfo memory_info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .pNext = &flags};
	VkMemoryRequirements needs;
	VkBuffer buffer;
	VkDeviceMemory memory;

	/* A call that fails leaves its handle undefined, so each is kept only once it is good. */
	if (!VK_TRY(CreateBuffer, device->handle, &buffer_info, NULL, &buffer))
		return false;
	allocation->buffer = buffer;
	vk.GetBufferMemoryRequirements(device->handle, buffer, &needs);
	memory_info.allocationSize = needs.size;
	if (!choose_memory_type(device, needs.memoryTypeBits, is_shared, &memory_info.memoryTypeIndex) ||
		!VK_TRY(AllocateMemory, device->handle, &memory_info, NULL, &memory))
		return false;
	allocation->memory = memory;
	if (!VK_TRY(BindBufferMemory, device->handle, buffer, memory, 0) ||
		(is_shared && !VK_TRY(MapMemory, device->handle, memory, 0, VK_WHOLE_SIZE, 0, (void **) &slab->host)))
		return false;

	VkBufferDeviceAddressInfo address_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
											  .buffer = buffer};

	slab->address = vk.GetBufferDeviceAddress(device->handle, &address_info);
	return true;
}

static void
close_slab(Arena *arena, Slab *slab)
{
	const Device *device = arena->owner;
	Allocation *allocation = slab->handle;
	Watch watch;

	watch_begin(&watch, DRIVER_CALL_SECONDS);
	vk.DestroyBuffer(device->handle, allocation->buffer, NULL);
	vk.FreeMemory(device->handle, allocation->memory, NULL);
	watch_end(&watch);
	free(allocation);
}

static bool
open_slab(Arena *arena, Slab *slab)
{
	Device *device = arena->owner;
	Watch watch;

	slab->handle = calloc(1, sizeof(Allocation));
	if (!slab->handle)
		return FAIL(ERROR_OUT_OF_MEMORY, "The host is out of memory.");
	watch_begin(&watch, DRIVER_CALL_SECONDS);

	bool is_open = allocate(device, slab, arena == &device->shared_arena);

	watch_end(&watch);
	if (!is_open)
		close_slab(arena, slab);
	return is_open;
}

void
device_open_memory(Device *device)
{
	bool has_own = device->type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ||
				   device->type == VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU;

	/* The driver needs some of the memory for itself. */
	device->budget.default_limit = device->report.memory / 2;
	device->budget.greatest_limit = device->report.memory / 10 * 9;

	/* Pinning host memory costs 0.3 ms a MiB, so shared slabs are the smaller. */
	device->shared_arena = (Arena){.budget = &host_budget,
								   .usual_slab_size = 8 * MEBIBYTE,
								   .open_slab = open_slab,
								   .close_slab = close_slab,
								   .owner = device};
	device->device_arena = device->shared_arena;
	if (has_own)
	{
		device->device_arena.budget = &device->budget;
		device->device_arena.usual_slab_size = 256 * MEBIBYTE;
	}
	arena_register(&device->shared_arena);
	arena_register(&device->device_arena);
}
