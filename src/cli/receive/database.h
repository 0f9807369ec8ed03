/*
 * The threads that talk to PostgreSQL, each on a connection of its own. Writers take batches from one queue,
 * as many at a time as are waiting, so that a commit serves many under load. One more thread keeps the table
 * in order, and watches whether the server answers.
 */
#ifndef GPUTRACE_CLI_RECEIVE_DATABASE_H
#define GPUTRACE_CLI_RECEIVE_DATABASE_H

#include "cli/receive/destination.h"

typedef struct Database Database;

/* A batch on its way to the table. */
typedef struct Delivery
{
	Batch batch;
	void (*done)(struct Delivery *delivery); /* called on a writer's thread, once the batch has its fate */

	GList link;
	bool is_queued;
} Delivery;

/*
 * Fails if the server answers, but turns the receiver away or has an unfit table. A server that does not
 * answer is waited for. The options must outlast the Database.
 */
Database *database_start(const DestinationOptions *options, int writer_count, Failure *failure);

/* Gives the threads a moment to close their connections. True if they did, and the Database is freed. */
bool database_stop(Database *database);

void database_add(Database *database, Delivery *delivery);

/* Takes a delivery back, with no call of "done". False if a writer has it already. */
bool database_withdraw(Database *database, Delivery *delivery);

/* Whether the last attempt to reach the server succeeded. */
bool database_is_up(const Database *database);

/* Whether, besides, that was within the last seconds. A server that hangs is up, but does not answer. */
bool database_answers(const Database *database);

#endif
