#include "engine/executor/vulkan/memory.h"

#include <stdlib.h>

#include "engine/support/watchdog.h"

#define HOST_COHERENT (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define HOST_CACHED (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
#define HOST_CACHED_AND_COHERENT (HOST_CACHED | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define ANY_MEMORY_TYPE UINT32_MAX

typedef struct Allocation
{
	VkBuffer buffer;
	VkDeviceMemory memory;
} Allocation;

VkBuffer
device_memory_buffer(const Buffer *buffer)
{
	return ((const Allocation *) buffer->slab->handle)->buffer;
}

/* Finds the first type that has the needed properties, among those whose bits are set in "allowed". */
static bool
find_memory_type(const Hardware *hardware, uint32_t allowed, VkMemoryPropertyFlags needed, uint32_t *type)
{
	for (*type = 0; *type < hardware->memory.memoryTypeCount; (*type)++)
		if ((allowed >> *type & 1) && (hardware->memory.memoryTypes[*type].propertyFlags & needed) == needed)
			return true;
	return false;
}

/* The host reads results very slowly from memory that it does not cache, so that is the last resort. */
static bool
choose_memory_type(const Arena *arena, uint32_t allowed, uint32_t *type)
{
	const DeviceMemory *owner = arena->owner;
	VkMemoryPropertyFlags best = arena == &owner->staging_arena ? HOST_CACHED : HOST_CACHED_AND_COHERENT;
	bool is_found;

	if (arena == &owner->device_arena)
		is_found = find_memory_type(owner->hardware, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, type);
	else
		is_found = find_memory_type(owner->hardware, allowed, best, type) ||
				   find_memory_type(owner->hardware, allowed, HOST_COHERENT, type);
	return is_found || FAIL(ERROR_NO_DEVICE, "it has no suitable kind of memory");
}

static bool
allocate(const Arena *arena, Slab *slab)
{
	const DeviceMemory *owner = arena->owner;
	bool is_mapped = arena != &owner->device_arena;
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
	if (!VK_TRY(CreateBuffer, owner->device, &buffer_info, NULL, &buffer))
		return false;
	allocation->buffer = buffer;
	vk.GetBufferMemoryRequirements(owner->device, buffer, &needs);
	memory_info.allocationSize = needs.size;
	if (!choose_memory_type(arena, needs.memoryTypeBits, &memory_info.memoryTypeIndex) ||
		!VK_TRY(AllocateMemory, owner->device, &memory_info, NULL, &memory))
		return false;
	allocation->memory = memory;
	if (!VK_TRY(BindBufferMemory, owner->device, buffer, memory, 0) ||
		(is_mapped && !VK_TRY(MapMemory, owner->device, memory, 0, VK_WHOLE_SIZE, 0, (void **) &slab->host)))
		return false;

	VkBufferDeviceAddressInfo address_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
											  .buffer = buffer};

	slab->address = vk.GetBufferDeviceAddress(owner->device, &address_info);
	return true;
}

static void
close_slab(Arena *arena, Slab *slab)
{
	const DeviceMemory *owner = arena->owner;
	Allocation *allocation = slab->handle;
	Watch watch;

	watch_begin(&watch, DRIVER_CALL_SECONDS);
	vk.DestroyBuffer(owner->device, allocation->buffer, NULL);
	vk.FreeMemory(owner->device, allocation->memory, NULL);
	watch_end(&watch);
	free(allocation);
}

static bool
open_slab(Arena *arena, Slab *slab)
{
	Watch watch;

	slab->handle = calloc(1, sizeof(Allocation));
	if (!slab->handle)
		return FAIL(ERROR_OUT_OF_MEMORY, "The host is out of memory.");
	watch_begin(&watch, DRIVER_CALL_SECONDS);

	bool is_open = allocate(arena, slab);

	watch_end(&watch);
	if (!is_open)
		close_slab(arena, slab);
	return is_open;
}

static bool
caches_only_without_coherence(const Hardware *hardware)
{
	uint32_t type;

	return find_memory_type(hardware, ANY_MEMORY_TYPE, HOST_CACHED, &type) &&
		   !find_memory_type(hardware, ANY_MEMORY_TYPE, HOST_CACHED_AND_COHERENT, &type);
}

void
device_memory_open(DeviceMemory *memory, VkDevice device, const Hardware *hardware, size_t size,
				   Executor *executor)
{
	bool has_own_memory = hardware->type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ||
						  hardware->type == VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU;

	memory->device = device;
	memory->hardware = hardware;

	/* The driver needs some of the memory for itself. */
	memory->budget.default_limit = size / 2;
	memory->budget.greatest_limit = size / 10 * 9;

	/* Pinning host memory costs 0.3 ms a MiB, so slabs of it are smaller than those on a GPU. */
	memory->shared_arena = (Arena){.budget = &host_budget,
								   .usual_slab_size = 8 * MEBIBYTE,
								   .open_slab = open_slab,
								   .close_slab = close_slab,
								   .owner = memory};
	memory->staging_arena = memory->shared_arena;
	memory->device_arena = memory->shared_arena;
	if (has_own_memory)
	{
		memory->device_arena.budget = &memory->budget;
		memory->device_arena.usual_slab_size = 256 * MEBIBYTE;
	}
	arena_register(&memory->staging_arena);
	arena_register(&memory->shared_arena);
	arena_register(&memory->device_arena);
	executor->device = &memory->device_arena;
	executor->shared = &memory->shared_arena;
	executor->staging =
		caches_only_without_coherence(hardware) ? &memory->staging_arena : &memory->shared_arena;
}

/*
 * Finds the range that a copy touches in a buffer, if that buffer needs flushing and invalidating. Vulkan
 * caps an atom at 256 bytes, to which arenas align buffers, so rounding up never reaches another job's
 * buffer.
 */
static bool
find_staged_range(const DeviceMemory *memory, const Buffer *buffer, size_t size, VkMappedMemoryRange *range)
{
	VkDeviceSize atom = memory->hardware->atom_size;

	if (!buffer || buffer->arena != &memory->staging_arena)
		return false;
	*range = (VkMappedMemoryRange){.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
								   .memory = ((const Allocation *) buffer->slab->handle)->memory,
								   .offset = buffer->offset,
								   .size = (size + atom - 1) / atom * atom};
	return true;
}

/* A copy's target is flushed too, or old writes still in the host's cache could land on top of the device's.
 */
bool
device_memory_flush(const DeviceMemory *memory, const Command *commands, size_t count)
{
	VkMappedMemoryRange range;

	for (const Command *command = commands; command < commands + count; command++)
		if ((find_staged_range(memory, command->from, command->size, &range) ||
			 find_staged_range(memory, command->to, command->size, &range)) &&
			!VK_TRY(FlushMappedMemoryRanges, memory->device, 1, &range))
			return false;
	return true;
}

bool
device_memory_invalidate(const DeviceMemory *memory, const Command *commands, size_t count)
{
	VkMappedMemoryRange range;

	for (const Command *command = commands; command < commands + count; command++)
		if (find_staged_range(memory, command->to, command->size, &range) &&
			!VK_TRY(InvalidateMappedMemoryRanges, memory->device, 1, &range))
			return false;
	return true;
}
