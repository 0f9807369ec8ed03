/*
 * A version of HTTP, as a machine that takes a client's bytes and gives the server's. It knows no socket.
 */
#ifndef GPUTRACE_CLI_RECEIVE_PROTOCOL_H
#define GPUTRACE_CLI_RECEIVE_PROTOCOL_H

#include <event2/buffer.h>

#include "cli/receive/intake.h"

/* What a protocol is given of its connection. */
typedef struct Peer
{
	Intake *intake;
	struct evbuffer *output;

	/* Tells of an answer. "advance" must then be called, from the loop and not from within this. */
	void (*on_answer)(struct Peer *peer);
} Peer;

typedef enum Progress
{
	PROGRESS_IDLE,    /* it waits for the client alone */
	PROGRESS_WORKING, /* a request is in whole and not yet answered; more may come meanwhile */
	PROGRESS_BLOCKED, /* likewise, but it takes no input until then */
	PROGRESS_FINISHED /* the connection should close, once the output is sent */
} Progress;

typedef struct Protocol
{
	void *(*open)(Peer *peer);

	/* Returns how many of the bytes it took. The rest are offered again after "advance". */
	size_t (*read)(void *session, Text bytes);
	Progress (*advance)(void *session);

	/* Has it finish once the requests that have begun are answered. */
	void (*stop)(void *session);
	void (*close)(void *session);
} Protocol;

extern const Protocol http1_protocol;
extern const Protocol http2_protocol;

/* Tells them apart by a client's first bytes: HTTP/2 opens with "PRI", which is no method of HTTP/1. */
#define PROTOCOL_SIGN_BYTES 3

static inline const Protocol *
protocol_of(const void *first_bytes)
{
	return memcmp(first_bytes, "PRI", PROTOCOL_SIGN_BYTES) == 0 ? &http2_protocol : &http1_protocol;
}

#endif
