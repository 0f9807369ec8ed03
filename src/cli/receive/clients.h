/*
 * The connections of clients. Each moves bytes between its socket and a protocol, and never waits for either,
 * so a slow client costs the others nothing. One that completes no request for a while is closed.
 */
#ifndef GPUTRACE_CLI_RECEIVE_CLIENTS_H
#define GPUTRACE_CLI_RECEIVE_CLIENTS_H

#include "cli/receive/intake.h"
#include "cli/receive/tls.h"

/* Set the first members in a zeroed one. */
typedef struct Clients
{
	struct event_base *loop;
	Intake *intake;
	Metrics *metrics;
	SSL_CTX *tls; /* may be NULL */
	size_t limit;
	int idle_seconds;

	GQueue all; /* first the one whose last answer is the longest ago */
} Clients;

/* Takes over the socket. At the limit, the connection that has been idle the longest makes way. */
void clients_add(Clients *clients, int socket);

/* Has each close once its requests are answered. Those that are still being sent get this long. */
void clients_stop(Clients *clients, int seconds);

#endif
