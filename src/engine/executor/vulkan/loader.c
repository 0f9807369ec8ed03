#include "engine/executor/vulkan/loader.h"

#include <dlfcn.h>

#define LOADER_NAME "libvulkan.so.1"

VulkanFunctions vk;

bool
vulkan_check(VkResult result, const char *function)
{
	switch (result)
	{
		case VK_SUCCESS:
			return true;
		case VK_ERROR_OUT_OF_HOST_MEMORY:
			return FAIL(ERROR_OUT_OF_MEMORY, "%s found the host out of memory", function);
		case VK_ERROR_OUT_OF_DEVICE_MEMORY:
			return FAIL(ERROR_OUT_OF_MEMORY, "%s found the device out of memory", function);
		case VK_ERROR_DEVICE_LOST:
			return FAIL(ERROR_DEVICE_FAILED, "%s found the device lost", function);
		case VK_ERROR_INCOMPATIBLE_DRIVER:
			return FAIL(ERROR_NO_DEVICE, "%s found no Vulkan driver", function);
		default:
			return FAIL(ERROR_DEVICE_FAILED, "%s failed with VkResult %d", function, (int) result);
	}
}

bool
loader_open(VkInstance *instance)
{
	void *library = dlopen(LOADER_NAME, RTLD_NOW | RTLD_LOCAL);

	if (!library)
		return FAIL(ERROR_NO_DEVICE, "the Vulkan loader cannot be opened: %s", dlerror());

	PFN_vkGetInstanceProcAddr find = (PFN_vkGetInstanceProcAddr) dlsym(library, "vkGetInstanceProcAddr");
	PFN_vkCreateInstance create = find ? (PFN_vkCreateInstance) find(NULL, "vkCreateInstance") : NULL;
	VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
									 .pApplicationName = "gputrace",
									 .apiVersion = NEEDED_API_VERSION};
	VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
								 .pApplicationInfo = &application};

	if (!create)
		return FAIL(ERROR_NO_DEVICE, LOADER_NAME " is not a Vulkan loader");
	if (!*instance && !vulkan_check(create(&info, NULL, instance), "vkCreateInstance"))
	{
		*instance = VK_NULL_HANDLE;
		return false;
	}

	bool has_all = true;

#define FIND_FUNCTION(name)                                                                                  \
	vk.name = (PFN_vk##name) find(*instance, "vk" #name);                                                    \
	has_all &= vk.name != NULL;
	FOR_EACH_VULKAN_FUNCTION(FIND_FUNCTION)
	return has_all || FAIL(ERROR_NO_DEVICE, "the Vulkan loader is older than version 1.2");
}
