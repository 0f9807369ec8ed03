/* Sends whole traces to a job. Of their attributes it sends all, or else only those that profiles need. */
#ifndef GPUTRACE_TRACE_SENDER_H
#define GPUTRACE_TRACE_SENDER_H

#include "pg/chunks/stored_chunks.h"
#include "pg/client/connection.h"

/* The store's chunks, which are all of version 2 or later. Those that are not resident are uploaded. */
void send_stored_traces(Connection *connection, const JobRequest *request, ChunkStore *store,
						bool sends_all_keys);

/*
 * A version 2 chunk that lies in memory and is never stored. It needs no digest and no span ids, and may have
 * MAX_TRACE_SPANS. Parallel workers may send these, on connections of their own.
 */
void send_traces(Connection *connection, const uint8 *chunk, size_t size, bool sends_all_keys);

#endif
