/* Makes a real Vulkan device, such as lavapipe, pass for the kind of hardware that the plan's disguise names.
 */
#ifndef GPUTRACE_TEST_DISGUISE_H
#define GPUTRACE_TEST_DISGUISE_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

typedef const VkAllocationCallbacks *Callbacks;

/* Returns what to call in place of the real function of this name, which may be that function itself. */
PFN_vkVoidFunction disguise_function(const char *name, PFN_vkVoidFunction real);

#endif
