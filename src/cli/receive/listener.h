/*
 * A port that the receiver listens on.
 */
#ifndef GPUTRACE_CLI_RECEIVE_LISTENER_H
#define GPUTRACE_CLI_RECEIVE_LISTENER_H

#include <event2/listener.h>

#include "cli/receive/clients.h"

/* Zeroed, it is closed. */
typedef struct Listener
{
	Clients *clients;
	struct evconnlistener *socket;
	struct event *resume;
	char address[128]; /* as in a URL, with the port that it really has */
	bool is_loopback;
} Listener;

/* The address is HOST:PORT, [IPV6]:PORT, or :PORT or PORT for loopback. The option is named in messages. */
bool listener_open(Listener *listener, Clients *clients, const char *option, const char *address,
				   Failure *failure);
void listener_close(Listener *listener);

#endif
