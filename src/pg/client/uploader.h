/* Names a job's chunks to the engine, and uploads those that it does not hold. */
#ifndef GPUTRACE_UPLOADER_H
#define GPUTRACE_UPLOADER_H

#include "pg/client/connection.h"
#include "pg/chunks/stored_chunks.h"

/* The listener may get results before this returns, if the chunks are too many to stay resident. */
void upload_chunks(Connection *connection, const JobRequest *request, ChunkStore *store, Listener listener);

/* Names as many chunks, from the given one on, as one request may. The caller awaits the reply. */
void send_chunk_names(Connection *connection, const ChunkStore *store, size_t first);

/* As upload_chunks(), where the job's first message has named them all. Returns how many it uploaded. */
size_t upload_named_chunks(Connection *connection, const JobRequest *request, ChunkStore *store,
						   Listener listener);

#endif
