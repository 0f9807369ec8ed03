#include "engine/executor/vulkan/queue.h"

#include "engine/support/watchdog.h"

#define WORKING_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define READS (VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT)

void
queue_init(Queue *queue, VkDevice device, const DeviceMemory *memory, const Pipelines *pipelines)
{
	*queue = (Queue){.device = device, .memory = memory, .pipelines = pipelines};
	pthread_mutex_init(&queue->turn_lock, NULL);
	pthread_cond_init(&queue->turn_changed, NULL);
}

bool
queue_open(Queue *queue, uint32_t family)
{
	VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
									.flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
									.queueFamilyIndex = family};
	VkCommandBufferAllocateInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
										  .commandBufferCount = 1};
	VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};

	vk.GetDeviceQueue(queue->device, family, 0, &queue->handle);
	if (!VK_MAKE(queue->command_pool, CreateCommandPool, queue->device, &pool, NULL))
		return false;
	buffer.commandPool = queue->command_pool;
	return VK_MAKE(queue->command_buffer, AllocateCommandBuffers, queue->device, &buffer) &&
		   VK_MAKE(queue->fence, CreateFence, queue->device, &fence, NULL);
}

/* Makes all that earlier commands wrote visible to these kinds of access in these stages. */
static void
record_barrier(const Queue *queue, VkPipelineStageFlags stages, VkAccessFlags access)
{
	VkMemoryBarrier barrier = {
		.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = WRITES, .dstAccessMask = access};

	vk.CmdPipelineBarrier(queue->command_buffer, WORKING_STAGES, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static void
record_command(const Queue *queue, const Command *command)
{
	VkCommandBuffer into = queue->command_buffer;

	if (!command->is_independent)
		record_barrier(queue, WORKING_STAGES, READS | WRITES);
	if (command->type == COMMAND_ZERO)
		vk.CmdFillBuffer(into, device_memory_buffer(command->to), command->to->offset, command->size, 0);
	else if (command->type == COMMAND_COPY)
	{
		VkBufferCopy copy = {command->from->offset, command->to->offset, command->size};

		vk.CmdCopyBuffer(into, device_memory_buffer(command->from), device_memory_buffer(command->to), 1,
						 &copy);
	}
	else
	{
		vk.CmdBindPipeline(into, VK_PIPELINE_BIND_POINT_COMPUTE,
						   queue->pipelines->of_kernel[command->kernel]);
		vk.CmdPushConstants(into, queue->pipelines->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
							sizeof(command->arguments), &command->arguments);
		vk.CmdDispatch(into, command->workgroups, 1, 1);
	}
}

static bool
record(const Queue *queue, const Command *commands, size_t count)
{
	VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
									  .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};

	if (!VK_TRY(ResetCommandPool, queue->device, queue->command_pool, 0) ||
		!VK_TRY(BeginCommandBuffer, queue->command_buffer, &begin))
		return false;
	for (size_t i = 0; i < count; i++)
		record_command(queue, &commands[i]);
	record_barrier(queue, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
	return VK_TRY(EndCommandBuffer, queue->command_buffer) &&
		   VK_TRY(ResetFences, queue->device, 1, &queue->fence);
}

static bool
submit_and_wait(Queue *queue)
{
	VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
						 .commandBufferCount = 1,
						 .pCommandBuffers = &queue->command_buffer};

	if (!VK_TRY(QueueSubmit, queue->handle, 1, &info, queue->fence))
	{
		queue->is_lost = last_failure()->kind != ERROR_OUT_OF_MEMORY;
		return false;
	}

	/* If the wait fails, the batch may still be running, on buffers that are about to be reused. */
	queue->is_lost = !VK_TRY(WaitForFences, queue->device, 1, &queue->fence, VK_TRUE, UINT64_MAX);
	return !queue->is_lost;
}

static void
take_turn(Queue *queue)
{
	pthread_mutex_lock(&queue->turn_lock);
	for (uint64_t ticket = queue->next_ticket++; queue->serving_ticket != ticket;)
		pthread_cond_wait(&queue->turn_changed, &queue->turn_lock);
	pthread_mutex_unlock(&queue->turn_lock);
}

static void
end_turn(Queue *queue)
{
	pthread_mutex_lock(&queue->turn_lock);
	queue->serving_ticket++;
	pthread_mutex_unlock(&queue->turn_lock);
	pthread_cond_broadcast(&queue->turn_changed);
}

bool
queue_run(Queue *queue, const Command *commands, size_t count)
{
	Watch watch;

	take_turn(queue);
	watch_begin(&watch, DRIVER_CALL_SECONDS);

	bool is_done = queue->is_lost
					   ? FAIL(ERROR_DEVICE_FAILED, "the device was lost")
					   : record(queue, commands, count) &&
							 device_memory_flush(queue->memory, commands, count) && submit_and_wait(queue) &&
							 device_memory_invalidate(queue->memory, commands, count);

	if (queue->is_lost)
		watchdog_note_device_lost();
	watch_end(&watch);
	end_turn(queue);
	return is_done;
}
