/* A compute pipeline for each kernel. They share one layout, which is nothing but push constants. */
#ifndef GPUTRACE_VULKAN_PIPELINES_H
#define GPUTRACE_VULKAN_PIPELINES_H

#include "engine/executor/executor.h"
#include "engine/executor/vulkan/loader.h"

/* It starts as all zeroes. */
typedef struct Pipelines
{
	VkPipelineLayout layout;
	VkPipeline of_kernel[KERNEL_COUNT];
} Pipelines;

/* After a failure it may be called again, and makes only what is missing. */
bool pipelines_open(Pipelines *pipelines, VkDevice device);

#endif
