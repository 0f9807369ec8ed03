#include "cli/support/connection.h"

#include <unistd.h>

#include "ingest/base/text.h"
#include "cli/support/interrupt.h"
#include "cli/support/terminal.h"

OptionGroup
connection_option_group(ConnectionOptions *options)
{
	static const Option table[] = {
		{"dbname", 'd', "DBNAME", "database name, connection string or URI",
		 offsetof(ConnectionOptions, database), option_set_string},
		{"host", 'h', "HOST", "server host or socket folder", offsetof(ConnectionOptions, host),
		 option_set_string},
		{"port", 'p', "PORT", "server port", offsetof(ConnectionOptions, port), option_set_string},
		{"username", 'U', "NAME", "database user", offsetof(ConnectionOptions, user), option_set_string},
		{"no-password", 'w', NULL, "never ask for a password", offsetof(ConnectionOptions, never_prompt),
		 option_set_flag},
		{"password", 'W', NULL, "always ask for a password", offsetof(ConnectionOptions, always_prompt),
		 option_set_flag},
		{0},
	};

	return (OptionGroup){"Connection (as in psql; PG* variables and .pgpass apply too)", table, options};
}

/* libpq's messages run over several indented lines. The caller frees the result. */
static char *
on_one_line(const char *message)
{
	GString *line = g_string_new(message);

	g_string_replace(line, "\t", "", 0);
	g_string_replace(line, "\n", " ", 0);
	return g_strstrip(g_string_free(line, false));
}

bool
connection_fail(PGconn *connection, const PGresult *result, Failure *failure)
{
	const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);

	if (!interrupt_check(failure))
		return false;

	g_autofree char *message = on_one_line(primary != NULL ? primary : PQerrorMessage(connection));

	failure_set_cause(failure, "%s%s%s", message[0] != '\0' ? message : "unexpected reply from the server",
					  detail != NULL ? ". " : "", detail != NULL ? detail : "");
	if (hint != NULL)
		failure_set_hint(failure, "%s", hint);
	return false;
}

static void
print_notice(void *context, const PGresult *result)
{
	const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);

	(void) context;
	if (severity == NULL || message == NULL || strcmp(severity, "WARNING") != 0)
		return;
	print_message("warning", message);
	if (detail != NULL)
	{
		g_autofree char *line = on_one_line(detail);

		print_message("detail", line);
	}
	if (hint != NULL)
		print_message("hint", hint);
}

/* Later entries win, so a connection string overrides -h, as in psql, but not the encoding. */
static const char *const keywords[] = {"connect_timeout",
									   "keepalives_idle",
									   "keepalives_interval",
									   "keepalives_count",
									   "host",
									   "port",
									   "user",
									   "password",
									   "fallback_application_name",
									   "dbname",
									   "client_encoding",
									   NULL};

typedef struct Values
{
	const char *of[G_N_ELEMENTS(keywords)];
} Values;

static Values
values_for(const ConnectionOptions *options, const char *password, bool is_unattended)
{
	const char *seconds = is_unattended ? "10" : NULL;

	return (Values){{g_getenv("PGCONNECT_TIMEOUT") == NULL ? seconds : NULL, seconds, seconds,
					 is_unattended ? "3" : NULL, options->host, options->port, options->user, password,
					 "gputrace", options->database, "UTF8", NULL}};
}

static PGconn *
try_connection(Values values)
{
	PGconn *connection = PQconnectdbParams(keywords, values.of, true);

	if (connection == NULL)
		g_error("out of memory");
	return connection;
}

static PGconn *
keep_if_open(PGconn *connection, Failure *failure)
{
	if (PQstatus(connection) != CONNECTION_OK)
	{
		connection_fail(connection, NULL, failure);
		PQfinish(connection);
		return NULL;
	}
	PQsetNoticeReceiver(connection, print_notice, NULL);
	return connection;
}

/* Without a terminal getpass would read standard input, which may be the trace. */
static const char *
ask_for_password(void)
{
	FILE *terminal = fopen("/dev/tty", "r");

	if (terminal == NULL)
		return NULL;
	fclose(terminal);
	return getpass("Password: ");
}

PGconn *
connection_open(const ConnectionOptions *options, Failure *failure)
{
	const char *password = options->always_prompt ? ask_for_password() : NULL;
	PGconn *connection = try_connection(values_for(options, password, false));

	if (PQstatus(connection) != CONNECTION_OK && PQconnectionNeedsPassword(connection) && password == NULL &&
		!options->never_prompt && (password = ask_for_password()) != NULL)
	{
		PQfinish(connection);
		connection = try_connection(values_for(options, password, false));
	}
	connection = keep_if_open(connection, failure);
	if (connection != NULL)
		interrupt_watch(connection);
	return connection;
}

PGconn *
connection_copy(PGconn *model)
{
	PQconninfoOption *options = PQconninfo(model);
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	g_autoptr(GPtrArray) values = g_ptr_array_new();

	if (options == NULL)
		g_error("out of memory");
	for (const PQconninfoOption *option = options; option->keyword != NULL; option++)
	{
		g_ptr_array_add(keys, option->keyword);
		g_ptr_array_add(values, option->val);
	}
	g_ptr_array_add(keys, NULL);

	PGconn *copy = PQconnectdbParams((const char **) keys->pdata, (const char **) values->pdata, false);

	PQconninfoFree(options);
	if (copy == NULL)
		g_error("out of memory");
	PQsetNoticeReceiver(copy, print_notice, NULL);
	return copy;
}

PGconn *
connection_open_unattended(const ConnectionOptions *options, Failure *failure)
{
	return keep_if_open(try_connection(values_for(options, NULL, true)), failure);
}

bool
connection_server_is_away(const ConnectionOptions *options)
{
	Values values = values_for(options, NULL, true);
	PGPing state = PQpingParams(keywords, values.of, true);

	return state == PQPING_NO_RESPONSE || state == PQPING_REJECT;
}

PGresult *
connection_query(PGconn *connection, const char *sql, int count, const char *const *parameters,
				 Failure *failure)
{
	PGresult *result = PQexecParams(connection, sql, count, NULL, parameters, NULL, NULL, 0);
	ExecStatusType status = PQresultStatus(result);

	if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN)
		return result;
	connection_fail(connection, result, failure);
	PQclear(result);
	return NULL;
}

bool
connection_run(PGconn *connection, const char *sql, int count, const char *const *parameters,
			   Failure *failure)
{
	g_autoptr(PGresult) result = connection_query(connection, sql, count, parameters, failure);

	return result != NULL;
}

bool
connection_run_script(PGconn *connection, Failure *failure, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *sql = g_strdup_vprintf(format, arguments);

	va_end(arguments);

	g_autoptr(PGresult) result = PQexec(connection, sql);
	ExecStatusType status = PQresultStatus(result);

	return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
		   connection_fail(connection, result, failure);
}

void
connection_roll_back(PGconn *connection)
{
	if (connection != NULL && PQtransactionStatus(connection) != PQTRANS_IDLE)
		PQclear(PQexec(connection, "ROLLBACK"));
}
