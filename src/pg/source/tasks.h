/* Shares numbered tasks between a backend and parallel workers of its own, outside any query. */
#ifndef GPUTRACE_TASKS_H
#define GPUTRACE_TASKS_H

#include "pg/source/sinks.h"

typedef enum TaskKind
{
	TASKS_UNPACK,
	TASKS_SEND_TRACES,
	TASKS_UPLOAD_TRACES,
	TASKS_PLACE_TRACES,
	TASKS_PACK_TRACES,
	TASK_KIND_COUNT
} TaskKind;

/* One process's view of the tasks. */
typedef struct Tasks Tasks;

/* Runs once in each process, and takes tasks until none is left. The plan is that process's own copy. */
typedef void (*TaskLoop)(void *plan, Tasks *tasks, RecordSink *output);

/* Called once, as the library loads. The loops are by TaskKind. */
void tasks_init(const TaskLoop loops[TASK_KIND_COUNT]);

/* How many workers are worth starting for so many tasks, over so many bytes in all. */
int tasks_workers(uint32 task_count, uint64 bytes);

/*
 * The leader takes part, and does it all if no worker is free. With workers, the plan must hold no pointer
 * that they follow. The output gets the records in the order of the tasks during which they were put.
 */
void tasks_run(TaskKind kind, void *plan, size_t plan_size, uint32 task_count, int workers,
			   RecordSink *output);

/* False if none is left. */
bool tasks_take(Tasks *tasks, uint32 *task);

/* Whether other processes may take some, so that this one's need not follow each other. */
bool tasks_are_shared(const Tasks *tasks);

#endif
