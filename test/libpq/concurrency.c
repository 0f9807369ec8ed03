/* Connections share one engine: they start it once, do not wait for each other, and get their own answers. */
#include "harness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define CLIENTS 8
#define ROUNDS 4

static void
first_calls_at_once(PGconn **clients)
{
	pid_t engine = engine_pid(clients[0]);
	long restarts = engine_restarts(clients[0]);
	int right = 0;
	int sharing = 0;

	signal_engine(engine, SIGKILL);
	wait_for_exit(engine);
	for (int i = 0; i < CLIENTS; i++)
		start_known_call(clients[i]);
	for (int i = 0; i < CLIENTS; i++)
		right += known_call_was_right(clients[i]);
	ok(right == CLIENTS, "first calls at once are all right");

	engine = engine_pid(observer);
	for (int i = 0; i < CLIENTS; i++)
		sharing += engine_pid(clients[i]) == engine;
	ok(sharing == CLIENTS && engine_restarts(observer) == restarts + 1,
	   "they started one engine, and share it");
}

/* Each client has its own threshold. The anomalies' scores are 100, 200, and so on up to 200,000. */
static void
answers_do_not_mix(PGconn **clients, const char *source)
{
	int right = 0;

	for (int i = 0; i < CLIENTS; i++)
	{
		char statement[256];

		snprintf(statement, sizeof(statement),
				 "SET LOCAL gputrace.max_rows_per_pass = 5000;"
				 "SELECT count(*) FROM gputrace_anomalies('%s', 'baseline', threshold => %d)",
				 source, 100 * (i + 1));
		start(clients[i], statement);
	}
	for (int i = 0; i < CLIENTS; i++)
	{
		PGresult *result = finish(clients[i]);

		right += PQntuples(result) == 1 && strtol(PQgetvalue(result, 0, 0), NULL, 10) == 2000 - i;
		PQclear(result);
	}
	ok(right == CLIENTS, "calls at once over \"%s\" each get their own answer", source);
}

static void
jobs_are_private(PGconn *busy, PGconn *stranger)
{
	const char *const visible = "SELECT count(phase) FROM gputrace_jobs() WHERE pid = %d";

	execute(stranger, "BEGIN; CREATE ROLE test_stranger; SET LOCAL ROLE test_stranger");
	ok(query_number(stranger, visible, PQbackendPID(busy)) == 0, "another role does not see a job's phase");
	execute(stranger, "SET LOCAL ROLE pg_read_all_stats");
	ok(query_number(stranger, visible, PQbackendPID(busy)) == 1, "pg_read_all_stats does");
	execute(stranger, "ROLLBACK");
}

static void
small_calls_overtake(PGconn *computing, PGconn *reading, PGconn *small)
{
	close_gate();
	start(computing, ENDLESS_COMPUTING);
	start(reading, GATED_READING);
	wait_until(computing, IS_COMPUTING " AND " IS_AT_THE_GATE);
	ok(known_call_is_right(small), "a small call is answered beside two long ones");
	ok(is_running(computing) && is_running(reading), "which are still running");
	jobs_are_private(computing, small);

	cancel(computing);
	ok(fails_with(computing, "57014", "user request"), "one of them is cancelled");
	open_gate();
	PGresult *result = finish(reading);

	ok(PQntuples(result) == 1 && strtol(PQgetvalue(result, 0, 0), NULL, 10) == 200000,
	   "the other finishes whole");
	PQclear(result);
}

static void
tests(void)
{
	PGconn *clients[CLIENTS];

	for (int i = 0; i < CLIENTS; i++)
		clients[i] = connect_client();
	ok(known_call_is_right(clients[0]), "a call is right to begin with");
	for (int round = 0; round < ROUNDS; round++)
		first_calls_at_once(clients);
	answers_do_not_mix(clients, "spans");
	answers_do_not_mix(clients, "packed");
	small_calls_overtake(clients[0], clients[1], clients[2]);
	for (int i = 0; i < CLIENTS; i++)
		PQfinish(clients[i]);
}

int
main(void)
{
	return run_tests("test_concurrency", tests);
}
