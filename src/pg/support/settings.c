#include "pg/support/settings.h"

#include <limits.h>

#include "utils/guc.h"

#define DEFAULT_ROWS_PER_PASS (16 * 1024 * 1024)

int executor_setting = EXECUTOR_AUTO;
int max_rows_per_pass_setting = DEFAULT_ROWS_PER_PASS;
bool enable_reuse_setting = true;
bool enable_page_reading_setting = true;

static char *device_setting;
static int memory_limit_setting;
static int cpu_threads_setting;

static const struct config_enum_entry executors[] = {{"auto", EXECUTOR_AUTO, false},
													 {"vulkan", EXECUTOR_VULKAN, false},
													 {"cpu", EXECUTOR_CPU, false},
													 {NULL, 0, false}};

const char *
executor_name(uint32 executor)
{
	return executors[Min(executor, EXECUTOR_CPU)].name;
}

Settings
engine_settings(void)
{
	Settings settings = {.memory_limit = (uint64) memory_limit_setting << 20,
						 .cpu_threads = (uint32) cpu_threads_setting};

	strlcpy(settings.device, device_setting, sizeof(settings.device));
	return settings;
}

Owner
current_owner(void)
{
	return (Owner){(uint32) MyProcPid, MyDatabaseId, GetUserId()};
}

static bool
check_device(char **value, void **extra, GucSource source)
{
	if (strlen(*value) < MAX_NAME_BYTES)
		return true;
	GUC_check_errdetail("A device's name has at most %d bytes.", MAX_NAME_BYTES - 1);
	return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the hook's type is PostgreSQL's */
static bool
check_memory_limit(int *value, void **extra, GucSource source)
{
	if (*value == 0 || *value >= MIN_MEMORY_LIMIT_MB)
		return true;
	GUC_check_errdetail("The limit must be at least %dMB, or 0 for the default.", MIN_MEMORY_LIMIT_MB);
	return false;
}

void
settings_define(void)
{
	DefineCustomEnumVariable("gputrace.executor", "Selects what runs gputrace's kernels.",
							 "auto takes a hardware GPU if one is usable, and else the CPU.",
							 &executor_setting, EXECUTOR_AUTO, executors, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("gputrace.max_rows_per_pass",
							"Sets the most rows that one pass of a kernel takes.",
							"It never changes a result.", &max_rows_per_pass_setting, DEFAULT_ROWS_PER_PASS,
							1, INT_MAX, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"gputrace.enable_reuse", "Lets an aggregate of packed spans start from an earlier one's totals.",
		"It never changes a result.", &enable_reuse_setting, true, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"gputrace.enable_page_reading", "Lets gputrace read a plain table a page at a time.",
		"It never changes a result.", &enable_page_reading_setting, true, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomStringVariable("gputrace.device",
							   "Selects the Vulkan device, by its number or part of its name.",
							   "If empty, the best usable device is taken.", &device_setting, "", PGC_SUSET,
							   0, check_device, NULL, NULL);
	DefineCustomIntVariable("gputrace.memory_limit", "Sets how much memory the engine may hold.",
							"0 means half of the GPU's memory, and a tenth of the host's.",
							&memory_limit_setting, 0, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MB, check_memory_limit,
							NULL, NULL);
	DefineCustomIntVariable("gputrace.cpu_threads", "Sets how many threads the engine computes on.",
							"0 means one for each processor that it may use.", &cpu_threads_setting, 0, 0,
							MAX_CPU_THREADS, PGC_SUSET, 0, NULL, NULL, NULL);
}
