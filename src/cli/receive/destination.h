/*
 * One connection to the database, and what it knows of the table.
 *
 * A batch's digest is written to a second table, such as spans_batches, in the transaction that writes its
 * spans. A batch whose digest is there has been stored, whichever receiver did it and whatever crashed since.
 */
#ifndef GPUTRACE_CLI_RECEIVE_DESTINATION_H
#define GPUTRACE_CLI_RECEIVE_DESTINATION_H

#include "cli/load/copy.h"
#include "cli/receive/partitions.h"

typedef struct DestinationOptions
{
	ConnectionOptions connection;
	const char *table; /* as in SQL */
	const char *label; /* may be NULL */
	ReadOptions read;
} DestinationOptions;

/* Set the options in a zeroed one. */
typedef struct Destination
{
	const DestinationOptions *options;

	PGconn *connection; /* NULL while it is closed */
	SpanTable table;
	char *digest_table;
	Partitions partitions;
	Copy copy;
} Destination;

/* Connects, and creates or checks the tables. On failure it stays closed. */
bool destination_open(Destination *destination, Failure *failure);
void destination_close(Destination *destination);

/*
 * Commits the batches in one transaction, and sets the fate of each. It may reorder them. After a failure,
 * close the destination; the batches may have been committed, and it is safe to store them again.
 */
bool destination_store(Destination *destination, Batch **batches, size_t count, Failure *failure);

/* Adds the partitions that will soon be needed, and deletes some of the digests that are too old to matter.
 */
bool destination_tidy(Destination *destination, Failure *failure);

#endif
