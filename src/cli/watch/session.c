#include "cli/watch/session.h"

#include "cli/support/interrupt.h"
#include "cli/support/terminal.h"

Session
session_open(PGconn *connection, bool is_cancellable)
{
	return (Session){connection, is_cancellable,
					 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void
session_close(Session *session)
{
	PQfinish(session->connection);
	g_hash_table_unref(session->complaints);
}

static bool
begin(Session *session, Failure *failure)
{
	/* The role's defaults may differ. A sender's transaction is idle while its destination answers. */
	static const char statements[] = "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;"
									 "SET LOCAL idle_in_transaction_session_timeout = 0;"
									 /* A stray byte in a name must not stop the queue; messages escape it. */
									 "SELECT pg_catalog.set_config('client_encoding', 'SQL_ASCII', true)"
									 " WHERE pg_catalog.getdatabaseencoding() = 'SQL_ASCII'";
	g_autoptr(PGresult) result = PQexec(session->connection, statements);

	return PQresultStatus(result) == PGRES_TUPLES_OK || connection_fail(session->connection, result, failure);
}

bool
session_begin(Session *session, Failure *failure)
{
	/* Only using a connection shows that the server has closed it. */
	Failure first = {0};

	if (begin(session, &first))
		return true;
	PQreset(session->connection);
	if (PQstatus(session->connection) != CONNECTION_OK)
		return connection_fail(session->connection, NULL, failure);
	if (session->is_cancellable)
		interrupt_watch(session->connection);
	return begin(session, failure);
}

bool
session_end(Session *session, Failure *failure)
{
	if (!has_failed(failure))
		return connection_run(session->connection, "COMMIT", 0, NULL, failure);
	connection_roll_back(session->connection);
	return false;
}

void
session_tell(Session *session, const char *action, const Failure *failure)
{
	if (interrupt_is_noted())
		return;
	if (!has_failed(failure))
	{
		g_autofree char *text = g_strdup_printf("can %s again", action);

		if (g_hash_table_remove(session->complaints, action))
			print_message("note", text);
	}
	else if (g_strcmp0(g_hash_table_lookup(session->complaints, action), failure->cause) != 0)
	{
		g_autofree char *text = g_strdup_printf("could not %s: %s", action, failure->cause);

		g_hash_table_insert(session->complaints, g_strdup(action), g_strdup(failure->cause));
		print_message("warning", text);
	}
}
