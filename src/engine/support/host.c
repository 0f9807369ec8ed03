#include "engine/support/host.h"

#include <limits.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/support/failure.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* A file's first number, divided by its second if it has one. SIZE_MAX for no file, "max" or -1. */
static size_t
read_limit(const char *directory, const char *name)
{
	char text[PATH_MAX + 64];
	size_t limit = SIZE_MAX;

	(void) snprintf(text, sizeof(text), "%s/%s", directory, name);

	FILE *file = fopen(text, "re");

	if (!file)
		return limit;
	if (fgets(text, sizeof(text), file) && text[0] >= '1' && text[0] <= '9')
	{
		char *rest;

		limit = strtoull(text, &rest, 10);

		size_t period = strtoull(rest, NULL, 10);

		if (period > 0)
			limit = (limit + period - 1) / period;
	}
	(void) fclose(file);
	return limit;
}

/* The tightest limit on this process's version 2 cgroup or any above it. */
static size_t
cgroup_limit(const char *name)
{
	char directory[PATH_MAX] = CGROUP_ROOT;
	char line[PATH_MAX - sizeof(CGROUP_ROOT)];
	FILE *file = fopen("/proc/self/cgroup", "re");
	size_t limit = SIZE_MAX;

	while (file && fgets(line, sizeof(line), file))
		if (strncmp(line, "0::", 3) == 0)
			(void) snprintf(directory, sizeof(directory), CGROUP_ROOT "%.*s", (int) strcspn(line + 3, "\n"),
							line + 3);
	if (file)
		(void) fclose(file);
	for (; strlen(directory) >= strlen(CGROUP_ROOT); *strrchr(directory, '/') = '\0')
	{
		size_t here = read_limit(directory, name);

		limit = MIN(limit, here);
	}
	return limit;
}

size_t
host_memory_bytes(void)
{
	size_t physical = (size_t) sysconf(_SC_PHYS_PAGES) * (size_t) sysconf(_SC_PAGESIZE);
	size_t version_1 = read_limit(CGROUP_ROOT "/memory", "memory.limit_in_bytes");
	size_t version_2 = cgroup_limit("memory.max");
	size_t cgroup = MIN(version_1, version_2);

	return MIN(physical, cgroup);
}

unsigned
host_processor_count(void)
{
	cpu_set_t allowed;
	size_t count = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? (size_t) CPU_COUNT(&allowed) : 1;
	size_t quota = cgroup_limit("cpu.max");

	return (unsigned) MIN(count, quota);
}
