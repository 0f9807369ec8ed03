#include "harness.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Only a hang takes this long between two checks. */
#define HANG_SECONDS 60
#define POLL_MICROSECONDS 5000
#define TEXT_SIZE 1024

/* With this baseline a span's score is its duration, and every hundredth span is an anomaly. */
static const char fixture[] =
	"CREATE EXTENSION gputrace;"
	"CREATE TABLE baseline AS"
	"  SELECT 'x' AS operation, 1 AS span_count, 0 AS duration_mean, 1 AS duration_stddev, 0 AS error_rate;"
	"CREATE TABLE spans AS"
	"  SELECT n AS span_id, 'x' AS operation, timestamptz '2024-05-01' AS start_time,"
	"         CASE n % 100 WHEN 0 THEN n ELSE 1 END AS duration, false AS is_error"
	"  FROM generate_series(1, 200000) n;"
	"CREATE TABLE small AS SELECT * FROM spans WHERE span_id <= 1000;"
	"CREATE TABLE packed AS SELECT * FROM gputrace_pack('spans');"
	"CREATE FUNCTION pass_gate() RETURNS boolean LANGUAGE sql PARALLEL SAFE"
	"  AS 'SELECT pg_advisory_xact_lock_shared(1) IS NOT NULL';"
	"CREATE VIEW gated AS SELECT * FROM spans WHERE span_id <> 190000 OR pass_gate();"
	"ANALYZE";

PGconn *observer;
const char *executor;

static const char *database_name;
static int checks;
static int failures;

/* An engine that a test has paused, and that must not stay so if the test bails out. */
static volatile sig_atomic_t paused_engine;

static _Noreturn void
give_up(void)
{
	if (paused_engine)
		kill(paused_engine, SIGCONT);
	_exit(2);
}

static _Noreturn void
bail_out(const char *reason)
{
	printf("Bail out! %s\n", reason);
	give_up();
}

static void
on_alarm(int signal)
{
	static const char message[] = "Bail out! The test hangs.\n";

	(void) signal;
	(void) !write(STDOUT_FILENO, message, sizeof(message) - 1);
	give_up();
}

void
ok(bool passed, const char *format, ...)
{
	va_list arguments;

	failures += !passed;
	printf("%s %d - %s: ", passed ? "ok" : "not ok", ++checks, executor);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	alarm(HANG_SECONDS);
}

static PGconn *
connect_to(const char *database)
{
	PGconn *connection = PQsetdb(NULL, NULL, NULL, NULL, database);

	if (PQstatus(connection) != CONNECTION_OK)
		bail_out(PQerrorMessage(connection));
	return connection;
}

PGconn *
connect_client(void)
{
	PGconn *connection = connect_to(database_name);

	execute(connection, "SET gputrace.executor = %s", executor);
	return connection;
}

static PGresult *
must_succeed(PGconn *connection, PGresult *result)
{
	if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK)
		bail_out(PQerrorMessage(connection));
	return result;
}

static PGresult *
execute_formatted(PGconn *connection, const char *format, va_list arguments)
{
	char statement[TEXT_SIZE];

	if (vsnprintf(statement, sizeof(statement), format, arguments) >= TEXT_SIZE)
		bail_out("a statement is too long");
	return must_succeed(connection, PQexec(connection, statement));
}

void
execute(PGconn *connection, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	PQclear(execute_formatted(connection, format, arguments));
	va_end(arguments);
}

long
query_number(PGconn *connection, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	PGresult *result = execute_formatted(connection, format, arguments);
	va_end(arguments);

	if (PQntuples(result) != 1 || PQgetisnull(result, 0, 0))
		bail_out("a query gave no number");
	long number = strtol(PQgetvalue(result, 0, 0), NULL, 10);

	PQclear(result);
	return number;
}

void
start(PGconn *connection, const char *statement)
{
	if (!PQsendQuery(connection, statement))
		bail_out(PQerrorMessage(connection));
}

PGresult *
finish(PGconn *connection)
{
	PGresult *last = NULL;

	for (PGresult *next; (next = PQgetResult(connection)) != NULL; last = next)
		PQclear(last);
	return last;
}

bool
is_running(PGconn *connection)
{
	return query_number(observer, "SELECT count(*) FROM pg_stat_activity WHERE pid = %d AND state = 'active'",
						PQbackendPID(connection)) == 1;
}

void
cancel(PGconn *connection)
{
	execute(observer, "SELECT pg_cancel_backend(%d)", PQbackendPID(connection));
}

bool
fails_with(PGconn *connection, const char *sqlstate, const char *word)
{
	PGresult *result = finish(connection);
	const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	bool matches = code && message && strncmp(code, sqlstate, strlen(sqlstate)) == 0 && strstr(message, word);

	if (!matches)
		printf("# got %s: %s\n", code ? code : "no error", message ? message : "");
	PQclear(result);
	return matches;
}

void
start_known_call(PGconn *connection)
{
	start(connection, "SELECT concat_ws(' ', span_count, anomaly_count, max_score, max_span_id)"
					  " FROM gputrace_score_summary('small', 'baseline')");
}

bool
known_call_was_right(PGconn *connection)
{
	PGresult *result = finish(connection);
	const char *answer = PQntuples(result) == 1 ? PQgetvalue(result, 0, 0) : PQresultErrorMessage(result);
	bool right = strcmp(answer, "1000 10 1000 1000") == 0;

	if (!right)
		printf("# got %s\n", answer);
	PQclear(result);
	return right;
}

bool
known_call_is_right(PGconn *connection)
{
	start_known_call(connection);
	return known_call_was_right(connection);
}

void
wait_until(PGconn *client, const char *condition)
{
	char statement[TEXT_SIZE];
	char pid[16];
	const char *parameters[] = {pid};

	snprintf(statement, sizeof(statement), "SELECT $1::int > 0 AND (%s)", condition);
	snprintf(pid, sizeof(pid), "%d", PQbackendPID(client));
	for (bool holds = false; !holds; usleep(POLL_MICROSECONDS))
	{
		PGresult *result = PQexecParams(observer, statement, 1, NULL, parameters, NULL, NULL, 0);

		holds = *PQgetvalue(must_succeed(observer, result), 0, 0) == 't';
		PQclear(result);
	}
}

void
close_gate(void)
{
	execute(observer, "SELECT pg_advisory_lock(1)");
}

void
open_gate(void)
{
	execute(observer, "SELECT pg_advisory_unlock(1)");
}

pid_t
engine_pid(PGconn *connection)
{
	return (pid_t) query_number(connection, "SELECT engine_pid FROM gputrace_status()");
}

long
engine_restarts(PGconn *connection)
{
	return query_number(connection, "SELECT restarts FROM gputrace_status()");
}

void
signal_engine(pid_t engine, int signal)
{
	/* To kill(), smaller numbers stand for init and for whole groups of processes. */
	if (engine <= 1 || kill(engine, signal) != 0)
		bail_out("cannot signal the engine");
	paused_engine = signal == SIGSTOP ? engine : 0;
}

void
wait_for_exit(pid_t process)
{
	while (kill(process, 0) == 0 || errno != ESRCH)
		usleep(POLL_MICROSECONDS);
}

int
run_tests(const char *database, void (*tests)(void))
{
	static const char *const executors[] = {"cpu", "vulkan"};

	setvbuf(stdout, NULL, _IOLBF, 0);
	signal(SIGALRM, on_alarm);
	alarm(HANG_SECONDS);

	PGconn *administrator = connect_to(NULL);

	database_name = database;
	execute(administrator, "CREATE DATABASE %s", database);
	observer = connect_to(database);
	execute(observer, "%s", fixture);
	for (size_t i = 0; i < lengthof(executors); i++)
	{
		executor = executors[i];
		tests();
	}
	PQfinish(observer);
	execute(administrator, "DROP DATABASE %s WITH (FORCE)", database);
	PQfinish(administrator);
	printf("1..%d\n", checks);
	return failures > 0;
}
