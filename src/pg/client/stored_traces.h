/* Names stored chunks to a job that takes whole traces, and uploads those that are not resident. */
#ifndef GPUTRACE_STORED_TRACES_H
#define GPUTRACE_STORED_TRACES_H

#include "pg/client/job.h"
#include "pg/source/tasks.h"

/* The store's chunks are all of version 2 or later. Of their attributes it sends all, or those that profiles
 * need. */
void send_stored_traces(const Job *job, ChunkStore *store, bool sends_all_keys);

/* The TaskLoop that uploads them. */
void upload_traces_loop(void *plan, Tasks *tasks, RecordSink *output);

#endif
