/* Records a batch of commands, submits it and waits for it. One batch runs at a time. */
#include "engine/executor/vulkan/device.h"
#include "engine/support/watchdog.h"

#define WORKING_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define READS (VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT)

bool
device_open_queue(Device *device)
{
	VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
									.flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
									.queueFamilyIndex = device->queue_family};
	VkCommandBufferAllocateInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
										  .commandBufferCount = 1};
	VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};

	vk.GetDeviceQueue(device->handle, device->queue_family, 0, &device->queue);
	if (!VK_MAKE(device->command_pool, CreateCommandPool, device->handle, &pool, NULL))
		return false;
	buffer.commandPool = device->command_pool;
	return VK_MAKE(device->command_buffer, AllocateCommandBuffers, device->handle, &buffer) &&
		   VK_MAKE(device->fence, CreateFence, device->handle, &fence, NULL);
}

static void
record_barrier(const Device *device, VkPipelineStageFlags stages, VkAccessFlags access)
{
	VkMemoryBarrier barrier = {
		.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = WRITES, .dstAccessMask = access};

	vk.CmdPipelineBarrier(device->command_buffer, WORKING_STAGES, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static void
record_command(const Device *device, const Command *command)
{
	VkCommandBuffer into = device->command_buffer;

	if (!command->is_independent)
		record_barrier(device, WORKING_STAGES, READS | WRITES);
	if (command->type == COMMAND_ZERO)
		vk.CmdFillBuffer(into, device_buffer(command->to), command->to->offset, command->size, 0);
	else if (command->type == COMMAND_COPY)
	{
		VkBufferCopy copy = {command->from->offset, command->to->offset, command->size};

		vk.CmdCopyBuffer(into, device_buffer(command->from), device_buffer(command->to), 1, &copy);
	}
	else
	{
		vk.CmdBindPipeline(into, VK_PIPELINE_BIND_POINT_COMPUTE, device->pipelines[command->kernel]);
		vk.CmdPushConstants(into, device->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(command->arguments),
							&command->arguments);
		vk.CmdDispatch(into, command->workgroups, 1, 1);
	}
}

static bool
record(const Device *device, const Command *commands, size_t count)
{
	VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
									  .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};

	if (!VK_TRY(ResetCommandPool, device->handle, device->command_pool, 0) ||
		!VK_TRY(BeginCommandBuffer, device->command_buffer, &begin))
		return false;
	for (size_t i = 0; i < count; i++)
		record_command(device, &commands[i]);
	record_barrier(device, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
	return VK_TRY(EndCommandBuffer, device->command_buffer) &&
		   VK_TRY(ResetFences, device->handle, 1, &device->fence);
}

static bool
submit(Device *device)
{
	VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
						 .commandBufferCount = 1,
						 .pCommandBuffers = &device->command_buffer};

	if (!VK_TRY(QueueSubmit, device->queue, 1, &info, device->fence))
	{
		device->is_lost = last_failure()->kind != ERROR_OUT_OF_MEMORY;
		return false;
	}

	/* If the wait fails, the batch may still be running, on buffers that are about to be reused. */
	device->is_lost = !VK_TRY(WaitForFences, device->handle, 1, &device->fence, VK_TRUE, UINT64_MAX);
	return !device->is_lost;
}

static void
take_turn(Device *device)
{
	pthread_mutex_lock(&device->turn_lock);
	for (uint64_t ticket = device->next_ticket++; device->serving_ticket != ticket;)
		pthread_cond_wait(&device->turn_changed, &device->turn_lock);
	pthread_mutex_unlock(&device->turn_lock);
}

static void
end_turn(Device *device)
{
	pthread_mutex_lock(&device->turn_lock);
	device->serving_ticket++;
	pthread_mutex_unlock(&device->turn_lock);
	pthread_cond_broadcast(&device->turn_changed);
}

bool
device_run(Executor *executor, const Command *commands, size_t count)
{
	Device *device = (Device *) executor;
	Watch watch;

	take_turn(device);
	watch_begin(&watch, DRIVER_CALL_SECONDS);

	bool is_done = device->is_lost ? FAIL(ERROR_DEVICE_FAILED, "the device was lost")
								   : record(device, commands, count) && submit(device);

	if (device->is_lost)
		watchdog_note_device_lost();
	watch_end(&watch);
	end_turn(device);
	return is_done;
}
