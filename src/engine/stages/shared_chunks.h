/* Finds out whether two windows are mostly of the same chunks, as those of two filters are. */
#ifndef GPUTRACE_SHARED_CHUNKS_H
#define GPUTRACE_SHARED_CHUNKS_H

#include "engine/stages/profile_tasks.h"

/* All are lists of JobTraces. If they are, this lists each chunk once, with a side for each window. */
bool join_shared_chunks(const Vector *first, const Vector *second, Vector *joined);

#endif
