/*
 * Connects as psql does, and runs statements. The client encoding is always UTF-8.
 */
#ifndef GPUTRACE_CLI_CONNECTION_H
#define GPUTRACE_CLI_CONNECTION_H

#include <glib.h>
#include <libpq-fe.h>

#include "cli/support/options.h"

/* Lets a result be declared as g_autoptr(PGresult), which clears it when its scope ends. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct ConnectionOptions
{
	const char *database;
	const char *host;
	const char *port;
	const char *user;
	bool never_prompt;
	bool always_prompt;
} ConnectionOptions;

OptionGroup connection_option_group(ConnectionOptions *options);

/* NULL on failure; otherwise the caller calls PQfinish. From here on, signals cancel its queries. */
PGconn *connection_open(const ConnectionOptions *options, Failure *failure);

/* Another connection with the same settings and password, which signals leave alone. It may be broken. */
PGconn *connection_copy(PGconn *model);

/*
 * Likewise, for a program that runs on its own, from any thread. It asks for no password, leaves signals
 * alone, and gives up on a network that has gone silent.
 */
PGconn *connection_open_unattended(const ConnectionOptions *options, Failure *failure);

/* Whether the server does not answer, or is starting or stopping. */
bool connection_server_is_away(const ConnectionOptions *options);

/* The parameters are text. NULL on failure; otherwise the caller calls PQclear. */
PGresult *connection_query(PGconn *connection, const char *sql, int count, const char *const *parameters,
						   Failure *failure);

/* Likewise, for a statement whose rows do not matter. */
bool connection_run(PGconn *connection, const char *sql, int count, const char *const *parameters,
					Failure *failure);

/* Runs several statements at once. Every name that goes into them must be quoted already. */
bool connection_run_script(PGconn *connection, Failure *failure, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/*
 * Ends the transaction, if there is a connection and it has one. A pool can then reuse the server's session,
 * which it would have to close if its client left in mid-transaction.
 */
void connection_roll_back(PGconn *connection);

/* Fails with the result's error or, if it is NULL or has none, the connection's. */
bool connection_fail(PGconn *connection, const PGresult *result, Failure *failure);

#endif
