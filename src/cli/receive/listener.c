#include "cli/receive/listener.h"

#include <errno.h>
#include <netdb.h>

#include "cli/receive/log.h"

#define LOOPBACK "127.0.0.1"
#define PAUSE_MICROS 100000

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

static void
on_connection(struct evconnlistener *socket, evutil_socket_t connection, struct sockaddr *from, int length,
			  void *listener)
{
	(void) socket, (void) from, (void) length;
	clients_add(((Listener *) listener)->clients, connection);
}

/* With no descriptor to spare, trying again at once would spin. */
static void
on_error(struct evconnlistener *socket, void *listener)
{
	log_warning(TOPIC_CONNECTION, "could not accept a connection: %s", g_strerror(errno));
	evconnlistener_disable(socket);
	evtimer_add(((Listener *) listener)->resume, &(struct timeval){.tv_usec = PAUSE_MICROS});
}

static void
on_resume(evutil_socket_t none, short events, void *socket)
{
	(void) none, (void) events;
	evconnlistener_enable(socket);
}

static AddressList *
resolve(const char *option, const char *address, Failure *failure)
{
	const char *colon = strrchr(address, ':');
	const char *port = colon != NULL ? colon + 1 : address;
	Text host = {address, colon != NULL ? (size_t) (colon - address) : 0};
	bool is_bracketed = text_starts_with(host, TEXT("[")) && text_ends_with(host, TEXT("]"));
	AddressList *found = NULL;

	if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL) ||
		(!is_bracketed && text_contains(host, ':')))
	{
		failure_set_cause(failure, "%s takes HOST:PORT, [IPV6]:PORT or off, not \"%s\"", option, address);
		return NULL;
	}
	if (is_bracketed)
		host = (Text){host.data + 1, host.length - 2};

	g_autofree char *name = host.length > 0 ? g_strndup(host.data, host.length) : g_strdup(LOOPBACK);
	int status = getaddrinfo(name, port,
							 &(AddressList){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, &found);

	if (status != 0)
		failure_set_cause(failure, "could not find the host \"%s\" of %s: %s", name, option,
						  gai_strerror(status));
	return found;
}

/* "localhost" has an address of each kind, and every client can reach the older. */
static const AddressList *
prefer_ipv4(const AddressList *list)
{
	for (const AddressList *entry = list; entry != NULL; entry = entry->ai_next)
		if (entry->ai_family == AF_INET)
			return entry;
	return list;
}

static void
note_address(Listener *listener)
{
	struct sockaddr_storage bound = {0};
	socklen_t length = sizeof(bound);
	char host[96] = "";
	char port[8] = "";

	getsockname(evconnlistener_get_fd(listener->socket), (struct sockaddr *) &bound, &length);
	getnameinfo((struct sockaddr *) &bound, length, host, sizeof(host), port, sizeof(port),
				NI_NUMERICHOST | NI_NUMERICSERV);
	g_snprintf(listener->address, sizeof(listener->address),
			   bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
	listener->is_loopback = g_str_has_prefix(host, "127.") || strcmp(host, "::1") == 0;
}

bool
listener_open(Listener *listener, Clients *clients, const char *option, const char *address, Failure *failure)
{
	g_autoptr(AddressList) found = resolve(option, address, failure);

	if (found == NULL)
		return false;

	const AddressList *chosen = prefer_ipv4(found);

	listener->clients = clients;
	listener->socket =
		evconnlistener_new_bind(clients->loop, on_connection, listener,
								LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, SOMAXCONN,
								chosen->ai_addr, (int) chosen->ai_addrlen);
	if (listener->socket == NULL)
	{
		failure_set_cause(failure, "could not listen on %s: %s", address, g_strerror(errno));
		return fail_hint(failure, "Name another address with %s, or give it \"off\".", option);
	}
	listener->resume = evtimer_new(clients->loop, on_resume, listener->socket);
	evconnlistener_set_error_cb(listener->socket, on_error);
	note_address(listener);
	return true;
}

void
listener_close(Listener *listener)
{
	if (listener->socket == NULL)
		return;
	event_free(listener->resume);
	evconnlistener_free(listener->socket);
	listener->socket = NULL;
}
