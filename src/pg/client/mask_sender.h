/* Has the engine make masks for the chunks that a window cuts or a filter narrows. */
#ifndef GPUTRACE_MASK_SENDER_H
#define GPUTRACE_MASK_SENDER_H

#include "pg/chunks/stored_chunks.h"
#include "pg/client/connection.h"

/* The job must then name the store's chunks, in order and before any others. */
void send_masks(Connection *connection, StageSet stages, ChunkStore *store);

#endif
