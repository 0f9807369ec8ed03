/* Cancel and statement_timeout end a call in any phase, leave nothing behind, and the next call is right. */
#include "harness.h"

#include <signal.h>
#include <stdio.h>

#define QUERY_CANCELED "57014"

#define HAS_TEMPORARY_FILE "EXISTS (SELECT FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql_tmp' || $1 || '.%')"
#define IS_WAITING "EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event_type = 'Extension')"

#define IN_PARALLEL                                                                                          \
	"SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_leader_participation = off;"                      \
	"SET LOCAL max_parallel_workers_per_gather = 2;"

/* The gated spans, in traces of ten. */
#define GATED_TRACES "'SELECT *, span_id / 10 AS trace_id, span_id / 10 * 10 AS parent_span_id FROM gated'"

#define MANY_CHUNKS "'SELECT chunk FROM packed, generate_series(1, 200)'"

typedef struct Phase
{
	const char *name;
	const char *statement; /* does not end by itself, with the gate closed */
	const char *reached;
	bool pause_engine;
} Phase;

static const Phase phases[] = {
	{"reading a baseline", "SELECT * FROM gputrace_score('small', 'gated')", IS_AT_THE_GATE, false},
	{"reading for a summary", GATED_READING, IS_AT_THE_GATE, false},
	{"reading for rows", "SELECT * FROM gputrace_score('gated', 'baseline')", IS_AT_THE_GATE, false},
	{"reading for anomalies", "SELECT * FROM gputrace_anomalies('gated', 'baseline')", IS_AT_THE_GATE, false},
	{"reading for a timeline", "SELECT * FROM gputrace_timeline('gated', 'baseline')", IS_AT_THE_GATE, false},
	{"packing", "SELECT span_count FROM gputrace_pack('gated')", IS_AT_THE_GATE, false},
	{"reading in parallel", IN_PARALLEL "SELECT * FROM gputrace_analyze('gated', 'baseline')", IS_AT_THE_GATE,
	 false},
	{"reading for profiles", "SELECT count(*) FROM gputrace_profile('gated')", IS_AT_THE_GATE, false},
	{"dealing in parallel", IN_PARALLEL "SELECT count(*) FROM gputrace_profile(" GATED_TRACES ")",
	 IS_AT_THE_GATE, false},
	{"computing", ENDLESS_COMPUTING, IS_COMPUTING, false},
	{"waiting for an engine that does not answer", "SELECT * FROM gputrace_aggregate('spans')", IS_WAITING,
	 true},
	{"returning rows", "SELECT count(*) FROM gputrace_score(" MANY_CHUNKS ", 'baseline')", HAS_TEMPORARY_FILE,
	 false},
	{"unpacking", "SELECT count(*) FROM gputrace_unpack(" MANY_CHUNKS ")", HAS_TEMPORARY_FILE, false},
};

static void
interrupt(PGconn *client, const Phase *phase, bool by_timeout)
{
	const char *cause = by_timeout ? "timeout" : "user request";
	pid_t engine = engine_pid(client);

	execute(client, "SET statement_timeout = %d", by_timeout ? 300 : 0);
	close_gate();
	if (phase->pause_engine)
		signal_engine(engine, SIGSTOP);
	start(client, phase->statement);
	if (!by_timeout)
	{
		wait_until(client, phase->reached);
		cancel(client);
	}
	ok(fails_with(client, QUERY_CANCELED, cause), "%s ends %s", cause, phase->name);

	if (phase->pause_engine)
		signal_engine(engine, SIGCONT);
	open_gate();
	execute(client, "RESET statement_timeout");
	wait_until(client, HAS_NO_JOB " AND NOT " HAS_TEMPORARY_FILE);
	ok(known_call_is_right(client) && engine_pid(client) == engine,
	   "the next call is right, on the same engine");
}

/* Sockets and shared memory, open or mapped. Other descriptors come and go with the tables read. */
static long
resources_held(pid_t process)
{
	char command[256];
	long count = 0;

	snprintf(command, sizeof(command), "{ ls -l /proc/%d/fd; cat /proc/%d/maps; } | grep -E 'socket:|memfd:'",
			 process, process);
	FILE *lines = popen(command, "r");

	for (int c; lines && (c = getc(lines)) != EOF;)
		count += c == '\n';
	if (lines)
		pclose(lines);
	return count;
}

/* Rising timeouts land between the phases too, until one lets the call finish. */
static void
interrupt_anywhere(PGconn *client, const char *call)
{
	bool all_right = true;
	bool finished = false;

	for (int timeout = 1; !finished; timeout += 1 + timeout / 4)
	{
		char statement[512];

		snprintf(statement, sizeof(statement), "SET LOCAL statement_timeout = %d; %s", timeout, call);
		start(client, statement);
		PGresult *result = finish(client);

		finished = PQntuples(result) == 1;
		PQclear(result);
		all_right &= known_call_is_right(client);
	}
	ok(all_right, "the call after a timeout at any moment is right");
}

static void
tests(void)
{
	PGconn *client = connect_client();

	execute(client, "SET max_parallel_workers_per_gather = 0");
	ok(known_call_is_right(client), "a call is right to begin with");
	for (size_t i = 0; i < lengthof(phases); i++)
		interrupt(client, &phases[i], false);

	/* By now the backend has whatever it keeps for reuse. */
	long held = resources_held(PQbackendPID(client));

	for (size_t i = 0; i < lengthof(phases); i++)
		interrupt(client, &phases[i], true);
	interrupt_anywhere(client, "SELECT * FROM gputrace_analyze('spans', 'baseline')");
	interrupt_anywhere(client, IN_PARALLEL "SELECT operation FROM gputrace_profile(" GATED_TRACES ")");
	wait_until(client, HAS_NO_JOB " AND NOT " HAS_TEMPORARY_FILE);
	ok(held > 0 && resources_held(PQbackendPID(client)) <= held, "the backend holds no more than before");
	PQfinish(client);
}

int
main(void)
{
	return run_tests("test_cancel", tests);
}
