/* The Vulkan executor, as the rest of the engine sees it. The loader is opened only if a job asks for it. */
#ifndef GPUTRACE_VULKAN_H
#define GPUTRACE_VULKAN_H

#include "engine/executor/executor.h"

/*
 * The best usable device among those wanted: all if the text is empty, else the one of that number, or those
 * with it in their name. NULL, with the reason recorded, if there is none.
 *
 * Unless Vulkan is required, the cpu executor is the alternative, and devices that may well be slower than it
 * are passed over: software ones always, and integrated GPUs if the text is empty.
 */
Executor *vulkan_choose(const char *wanted, bool is_required);

bool vulkan_report(Vector *reports);

/* The budget of the GPU last chosen, or NULL if it has no memory of its own or there is none. */
Budget *vulkan_budget(void);

#endif
