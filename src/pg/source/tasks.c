#include "pg/source/tasks.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"

#include "pg/source/spill.h"
#include "pg/support/library.h"

/* The keys of what lies in shared memory. The first means the same in every build. */
enum
{
	SHARED_BUILD = 1,
	SHARED_TASKS,
	SHARED_PLAN
};

typedef struct SharedTasks
{
	TaskKind kind;
	uint32 count;
	size_t plan_size;
	FileSet files;
	pg_atomic_uint32 next;
	FileName outputs[]; /* by task */
} SharedTasks;

struct Tasks
{
	uint32 count;
	uint32 next; /* without workers */

	SharedTasks *shared;
	Spill *spill;
	FileName *output; /* of the task in hand, if there is one */
};

static const TaskLoop *task_loops;

void
tasks_init(const TaskLoop loops[TASK_KIND_COUNT])
{
	task_loops = loops;
}

int
tasks_workers(uint32 task_count, uint64 bytes)
{
	uint64 by_size = bytes / Max((uint64) min_parallel_table_scan_size * BLCKSZ, 1);

	if (!IsUnderPostmaster || IsInParallelMode() || task_count < 2)
		return 0;
	return (int) Min(Min(by_size, task_count - 1), (uint64) max_parallel_workers_per_gather);
}

static void
close_output(const Tasks *tasks)
{
	if (tasks->output)
		*tasks->output = spill_close(tasks->spill);
}

bool
tasks_take(Tasks *tasks, uint32 *task)
{
	CHECK_FOR_INTERRUPTS();
	*task = tasks->shared ? pg_atomic_fetch_add_u32(&tasks->shared->next, 1) : tasks->next++;
	if (*task >= tasks->count)
		return false;
	if (tasks->shared)
	{
		close_output(tasks);
		tasks->output = &tasks->shared->outputs[*task];
	}
	return true;
}

bool
tasks_are_shared(const Tasks *tasks)
{
	return tasks->shared != NULL;
}

static void
take_part(SharedTasks *shared, void *plan)
{
	Tasks tasks = {.count = shared->count, .shared = shared, .spill = spill_create(&shared->files)};

	task_loops[shared->kind](plan, &tasks, spill_sink(tasks.spill));
	close_output(&tasks);
}

PGDLLEXPORT void gputrace_task_worker(dsm_segment *segment, shm_toc *contents);

void
gputrace_task_worker(dsm_segment *segment, shm_toc *contents)
{
	library_require_build(shm_toc_lookup(contents, SHARED_BUILD, false));

	SharedTasks *shared = shm_toc_lookup(contents, SHARED_TASKS, false);
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "gputrace tasks", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	take_part(shared, memcpy(palloc(shared->plan_size), shm_toc_lookup(contents, SHARED_PLAN, false),
							 shared->plan_size));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

static void *
share(ParallelContext *parallel, uint64 key, const void *bytes, size_t size)
{
	void *copy = memcpy(shm_toc_allocate(parallel->toc, size), bytes, size);

	shm_toc_insert(parallel->toc, key, copy);
	return copy;
}

/* Returns with the names of the tasks' outputs filled in. */
static void
run_with_workers(SharedTasks *tasks, size_t tasks_size, void *plan, int workers)
{
	size_t build_size = strlen(library_build()) + 1;

	EnterParallelMode();

	ParallelContext *parallel = CreateParallelContext(library_path(), "gputrace_task_worker", workers);

	shm_toc_estimate_chunk(&parallel->estimator, build_size);
	shm_toc_estimate_chunk(&parallel->estimator, tasks_size);
	shm_toc_estimate_chunk(&parallel->estimator, tasks->plan_size);
	shm_toc_estimate_keys(&parallel->estimator, 3);
	InitializeParallelDSM(parallel);
	share(parallel, SHARED_BUILD, library_build(), build_size);
	share(parallel, SHARED_PLAN, plan, tasks->plan_size);

	SharedTasks *shared = share(parallel, SHARED_TASKS, tasks, tasks_size);

	pg_atomic_init_u32(&shared->next, 0);
	LaunchParallelWorkers(parallel);
	elog(DEBUG1, "gputrace launched %d workers for %u tasks", parallel->nworkers_launched, tasks->count);
	take_part(shared, plan);
	WaitForParallelWorkersToFinish(parallel);
	memcpy(tasks->outputs, shared->outputs, tasks->count * sizeof(FileName));
	DestroyParallelContext(parallel);
	ExitParallelMode();
}

void
tasks_run(TaskKind kind, void *plan, size_t plan_size, uint32 task_count, int workers, RecordSink *output)
{
	if (workers == 0)
	{
		task_loops[kind](plan, &(Tasks){.count = task_count}, output);
		return;
	}

	size_t size = sizeof(SharedTasks) + task_count * sizeof(FileName);
	SharedTasks *tasks = palloc0(size);
	FileSet *files = temporary_files_create();

	*tasks = (SharedTasks){.kind = kind, .count = task_count, .plan_size = plan_size, .files = *files};
	run_with_workers(tasks, size, plan, workers);
	for (uint32 task = 0; task < task_count; task++)
		spill_replay(files, tasks->outputs[task].text, output);
	temporary_files_remove(files);
}
