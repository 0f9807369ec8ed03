#include "cli/receive/clients.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "ingest/base/bounds.h"
#include "cli/receive/log.h"
#include "cli/receive/protocol.h"

#define READ_BYTES (256 * KIB)

/* A client that leaves this much of its answers unread is not listened to meanwhile. */
#define MAX_OUTPUT_BYTES (64 * KIB)

/*
 * Closing a socket that has unread input resets it, and the client may then lose the last answer. So the
 * server only ends its own side, and gives the client this long to end the other.
 */
#define LINGER_SECONDS 2

typedef struct Client
{
	Peer peer; /* first, so that a pointer to it is one to the client */
	Clients *clients;
	GList link;
	struct bufferevent *socket;
	struct evbuffer *input;
	struct event *wakeup;
	struct event *timer;

	const Protocol *protocol; /* NULL before the first bytes, and once it has finished */
	void *session;
	Progress progress;
	bool has_hung_up; /* the client sends no more, but may still read */
	bool is_stopping;
} Client;

static void
end_session(Client *client)
{
	if (client->protocol != NULL)
		client->protocol->close(client->session);
	client->protocol = NULL;
}

static void
close_client(Client *client)
{
	end_session(client);
	g_queue_unlink(&client->clients->all, &client->link);
	client->clients->metrics->client_connections--;
	event_free(client->timer);
	event_free(client->wakeup);
	evbuffer_free(client->input);
	bufferevent_free(client->socket);
	g_free(client);
}

static void
set_timer(Client *client, int seconds)
{
	evtimer_add(client->timer, &(struct timeval){.tv_sec = seconds});
}

static bool
is_owed_answer(const Client *client)
{
	return client->progress == PROGRESS_WORKING || client->progress == PROGRESS_BLOCKED;
}

static bool
wants_input(const Client *client)
{
	return (client->progress == PROGRESS_IDLE || client->progress == PROGRESS_WORKING) &&
		   evbuffer_get_length(client->peer.output) < MAX_OUTPUT_BYTES;
}

static void
run_protocol(Client *client)
{
	if (client->protocol == NULL)
	{
		if (evbuffer_get_length(client->input) < PROTOCOL_SIGN_BYTES)
			return;
		client->protocol = protocol_of(evbuffer_pullup(client->input, PROTOCOL_SIGN_BYTES));
		client->session = client->protocol->open(&client->peer);
	}
	client->progress = client->protocol->advance(client->session);
	while (wants_input(client) && evbuffer_get_length(client->input) > 0)
	{
		size_t length = evbuffer_get_contiguous_space(client->input);
		Text bytes = {(const char *) evbuffer_pullup(client->input, (ev_ssize_t) length), length};

		evbuffer_drain(client->input, client->protocol->read(client->session, bytes));
		client->progress = client->protocol->advance(client->session);
	}
}

static void
finish(Client *client)
{
	end_session(client);
	client->progress = PROGRESS_FINISHED;
	set_timer(client, LINGER_SECONDS);
}

/* Does all that can be done now. The client may be gone afterwards. */
static void
advance(Client *client)
{
	if (client->progress != PROGRESS_FINISHED)
	{
		run_protocol(client);
		if (client->progress == PROGRESS_FINISHED ||
			(client->has_hung_up && client->progress == PROGRESS_IDLE && wants_input(client)))
			finish(client);
	}

	bool is_finished = client->progress == PROGRESS_FINISHED;

	if (!client->has_hung_up && (is_finished || wants_input(client)))
		bufferevent_enable(client->socket, EV_READ);
	else
		bufferevent_disable(client->socket, EV_READ);
	if (!is_finished)
		return;
	evbuffer_drain(client->input, evbuffer_get_length(client->input));
	if (evbuffer_get_length(client->peer.output) > 0)
		return;
	if (client->has_hung_up)
		close_client(client);
	else
		shutdown(bufferevent_getfd(client->socket), SHUT_WR);
}

/* libevent 2.1 reads 4 KiB for each turn of its loop, which would cost more than decoding them. */
static void
read_more(Client *client)
{
	struct evbuffer_iovec room;

	if (evbuffer_reserve_space(client->input, READ_BYTES, &room, 1) != 1)
		g_error("out of memory");

	ssize_t count = read(bufferevent_getfd(client->socket), room.iov_base, READ_BYTES);

	room.iov_len = (size_t) MAX(count, 0);
	evbuffer_commit_space(client->input, &room, count > 0);
}

static void
on_input(struct bufferevent *socket, void *context)
{
	Client *client = context;
	bool may_have_more =
		client->clients->tls == NULL && evbuffer_get_length(bufferevent_get_input(socket)) >= 4 * KIB;

	bufferevent_read_buffer(socket, client->input);
	if (may_have_more)
		read_more(client);
	advance(client);
}

static void
on_output_sent(struct bufferevent *socket, void *client)
{
	(void) socket;
	advance(client);
}

static void
on_socket_event(struct bufferevent *socket, short events, void *context)
{
	Client *client = context;
	unsigned long tls_error = client->clients->tls != NULL ? bufferevent_get_openssl_error(socket) : 0;

	if ((events & BEV_EVENT_CONNECTED) != 0)
		return;
	if (tls_error != 0 && client->protocol == NULL && client->progress != PROGRESS_FINISHED)
		log_warning(TOPIC_CONNECTION, "closed a connection: TLS failed: %s", tls_reason(tls_error));
	client->has_hung_up = true;
	if (events == (BEV_EVENT_READING | BEV_EVENT_EOF) && client->clients->tls == NULL)
		advance(client);
	else
		close_client(client);
}

static void
on_wakeup(evutil_socket_t none, short events, void *client)
{
	(void) none, (void) events;
	advance(client);
}

static void
on_answer(Peer *peer)
{
	Client *client = (Client *) peer;

	g_queue_unlink(&client->clients->all, &client->link);
	g_queue_push_tail_link(&client->clients->all, &client->link);
	if (!client->is_stopping)
		set_timer(client, client->clients->idle_seconds);
	event_active(client->wakeup, 0, 0);
}

static void
on_timer(evutil_socket_t none, short events, void *context)
{
	Client *client = context;

	(void) none, (void) events;
	if (is_owed_answer(client))
		set_timer(client, 1);
	else if (client->progress == PROGRESS_FINISHED || client->protocol == NULL)
		close_client(client);
	else
	{
		client->protocol->stop(client->session);
		client->protocol->advance(client->session);
		finish(client);
		advance(client);
	}
}

static bool
close_longest_idle(Clients *clients)
{
	for (GList *link = clients->all.head; link != NULL; link = link->next)
		if (!is_owed_answer(link->data))
		{
			close_client(link->data);
			return true;
		}
	return false;
}

static struct bufferevent *
wrap_socket(const Clients *clients, int socket)
{
	struct bufferevent *wrapped =
		clients->tls == NULL
			? bufferevent_socket_new(clients->loop, socket, BEV_OPT_CLOSE_ON_FREE)
			: bufferevent_openssl_socket_new(clients->loop, socket, SSL_new(clients->tls),
											 BUFFEREVENT_SSL_ACCEPTING,
											 BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);

	if (wrapped == NULL)
		g_error("out of memory");
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	return wrapped;
}

void
clients_add(Clients *clients, int socket)
{
	if (clients->all.length >= clients->limit)
	{
		log_warning(TOPIC_CONNECTION, "closed a connection, as there are %zu", clients->limit);
		if (!close_longest_idle(clients))
		{
			close(socket);
			return;
		}
	}

	Client *client = g_new(Client, 1);
	struct bufferevent *wrapped = wrap_socket(clients, socket);

	*client = (Client){.peer = {clients->intake, bufferevent_get_output(wrapped), on_answer},
					   .clients = clients,
					   .link.data = client,
					   .socket = wrapped,
					   .input = evbuffer_new(),
					   .wakeup = event_new(clients->loop, -1, 0, on_wakeup, client),
					   .timer = evtimer_new(clients->loop, on_timer, client)};
	g_queue_push_tail_link(&clients->all, &client->link);
	clients->metrics->client_connections++;
	set_timer(client, clients->idle_seconds);
	bufferevent_setcb(wrapped, on_input, on_output_sent, on_socket_event, client);
	bufferevent_enable(wrapped, EV_READ);
}

void
clients_stop(Clients *clients, int seconds)
{
	for (GList *link = clients->all.head; link != NULL; link = link->next)
	{
		Client *client = link->data;

		client->is_stopping = true;
		if (client->protocol != NULL)
		{
			client->protocol->stop(client->session);
			set_timer(client, seconds);
		}
		else if (client->progress != PROGRESS_FINISHED)
			finish(client);
		event_active(client->wakeup, 0, 0);
	}
}
