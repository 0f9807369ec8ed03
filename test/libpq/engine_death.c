/* If the engine dies, running calls get a clear error, the cluster stays up, and the next call starts
 * another. */
#include "harness.h"

#include <signal.h>

#define ANY_SQLSTATE ""

static void
kill_engine(pid_t engine, int signal)
{
	signal_engine(engine, signal);
	wait_for_exit(engine);
}

static void
recovers(PGconn *client, pid_t old_engine)
{
	ok(known_call_is_right(client), "the next call is right");
	ok(engine_pid(client) != old_engine, "another engine answered it");
}

static void
die_while_idle(PGconn *client, int signal)
{
	pid_t engine = engine_pid(client);

	kill_engine(engine, signal);
	recovers(client, engine);
}

static void
die_while_computing(PGconn *first, PGconn *second)
{
	pid_t engine = engine_pid(first);
	long restarts = engine_restarts(first);

	start(first, ENDLESS_COMPUTING);
	start(second, ENDLESS_COMPUTING);
	wait_until(first, IS_COMPUTING);
	wait_until(second, IS_COMPUTING);
	kill_engine(engine, SIGKILL);
	ok(fails_with(first, ANY_SQLSTATE, "engine"), "a call that was computing is told");
	ok(fails_with(second, ANY_SQLSTATE, "engine"), "so is another");
	recovers(first, engine);
	recovers(second, engine);
	ok(engine_restarts(first) == restarts + 1, "the restart is counted");
	ok(query_number(first, "SELECT anomaly_count FROM gputrace_score_summary('packed', 'baseline')") == 2000,
	   "chunks that were resident are uploaded again");
}

/* A new engine that knows nothing of the first spans must not answer for the rest. */
static void
die_while_reading(PGconn *reader, PGconn *other, int workers)
{
	pid_t engine = engine_pid(reader);

	execute(reader, "SET parallel_setup_cost = 0; SET max_parallel_workers_per_gather = %d", workers);
	close_gate();
	start(reader, GATED_READING);
	wait_until(reader, IS_AT_THE_GATE);
	kill_engine(engine, SIGKILL);
	recovers(other, engine);
	open_gate();
	ok(fails_with(reader, ANY_SQLSTATE, "engine"), "a call that was reading with %d workers is told",
	   workers);
	recovers(reader, engine);
}

static void
lose_the_launcher(PGconn *client)
{
	pid_t engine = engine_pid(client);

	/* The fourth field of "stat" is the parent. */
	long launcher =
		query_number(observer, "SELECT split_part(pg_read_file('/proc/%d/stat'), ' ', 4)", engine);

	signal_engine((pid_t) launcher, SIGTERM);
	wait_for_exit(engine);
	recovers(client, engine);
}

static void
lose_a_client(PGconn *survivor)
{
	PGconn *victim = connect_client();
	pid_t engine = engine_pid(survivor);
	int backend = PQbackendPID(victim);

	start(victim, ENDLESS_COMPUTING);
	wait_until(victim, IS_COMPUTING);
	execute(observer, "SELECT pg_terminate_backend(%d)", backend);
	wait_until(victim, HAS_NO_JOB);
	PQfinish(victim);
	ok(known_call_is_right(survivor) && engine_pid(survivor) == engine,
	   "the engine outlives a terminated client");
}

/* Had the cluster restarted, these connections would be gone. */
static void
tests(void)
{
	PGconn *first = connect_client();
	PGconn *second = connect_client();

	ok(known_call_is_right(first), "a call is right to begin with");
	die_while_idle(first, SIGKILL);
	die_while_idle(first, SIGTERM);
	die_while_computing(first, second);
	die_while_reading(first, second, 0);
	die_while_reading(first, second, 2);
	lose_the_launcher(first);
	lose_a_client(first);
	PQfinish(first);
	PQfinish(second);
}

int
main(void)
{
	return run_tests("test_engine_death", tests);
}
