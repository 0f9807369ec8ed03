/* Names a job's chunks to the engine, and uploads those that it does not hold. */
#ifndef GPUTRACE_UPLOADER_H
#define GPUTRACE_UPLOADER_H

#include "pg/client/connection.h"
#include "pg/chunks/stored_chunks.h"

/* The listener may get results before this returns, if the chunks are too many to stay resident. */
void upload_chunks(Connection *connection, const JobRequest *request, ChunkStore *store, Listener listener);

/* Uploads one chunk, and returns how many of those last named the engine then has. */
typedef uint32 (*UploadChunk)(void *context, ChunkStore *store, const StoredChunk *chunk);

/* Names the store's chunks to the engine, and uploads each that it lacks. */
void offer_chunks(Connection *connection, const JobRequest *request, ChunkStore *store, Listener listener,
				  UploadChunk upload, void *upload_context);

/* As upload_chunks(), where the job's first message has named them all. Returns how many it uploaded. */
size_t upload_named_chunks(Connection *connection, const JobRequest *request, ChunkStore *store,
						   Listener listener);

#endif
