/*
 * Records a list of commands, submits it and waits for it. One list runs at a time, and the threads that
 * bring them are served in the order in which they came.
 */
#ifndef GPUTRACE_VULKAN_QUEUE_H
#define GPUTRACE_VULKAN_QUEUE_H

#include "engine/executor/vulkan/memory.h"
#include "engine/executor/vulkan/pipelines.h"

typedef struct Queue
{
	VkDevice device;
	const DeviceMemory *memory;
	const Pipelines *pipelines;

	/* A ticket lock. A plain mutex would let a busy job take it again before a waiting one woke. */
	pthread_mutex_t turn_lock;
	pthread_cond_t turn_changed;
	uint64_t next_ticket;
	uint64_t serving_ticket;

	/* Only the thread whose turn it is may touch these. */
	VkQueue handle;
	VkCommandPool command_pool;
	VkCommandBuffer command_buffer;
	VkFence fence;
	bool is_lost;
} Queue;

void queue_init(Queue *queue, VkDevice device, const DeviceMemory *memory, const Pipelines *pipelines);

/* After a failure it may be called again, and makes only what is missing. */
bool queue_open(Queue *queue, uint32_t family);

/* Returns when the commands are done, or have failed. Any thread may call it. */
bool queue_run(Queue *queue, const Command *commands, size_t count);

#endif
