/* The list of running jobs. It begins them, lets parallel workers join them, and frees them. */
#ifndef GPUTRACE_REGISTRY_H
#define GPUTRACE_REGISTRY_H

#include "engine/stages/job.h"

Job *job_begin(const JobRequest *request);

/* The job of that generation, if it is that leader's and is reading in parallel. */
Job *job_attach(const AttachRequest *request);
void job_release(Job *job);

/* Fails, but still takes the lock, if the job is over. */
bool job_lock(Job *job, Connection *connection);
void job_unlock(Job *job);

/* If no job is running, refuses all further ones, so that their backends wait for the next engine. */
bool jobs_close_if_idle(void);

uint64_t jobs_begun(void);
size_t jobs_count(void);
bool jobs_report(Vector *reports);

#endif
