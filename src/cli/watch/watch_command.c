/*
 * gputrace watch. The main thread runs stores and reports, and each destination has a sender.
 */
#include <stdlib.h>

#include "cli/render/output.h"
#include "cli/support/commands.h"
#include "cli/watch/post.h"
#include "cli/watch/sender.h"
#include "cli/watch/session.h"
#include "cli/watch/waiting.h"

#define DEFAULT_INTERVAL_S 5
#define MAX_INTERVAL_S 3600

static const char description[] =
	"Usage: gputrace watch [OPTION]...\n\n"
	"Runs your stores and reports as they fall due, and sends a message when a finding opens or resolves,\n"
	"or a report fails or gets no data. Without a URL, it prints the messages.\n";

static const char examples[] =
	"Examples:\n"
	"  gputrace watch --alertmanager http://localhost:9093\n"
	"  gputrace watch --once --trace-url 'http://localhost:16686/trace/{trace_id}'\n\n"
	"A URL that is a secret belongs in GPUTRACE_ALERTMANAGER_URL, GPUTRACE_SLACK_URL or "
	"GPUTRACE_WEBHOOK_URL.\n"
	"With --once, the exit status is 2 if a run failed or a message is still to be sent.\n"
	"See also \"man gputrace\".\n";

typedef struct WatchOptions
{
	GPtrArray *destinations;
	const char *trace_url;
	bool once;
	int interval_s;
	ConnectionOptions connection;
} WatchOptions;

static bool
set_destination(const Option *option, void *field, const char *value, Failure *failure)
{
	const DestinationKind *kind = strcmp(option->name, slack_kind.name) == 0     ? &slack_kind
								  : strcmp(option->name, webhook_kind.name) == 0 ? &webhook_kind
																				 : &alertmanager_kind;
	g_autofree char *origin = g_strconcat("--", option->name, NULL);
	bool ok = destinations_add(*(GPtrArray **) field, kind, value, origin, failure);

	/* The value lies in argv, which ps shows to every user. */
	memset((char *) value, 'x', strlen(value));
	return ok;
}

static bool
set_interval(const Option *option, void *field, const char *value, Failure *failure)
{
	guint64 seconds;

	if (!g_ascii_string_to_unsigned(value, 10, 1, MAX_INTERVAL_S, &seconds, NULL))
		return fail(failure, "--%s takes a whole number of seconds from 1 to %d", option->name,
					MAX_INTERVAL_S);
	*(int *) field = (int) seconds;
	return true;
}

static const Option message_options[] = {
	{"alertmanager", 0, "URL", "send alerts to this Prometheus Alertmanager",
	 offsetof(WatchOptions, destinations), set_destination},
	{"slack", 0, "URL", "post to this incoming webhook of Slack's", offsetof(WatchOptions, destinations),
	 set_destination},
	{"webhook", 0, "URL", "post JSON to this URL", offsetof(WatchOptions, destinations), set_destination},
	{"trace-url", 0, "URL", "links example traces; {trace_id} stands for the id",
	 offsetof(WatchOptions, trace_url), option_set_trace_url},
	{0},
};

static const Option running_options[] = {
	{"once", 0, NULL, "run what is due, send what is owed, and exit", offsetof(WatchOptions, once),
	 option_set_flag},
	{"interval", 0, "SECONDS", "how often to look for both (default: " G_STRINGIFY(DEFAULT_INTERVAL_S) ")",
	 offsetof(WatchOptions, interval_s), set_interval},
	{0},
};

static bool
read_options(WatchOptions *options, int argc, char **argv, Failure *failure)
{
	const OptionGroup groups[] = {
		{"Messages (a destination may be given more than once)", message_options, options},
		{"Running", running_options, options},
		connection_option_group(&options->connection),
	};
	int first;

	if (!options_parse(&(Usage){description, examples, groups, G_N_ELEMENTS(groups)}, argc, argv, &first,
					   failure))
		return false;
	if (first < argc)
	{
		failure_set_cause(failure,
						  "watch takes only options; a URL follows --alertmanager, --slack or --webhook");
		return fail_hint(failure, "Try \"gputrace watch --help\".");
	}
	return destinations_complete(options->destinations, failure);
}

static bool
check_extension(PGconn *connection, Failure *failure)
{
	Extension extension;

	if (!extension_open(&extension, connection, failure))
		return false;
	g_free(extension.schema);
	if (extension.has_calls)
		return true;
	failure_set_cause(failure, "database \"%s\" has version 0.1.0 of the extension", PQdb(connection));
	return fail_hint(failure, "Have a superuser run: ALTER EXTENSION gputrace UPDATE");
}

static bool
open_senders(GPtrArray *senders, const WatchOptions *options, PGconn *model, Failure *failure)
{
	for (guint i = 0; i < options->destinations->len; i++)
	{
		Sender *sender = sender_open(options->destinations->pdata[i], options->trace_url, model, failure);

		if (sender == NULL)
			return false;
		g_ptr_array_add(senders, sender);
	}
	return true;
}

/* Runs a query in a transaction of its own. A signal undoes it, so that a cancelled run does not count as
 * failed. */
static PGresult *
transact(Session *session, const char *sql, int count, const char *const *parameters, Failure *failure)
{
	g_autoptr(PGresult) result = NULL;

	if (session_begin(session, failure) && interrupt_check(failure))
		result = connection_query(session->connection, sql, count, parameters, failure);
	interrupt_check(failure);
	return session_end(session, failure) ? g_steal_pointer(&result) : NULL;
}

static bool
make_call(Session *session, const char *kind, const char *name)
{
	g_autofree char *action = g_strdup_printf("run %s \"%s\"", kind, name);
	Failure failure = {0};
	g_autoptr(PGresult) result = transact(session, "SELECT gputrace_internal.make_call($1, $2) AS ok", 2,
										  (const char *[]){kind, name}, &failure);

	session_tell(session, action, &failure);
	if (result != NULL)
		return row_flag((Row){result, 0}, "ok");

	/* A server that is restarting is no fault of this call's. */
	if (PQstatus(session->connection) == CONNECTION_OK)
	{
		g_autofree char *error = g_utf8_make_valid(failure.cause, -1);

		PQclear(transact(session, "SELECT gputrace_internal.note_failed_call($1, $2, $3)", 3,
						 (const char *[]){kind, name, error}, &(Failure){0}));
	}
	return false;
}

/* Returns whether all succeeded. */
static bool
run_what_is_due(Session *session, const GPtrArray *senders)
{
	Failure failure = {0};
	g_autoptr(PGresult) due =
		transact(session, "SELECT * FROM gputrace_internal.due_calls()", 0, NULL, &failure);
	bool ok = due != NULL;

	session_tell(session, "look for due stores and reports", &failure);
	for (Row call = {due, 0}; call.index < PQntuples(due) && !interrupt_is_noted(); call.index++)
	{
		ok = make_call(session, row_text(call, "kind"), row_text(call, "name")) && ok;
		for (guint i = 0; i < senders->len; i++)
			sender_wake(senders->pdata[i]);
	}
	return ok;
}

static void
start_senders(const GPtrArray *senders, int interval_ms)
{
	for (guint i = 0; i < senders->len; i++)
		sender_start(senders->pdata[i], interval_ms);
}

/* Returns whether they left nothing unsent. */
static bool
finish_senders(GPtrArray *senders)
{
	bool has_sent_all = true;

	while (senders->len > 0)
		has_sent_all = sender_finish(g_ptr_array_steal_index(senders, 0)) && has_sent_all;
	return has_sent_all;
}

static void
watch_once(Session *session, GPtrArray *senders, Failure *failure)
{
	bool has_run_all = run_what_is_due(session, senders);

	start_senders(senders, 0);

	bool has_sent_all = finish_senders(senders);

	interrupt_check(failure);
	if (!has_sent_all)
		failure_set_cause(failure, "not every message was sent; the next \"gputrace watch\" tries again");
	if (!has_run_all)
		failure_set_cause(failure, "a run failed");
}

static void
watch_until_stopped(Session *session, const GPtrArray *senders, int interval_ms)
{
	start_senders(senders, interval_ms);
	do
		run_what_is_due(session, senders);
	while (wait_until(now_ms() + interval_ms, NULL));
}

static void
watch(const WatchOptions *options, Failure *failure)
{
	PGconn *connection = connection_open(&options->connection, failure);

	if (connection == NULL)
		return;

	Session session = session_open(connection, true);
	g_autoptr(GPtrArray) senders = g_ptr_array_new();

	if (check_extension(connection, failure) && open_senders(senders, options, connection, failure))
	{
		if (options->once)
			watch_once(&session, senders, failure);
		else
			watch_until_stopped(&session, senders, options->interval_s * 1000);
	}
	finish_senders(senders);
	session_close(&session);
}

int
watch_command(int argc, char **argv, Failure *failure)
{
	g_autoptr(GPtrArray) destinations = destinations_new();
	WatchOptions options = {.destinations = destinations, .interval_s = DEFAULT_INTERVAL_S};

	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		failure_set_cause(failure, "could not start libcurl");
	else if (read_options(&options, argc, argv, failure))
		watch(&options, failure);
	curl_global_cleanup();
	return has_failed(failure) ? EXIT_TROUBLE : EXIT_SUCCESS;
}
