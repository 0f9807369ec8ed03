/* Gathers the segments of many chunks into the profile kernel's tasks, for one share of the groups. */
#ifndef GPUTRACE_PROFILE_TASKS_H
#define GPUTRACE_PROFILE_TASKS_H

#include "engine/store/derived.h"

/* A chunk's traces, as one job uses them. */
typedef struct JobTraces
{
	const Derived *derived;
	uint64_t masks[MAX_SIDES]; /* as in a ProfileChunk */
} JobTraces;

/* The row that a task adds to. */
typedef struct TaskRow
{
	const Segment *segment; /* any of that row's */
	const Derived *derived; /* which that one is of */
} TaskRow;

/* A task's first_part counts from the share's first, and its output_start is not set. A part's chunk is a
 * place in the order's traces. */
typedef struct ShareTasks
{
	ProfileTask *tasks;
	TaskRow *rows; /* by task */
	uint32_t count;
	uint32_t capacity;
	TaskPart *parts;
	uint32_t part_count;
} ShareTasks;

typedef struct TaskOrder
{
	const JobTraces *traces;
	size_t trace_count;
	uint32_t max_records; /* of one task */
	bool wants_first_version;
	bool has_two_sides;
} TaskOrder;

/* Runs within scratch_run(). */
ShareTasks share_tasks_plan(const TaskOrder *order, uint32_t share, const Host *host);

void share_tasks_release(ShareTasks *tasks, const Host *host);

#endif
