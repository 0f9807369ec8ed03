/*
 * What the watcher's threads each do with a connection of their own: outlast the server's restarts, and
 * complain once about trouble that goes on.
 */
#ifndef GPUTRACE_CLI_SESSION_H
#define GPUTRACE_CLI_SESSION_H

#include "cli/support/connection.h"

typedef struct Session
{
	PGconn *connection;
	bool is_cancellable; /* by a signal, which is so for one session alone */
	GHashTable *complaints;
} Session;

/* Takes over the connection, which may be broken. */
Session session_open(PGconn *connection, bool is_cancellable);
void session_close(Session *session);

/* Begins a transaction, after connecting again if need be. */
bool session_begin(Session *session, Failure *failure);

/* Commits if nothing has failed, and else rolls back. Returns whether it committed. */
bool session_end(Session *session, Failure *failure);

/* Prints "could not ACTION: cause" for a new failure, and "can ACTION again" for the success after one. */
void session_tell(Session *session, const char *action, const Failure *failure);

#endif
