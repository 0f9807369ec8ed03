/* Adds what the profile kernel made of a task to its group's profile. */
#ifndef GPUTRACE_PROFILE_FOLD_H
#define GPUTRACE_PROFILE_FOLD_H

#include "core/format/profile_builder.h"
#include "engine/stages/profile_tasks.h"

/* How many spans the task counted; 0 if its mask left none, and then it must not be folded. */
uint64_t task_seen(const uint64_t *output);

/* Runs within scratch_run(). */
void task_fold(ProfileBuilder *builder, const JobTraces *traces, const ShareTasks *tasks, uint32_t number,
			   const uint64_t *output, const Workspace *space);

#endif
