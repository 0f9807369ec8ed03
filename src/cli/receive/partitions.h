/*
 * The table that the receiver creates has a partition for each day in UTC, and a default one for all else.
 * Rows are never moved, so a day that has spans in the default partition stays there.
 */
#ifndef GPUTRACE_CLI_RECEIVE_PARTITIONS_H
#define GPUTRACE_CLI_RECEIVE_PARTITIONS_H

#include "cli/load/table.h"
#include "cli/receive/batch.h"

/* Zeroed, it adds none, as for a table of the user's own. */
typedef struct Partitions
{
	const char *table;
	GHashTable *tried_days; /* lately, with success or not */
	int64_t forget_at;
} Partitions;

/* The quoted name of a table that goes with another, such as spans_default. NULL, or for the caller to free.
 */
char *sibling_name(PGconn *connection, const char *table, const char *suffix, Failure *failure);

bool partitions_create_table(PGconn *connection, const SpanTable *table, Failure *failure);

/* The table must outlast the Partitions. */
bool partitions_open(Partitions *partitions, PGconn *connection, const SpanTable *table, Failure *failure);
void partitions_close(Partitions *partitions);

/* These run outside any transaction. A failure is only a warning, since the default partition takes any span.
 */
void partitions_add_ahead(Partitions *partitions, PGconn *connection);
void partitions_add_for(Partitions *partitions, PGconn *connection, const Batch *batch);

#endif
