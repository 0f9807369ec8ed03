/*
 * What the libpq tests share: TAP output, a database of their own, and calls that never end.
 *
 * No test asserts a time. It waits for a state that it can see, and bails out if that takes minutes.
 * The server must be private and run as the tests' user, since they signal its engine.
 */
#ifndef GPUTRACE_TEST_HARNESS_H
#define GPUTRACE_TEST_HARNESS_H

#include <libpq-fe.h>
#include <stdbool.h>
#include <sys/types.h>

#define lengthof(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/* Keeps the engine busy for hours, with all of its input read. */
#define ENDLESS_COMPUTING                                                                                    \
	"SET LOCAL gputrace.max_rows_per_pass = 1;"                                                              \
	"SELECT * FROM gputrace_score_summary('SELECT chunk FROM packed, generate_series(1, 20000)', "           \
	"'baseline')"

/* Reads most of its spans, and then waits for as long as the gate is closed. */
#define GATED_READING "SELECT span_count FROM gputrace_score_summary('gated', 'baseline')"

/* A connection that only watches, and the executor under test. */
extern PGconn *observer;
extern const char *executor;

/* Makes the database, runs the tests once for each executor, and returns main's exit status. */
extern int run_tests(const char *database, void (*tests)(void));

extern void ok(bool passed, const char *format, ...) PRINTF_LIKE(2);

/* A new connection that uses the executor under test. The caller closes it with PQfinish. */
extern PGconn *connect_client(void);

/* These bail out if the statement fails. */
extern void execute(PGconn *connection, const char *format, ...) PRINTF_LIKE(2);
extern long query_number(PGconn *connection, const char *format, ...) PRINTF_LIKE(2);

/* Starts a statement, and later waits for its last result, which the caller clears. */
extern void start(PGconn *connection, const char *statement);
extern PGresult *finish(PGconn *connection);
extern bool is_running(PGconn *connection);
extern void cancel(PGconn *connection);

/* Whether the running statement fails with an SQLSTATE that starts so, and a message that has this word. */
extern bool fails_with(PGconn *connection, const char *sqlstate, const char *word);

/* A small analysis whose answer is known, in two halves or whole. */
extern void start_known_call(PGconn *connection);
extern bool known_call_was_right(PGconn *connection);
extern bool known_call_is_right(PGconn *connection);

/* Polls until an SQL condition holds. In it, $1 is the process id of the client's backend. */
extern void wait_until(PGconn *client, const char *condition);

#define IS_AT_THE_GATE "EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)"
#define IS_COMPUTING "EXISTS (SELECT FROM gputrace_jobs() WHERE pid = $1 AND phase = 'computing')"
#define HAS_NO_JOB "NOT EXISTS (SELECT FROM gputrace_jobs() WHERE pid = $1)"

extern void close_gate(void);
extern void open_gate(void);

extern pid_t engine_pid(PGconn *connection);
extern long engine_restarts(PGconn *connection);

/* Takes the engine's launcher too. */
extern void signal_engine(pid_t engine, int signal);

/* Returns once the process is gone, which for the engine means that its parent has reaped it. */
extern void wait_for_exit(pid_t process);

#endif
