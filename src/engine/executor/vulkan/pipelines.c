#include "engine/executor/vulkan/pipelines.h"

_Static_assert(sizeof(KernelArguments) <= 128, "every device has 128 bytes of push constants");

/* Made by the build, from shaders/. It defines an array called <name>_spirv for each kernel. */
#include "shaders.h"

#define KERNEL_MODULE(constant, name)                                                                        \
	[constant] = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,                                      \
				  .codeSize = sizeof(name##_spirv),                                                          \
				  .pCode = name##_spirv},

static const VkShaderModuleCreateInfo modules[KERNEL_COUNT] = {FOR_EACH_KERNEL(KERNEL_MODULE)};

static bool
open_pipeline(Pipelines *pipelines, VkDevice device, Kernel kernel)
{
	VkComputePipelineCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
		.stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
				  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
				  .pName = "main"},
		.layout = pipelines->layout};

	if (!VK_TRY(CreateShaderModule, device, &modules[kernel], NULL, &info.stage.module))
		return false;

	bool is_open =
		VK_MAKE(pipelines->of_kernel[kernel], CreateComputePipelines, device, VK_NULL_HANDLE, 1, &info, NULL);

	vk.DestroyShaderModule(device, info.stage.module, NULL);
	return is_open;
}

bool
pipelines_open(Pipelines *pipelines, VkDevice device)
{
	VkPushConstantRange range = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = sizeof(KernelArguments)};
	VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
									   .pushConstantRangeCount = 1,
									   .pPushConstantRanges = &range};

	if (!VK_MAKE(pipelines->layout, CreatePipelineLayout, device, &info, NULL))
		return false;
	for (Kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
		if (!pipelines->of_kernel[kernel] && !open_pipeline(pipelines, device, kernel))
			return false;
	return true;
}
