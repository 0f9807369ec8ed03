/* Sends whole traces to a job. Of their attributes it sends all, or else only those that profiles need. */
#ifndef GPUTRACE_TRACE_SENDER_H
#define GPUTRACE_TRACE_SENDER_H

#include "pg/chunks/stored_chunks.h"
#include "pg/client/job.h"

/* A parallel worker's own connection to its leader's job. */
Connection *attach_for_traces(AttachRequest request);

/* How any process reaches a job. It may be copied to a worker. */
typedef struct JobAddress
{
	AttachRequest attach;
	Connection *connection; /* the leader's, and of no use to a worker */
} JobAddress;

JobAddress job_address(const Job *job);

/* The job's own connection in the leader, and a new one at each call in a worker. */
Connection *job_address_connect(const JobAddress *address);

/* A stored chunk that the engine has said it lacks. The number is a TracesPart's. */
void send_missing_traces(Connection *connection, ChunkStore *store, const StoredChunk *chunk, uint64 missing,
						 bool sends_all_keys);

/*
 * A version 2 chunk that lies in memory and is never stored. It needs no digest and no span ids, and may have
 * MAX_TRACE_SPANS.
 */
void send_traces(Connection *connection, const uint8 *chunk, size_t size, bool sends_all_keys);

#endif
