#include "engine/plan/executors.h"

#include "engine/executor/cpu/cpu.h"
#include "engine/executor/vulkan/vulkan.h"

Executor *
executor_choose(ExecutorChoice choice, const char *device)
{
	Executor *executor = NULL;

	if (choice != EXECUTOR_CPU)
		executor = vulkan_choose(device, choice == EXECUTOR_VULKAN);
	return executor || choice == EXECUTOR_VULKAN ? executor : cpu_executor();
}

bool
executors_report(Vector *reports)
{
	DeviceReport processor = cpu_report();

	return vulkan_report(reports) && VECTOR_PUSH(reports, processor);
}
