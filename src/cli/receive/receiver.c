#include "cli/receive/receiver.h"

#include <event2/thread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "cli/receive/listener.h"
#include "cli/receive/log.h"

#define MAX_CLIENTS 4096

/* For the listeners, the loop, temporary files and the like. */
#define SPARE_DESCRIPTORS 64

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct Receiver
{
	const ReceiverOptions *options;
	Metrics metrics;
	Clients clients;
	Listener http;
	Listener grpc;
	struct event *signals[G_N_ELEMENTS(stop_signals)];
	bool is_stopping;
} Receiver;

static size_t
client_limit(int connections)
{
	rlim_t own = SPARE_DESCRIPTORS + (rlim_t) connections;
	struct rlimit files = {0};

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = MIN(files.rlim_max, MAX_CLIENTS + own);
	setrlimit(RLIMIT_NOFILE, &files);
	return files.rlim_cur > own ? files.rlim_cur - own : 1;
}

/* Without their events, a second signal ends the program at once. */
static void
unwatch_signals(Receiver *receiver)
{
	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
		g_clear_pointer(&receiver->signals[i], event_free);
}

static void
on_stop_signal(evutil_socket_t number, short events, void *context)
{
	Receiver *receiver = context;

	(void) number, (void) events;
	receiver->is_stopping = true;
	unwatch_signals(receiver);
	listener_close(&receiver->http);
	listener_close(&receiver->grpc);
	intake_stop(receiver->clients.intake);
	clients_stop(&receiver->clients, receiver->options->intake.timeout_seconds);
	log_message("note", "stopping, once the requests under way are answered");
}

static void
watch_signals(Receiver *receiver)
{
	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
	{
		struct sigaction before;

		/* One that is ignored stays so, as nohup intends. */
		if (sigaction(stop_signals[i], NULL, &before) == 0 && before.sa_handler == SIG_IGN)
			continue;
		receiver->signals[i] =
			evsignal_new(receiver->clients.loop, stop_signals[i], on_stop_signal, receiver);
		evsignal_add(receiver->signals[i], NULL);
	}
}

static void
announce(const Receiver *receiver, const Listener *listener, const char *protocol)
{
	if (listener->socket == NULL)
		return;
	if (!listener->is_loopback && receiver->options->intake.token == NULL)
		log_message("warning", "anyone who can reach %s can store spans; --token-file asks them for a token",
					listener->address);
	else if (!listener->is_loopback && receiver->clients.tls == NULL)
		log_message("warning", "the token reaches %s unencrypted; --tls-cert turns TLS on",
					listener->address);
	printf("Listening for %s on http%s://%s\n", protocol, receiver->clients.tls != NULL ? "s" : "",
		   listener->address);
}

static bool
serve(Receiver *receiver, Failure *failure)
{
	const ReceiverOptions *options = receiver->options;
	Clients *clients = &receiver->clients;
	Database *database = database_start(&options->destination, options->intake.connections, failure);

	if (database == NULL)
		return false;
	clients->intake =
		intake_create(clients->loop, database, &options->intake, &options->destination, &receiver->metrics);
	watch_signals(receiver);
	announce(receiver, &receiver->http, "OTLP/HTTP");
	announce(receiver, &receiver->grpc, "OTLP/gRPC");
	fflush(stdout);
	while (!receiver->is_stopping || clients->all.length > 0 || !intake_is_idle(clients->intake))
		event_base_loop(clients->loop, EVLOOP_ONCE);

	/* A thread that the server keeps waiting has nothing that was acknowledged, and nothing may be freed
	 * under it. */
	if (!database_stop(database))
		_Exit(EXIT_SUCCESS);
	event_base_loop(clients->loop, EVLOOP_NONBLOCK);
	intake_free(clients->intake);
	return true;
}

bool
receiver_run(const ReceiverOptions *options, Failure *failure)
{
	Receiver receiver = {.options = options};
	Clients *clients = &receiver.clients;

	signal(SIGPIPE, SIG_IGN);
	evthread_use_pthreads();
	*clients = (Clients){.loop = event_base_new(),
						 .metrics = &receiver.metrics,
						 .limit = client_limit(options->intake.connections),
						 .idle_seconds = options->idle_seconds};
	if (clients->loop == NULL)
		return fail(failure, "could not make an event loop");

	bool ok =
		(options->tls_key == NULL ||
		 (clients->tls = tls_create(options->tls_certificate, options->tls_key, failure)) != NULL) &&
		(options->http == NULL || listener_open(&receiver.http, clients, "--http", options->http, failure)) &&
		(options->grpc == NULL || listener_open(&receiver.grpc, clients, "--grpc", options->grpc, failure)) &&
		serve(&receiver, failure);

	listener_close(&receiver.http);
	listener_close(&receiver.grpc);
	event_base_free(clients->loop);
	SSL_CTX_free(clients->tls);
	return ok;
}
