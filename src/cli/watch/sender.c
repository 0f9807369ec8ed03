#include "cli/watch/sender.h"

#include <errno.h>
#include <signal.h>

#include "cli/support/interrupt.h"
#include "cli/support/terminal.h"
#include "cli/watch/message.h"
#include "cli/watch/post.h"
#include "cli/watch/session.h"
#include "cli/watch/waiting.h"
#include "ingest/base/json_writer.h"

/* Alerts are repeated at every few looks, and far within Alertmanager's default resolve_timeout of 300 s. */
#define LOOKS_PER_REPEAT 6
#define LONGEST_REPEAT_MS 30000
#define ALERTS_PER_REQUEST 64

/* After a failure it waits a second, and then twice as long each time. */
#define FIRST_RETRY_MS 1000
#define LONGEST_RETRY_MS 30000

/* How long, in all, a single pass waits for a destination that asks it to slow down. */
#define PATIENCE_MS 60000

/* A long queue is compared with the alerts this often, so that a mute acts on it. */
#define REQUEUE_EVERY_MS 1000

struct Sender
{
	const Destination *destination;
	const char *trace_url;
	int interval_ms;
	Session session;
	Poster poster;
	GThread *thread;

	/* Kept between rounds, so that alerts do not lapse while the database is away. */
	PGresult *repeated;
	int64_t next_repeat_ms;
	int64_t next_request_ms;

	Outcome outcome; /* the worst of the latest round's requests */
	bool has_sent_all;
	int is_woken; /* by the main thread */
};

static Outcome
print_body(Text body, Failure *failure)
{
	if (fwrite(body.data, 1, body.length, stdout) == body.length && fflush(stdout) == 0)
		return OUTCOME_TAKEN;
	failure_set_cause(failure, "%s", g_strerror(errno));
	return OUTCOME_FAILED;
}

/* Sends the messages from "first" on in one request, as many as it may hold. */
static bool
send_request(Sender *sender, const PGresult *messages, int first)
{
	const Destination *destination = sender->destination;
	g_autofree char *action = g_strconcat("send to ", destination->name, NULL);
	g_auto(Buffer) body = {0};
	Failure failure = {0};

	if (destination->kind->keeps_alerts)
		buffer_add_char(&body, '[');
	for (int i = first; i < MIN(PQntuples(messages), first + ALERTS_PER_REQUEST); i++)
	{
		json_write_comma(&body);
		destination->kind->write_body(&body, (Row){messages, i}, sender->trace_url);
	}
	if (destination->kind->keeps_alerts)
		buffer_add_char(&body, ']');

	Outcome outcome = destination->url != NULL ? poster_post(&sender->poster, buffer_text(&body), &failure)
											   : print_body(buffer_text(&body), &failure);

	sender->next_request_ms =
		now_ms() + MAX(destination->kind->pause_ms, sender->poster.retry_after_s * 1000);
	sender->outcome = MAX(sender->outcome, outcome);
	session_tell(&sender->session, action, &failure);
	return outcome == OUTCOME_TAKEN;
}

/* Waits until the next request is allowed. Returns false if this round is to make no more. */
static bool
may_send(Sender *sender)
{
	return sender->outcome <= OUTCOME_REFUSED && wait_until(sender->next_request_ms, NULL);
}

/* Runs a query in which $1 is the id of the destination, which the transaction then holds locked. */
static PGresult *
begin_with(Sender *sender, const char *sql, const char *second_parameter, Failure *failure)
{
	PGconn *connection = sender->session.connection;
	const char *key[] = {sender->destination->kind->name, sender->destination->digest};

	if (!session_begin(&sender->session, failure))
		return NULL;

	g_autoptr(PGresult) id =
		connection_query(connection, "SELECT gputrace_internal.lock_destination($1, $2)", 2, key, failure);

	return id == NULL ? NULL
					  : connection_query(connection, sql, second_parameter != NULL ? 2 : 1,
										 (const char *[]){PQgetvalue(id, 0, 0), second_parameter}, failure);
}

static bool
queue_messages(Sender *sender, Failure *failure)
{
	PQclear(begin_with(sender, "SELECT gputrace_internal.queue_messages($1, $2)",
					   sender->destination->kind->keeps_alerts ? "true" : "false", failure));
	return session_end(&sender->session, failure);
}

static void
note_sent(Sender *sender, Row message, Failure *failure)
{
	g_autofree char *headline = message_headline(message);
	g_autofree char *level = g_strconcat("sent to ", sender->destination->name, NULL);

	if (sender->destination->url != NULL)
		print_message(level, headline);
	connection_run(sender->session.connection, "SELECT gputrace_internal.mark_sent($1)", 1,
				   (const char *[]){row_text(message, "id")}, failure);
}

/* Tries the first message after the one with this id, and replaces the id. Returns false if there is none. */
static bool
send_next(Sender *sender, char **id, Failure *failure)
{
	g_autoptr(PGresult) next =
		begin_with(sender, MESSAGES_FROM("gputrace_internal.next_message($1, $2)"), *id, failure);
	bool is_found = PQntuples(next) > 0;

	if (is_found)
	{
		g_free(*id);
		*id = g_strdup(row_text((Row){next, 0}, "id"));
		if (send_request(sender, next, 0))
			note_sent(sender, (Row){next, 0}, failure);
	}
	return session_end(&sender->session, failure) && is_found;
}

/* Tries each unsent message once. Returns whether it came to the end of the queue. */
static bool
send_queue(Sender *sender, Failure *failure)
{
	g_autofree char *id = g_strdup("0");
	int64_t requeue_ms = 0;

	while (may_send(sender))
	{
		if (now_ms() >= requeue_ms)
		{
			if (!queue_messages(sender, failure))
				return false;
			requeue_ms = now_ms() + REQUEUE_EVERY_MS;
		}
		if (!send_next(sender, &id, failure))
			return !has_failed(failure);
	}
	return false;
}

static void
read_repeated(Sender *sender, Failure *failure)
{
	PGresult *repeated =
		begin_with(sender, MESSAGES_FROM("gputrace_internal.repeated_messages($1)"), NULL, failure);

	session_end(&sender->session, failure);
	if (repeated != NULL)
	{
		PQclear(sender->repeated);
		sender->repeated = repeated;
	}
}

static void
repeat_alerts(Sender *sender)
{
	for (int first = 0; first < PQntuples(sender->repeated) && may_send(sender); first += ALERTS_PER_REQUEST)
		send_request(sender, sender->repeated, first);
	if (sender->outcome <= OUTCOME_REFUSED)
		sender->next_repeat_ms = now_ms() + MIN(LOOKS_PER_REPEAT * sender->interval_ms, LONGEST_REPEAT_MS);
}

static void
run_round(Sender *sender)
{
	g_autofree char *action = g_strconcat("read the messages for ", sender->destination->name, NULL);
	bool keeps_alerts = sender->destination->kind->keeps_alerts;
	Failure failure = {0};

	sender->outcome = OUTCOME_TAKEN;

	bool is_through = send_queue(sender, &failure);

	if (keeps_alerts && !has_failed(&failure))
		read_repeated(sender, &failure);
	if (keeps_alerts && now_ms() >= sender->next_repeat_ms)
		repeat_alerts(sender);
	session_tell(&sender->session, action, &failure);
	sender->has_sent_all = is_through && sender->outcome == OUTCOME_TAKEN && !has_failed(&failure);
}

static void
send_once(Sender *sender)
{
	int64_t waited_ms = 0;

	do
	{
		run_round(sender);
		if (sender->outcome != OUTCOME_TOO_FAST)
			return;
		sender->next_request_ms = MAX(sender->next_request_ms, now_ms() + FIRST_RETRY_MS);
		waited_ms += sender->next_request_ms - now_ms();
	} while (waited_ms <= PATIENCE_MS && wait_until(sender->next_request_ms, NULL));
}

static void
send_until_stopped(Sender *sender)
{
	int64_t retry_ms = 0;

	do
	{
		run_round(sender);
		retry_ms =
			sender->outcome == OUTCOME_TAKEN ? 0 : CLAMP(retry_ms * 2, FIRST_RETRY_MS, LONGEST_RETRY_MS);
	} while (wait_until(now_ms() + (retry_ms > 0 ? retry_ms : MIN(sender->interval_ms, LONGEST_REPEAT_MS)),
						retry_ms == 0 ? &sender->is_woken : NULL));
}

static void *
run_thread(void *context)
{
	Sender *sender = context;

	if (sender->interval_ms == 0)
		send_once(sender);
	else
		send_until_stopped(sender);
	return NULL;
}

Sender *
sender_open(const Destination *destination, const char *trace_url, PGconn *model, Failure *failure)
{
	Sender *sender = g_new0(Sender, 1);

	sender->destination = destination;
	sender->trace_url = trace_url;
	sender->session = session_open(connection_copy(model), false);
	poster_open(&sender->poster, destination->url);
	if (queue_messages(sender, failure))
		return sender;
	sender_finish(sender);
	return NULL;
}

void
sender_start(Sender *sender, int interval_ms)
{
	sigset_t all, before;

	/* The thread inherits the mask, which leaves signals to the main thread and its query. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	sender->interval_ms = interval_ms;
	sender->thread = g_thread_new("sender", run_thread, sender);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void
sender_wake(Sender *sender)
{
	g_atomic_int_set(&sender->is_woken, true);
}

bool
sender_finish(Sender *sender)
{
	if (sender->thread != NULL)
		g_thread_join(sender->thread);

	bool has_sent_all = sender->has_sent_all;

	PQclear(sender->repeated);
	poster_close(&sender->poster);
	session_close(&sender->session);
	g_free(sender);
	return has_sent_all;
}
