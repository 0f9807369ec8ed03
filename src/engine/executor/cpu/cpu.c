#include "engine/executor/cpu/cpu.h"

#include <stdio.h>

#include "engine/executor/cpu/kernels.h"
#include "engine/executor/cpu/memory.h"

/* About two milliseconds of scoring. */
#define BATCH_SPANS_PER_THREAD (1U << 20)
#define MAX_BATCH_SPANS (1U << 25)

#define KERNEL_FUNCTION(constant, name) [constant] = cpu_##name,
static bool (*const kernels[KERNEL_COUNT])(const Command *pass) = {FOR_EACH_KERNEL(KERNEL_FUNCTION)};

static bool
move_mebibyte(void *context, size_t item)
{
	const Command *command = context;
	size_t offset = item * MEBIBYTE;
	size_t size = MIN(command->size - offset, MEBIBYTE);

	if (command->type == COMMAND_ZERO)
		memset((uint8_t *) command->to->host + offset, 0, size);
	else
		memcpy((uint8_t *) command->to->host + offset, (uint8_t *) command->from->host + offset, size);
	return true;
}

static bool
run(Executor *executor, const Command *commands, size_t count)
{
	(void) executor;
	for (const Command *command = commands; command < commands + count; command++)
	{
		size_t mebibytes = (command->size + MEBIBYTE - 1) / MEBIBYTE;

		if (command->type == COMMAND_PASS ? !kernels[command->kernel](command)
										  : !pool_run(move_mebibyte, (void *) command, mebibytes))
			return false;
	}
	return true;
}

static uint32_t
batch_spans(const Executor *executor)
{
	(void) executor;
	return MIN(pool_threads(), MAX_BATCH_SPANS / BATCH_SPANS_PER_THREAD) * BATCH_SPANS_PER_THREAD;
}

static Executor executor = {
	.kind = EXECUTOR_CPU, .device = &cpu_arena, .shared = &cpu_arena, .batch_spans = batch_spans, .run = run};

static void
open_executor(void)
{
	arena_register(&cpu_arena);
	executor.name = cpu_choose_instructions();
}

Executor *
cpu_executor(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, open_executor);
	return &executor;
}

DeviceReport
cpu_report(void)
{
	DeviceReport report = {
		.memory = host_budget.greatest_limit, .executor = EXECUTOR_CPU, .is_usable = true, .kind = "cpu"};

	(void) snprintf(report.name, sizeof(report.name), "%s", cpu_executor()->name);
	(void) snprintf(report.driver, sizeof(report.driver), "native, %u threads", pool_threads());
	return report;
}
