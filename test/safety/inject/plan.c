#include "plan.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static Plan no_plan;
Plan *plan = &no_plan;

static void __attribute__((constructor)) map_plan(void)
{
	const char *path = getenv("FAULT_PLAN");
	int file = path ? open(path, O_RDWR) : -1;

	if (file < 0)
		return;

	Plan *mapped = mmap(NULL, sizeof(Plan), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	if (mapped == MAP_FAILED)
		abort();
	plan = mapped;
	close(file);
}

Action
strike(Target target, const char *name)
{
	if (plan->target != (int) target || (plan->only[0] && strcmp(plan->only, name) != 0))
		return ACTION_NONE;

	int left = --plan->countdown;
	Action action = plan->action;

	if (left > 0 || (left < 0 && !plan->lasts))
		return ACTION_NONE;
	plan->strikes++;
	if (action == ACTION_HANG)
		for (;;)
			pause();
	if (action == ACTION_CRASH)
	{
		setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
		abort();
	}
	if (action == ACTION_KILL || action == ACTION_STOP)
		raise(action == ACTION_KILL ? SIGKILL : SIGSTOP);
	return action;
}
