/* A job's masks, once they are made: which spans of each named chunk its window and its filter count. */
#ifndef GPUTRACE_STAGES_MASKS_H
#define GPUTRACE_STAGES_MASKS_H

#include "engine/stages/job.h"

/*
 * Checks the next names of a job's chunks against their masks. It then takes the windows out of the names,
 * since what is resident is always a whole chunk.
 */
bool masks_take_names(Job *job, uint32_t first_number, Vector *names);

/* Whether the chunk's mask leaves nothing of it, so that the job need not have the chunk at all. */
bool mask_is_empty(const Job *job, uint32_t chunk);

/*
 * A masked chunk's candidates know only their places among its counted spans. This gives them their rows.
 * They must be in the order of their indexes.
 */
bool masks_find_rows(Job *job, Candidate *candidates, size_t count);

/* How many blocks one submission may mask or compact, without keeping other jobs waiting. */
size_t mask_tasks_per_run(const Job *job);

void masks_free(Job *job);

#endif
