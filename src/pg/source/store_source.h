/*
 * A store as a source. Its name stands for one row of packed spans that has no chunk, and has the name in the
 * column "gputrace_store". Windows and filters wrap that row as they would any other. Only when it is read
 * does it turn into the store's chunks, so that no fresh span is packed for a window that leaves it out.
 */
#ifndef GPUTRACE_STORE_SOURCE_H
#define GPUTRACE_STORE_SOURCE_H

#include "pg/source/columns.h"

#include "nodes/pg_list.h"

/* The query for that row, or NULL if the name is not a store's. The namespace is the extension's. */
const char *store_source_query(const char *name, Oid extension_schema);

/* What a reader needs of a store. */
typedef struct StoreRequest
{
	bool needs_whole_traces; /* each trace in one chunk */
	const List *trace_ids;   /* strings; NIL for all */
} StoreRequest;

/* Visits the row once for each of its store's chunks. It must have the columns "chunk" and "during". */
void store_source_expand(const Row *row, StoreRequest request, void (*visit)(void *context, Row *row),
						 void *context);

#endif
