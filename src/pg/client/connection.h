/*
 * A connection to the engine. It belongs to the memory context that it was opened in, and closes with that,
 * which drops its job. Every wait honours cancel, and every failure is raised as an error.
 */
#ifndef GPUTRACE_CONNECTION_H
#define GPUTRACE_CONNECTION_H

#include "pg/support/pg.h"

typedef struct Connection Connection;

/* The unread part of a message. It lies in the connection's buffer, unaligned, until the next arrives. */
typedef struct Payload
{
	const uint8 *at;
	size_t size;
} Payload;

typedef struct Listener
{
	void (*on_result)(void *context, MessageType type, Payload *payload);
	void *context;
} Listener;

/*
 * Connects, makes the first request and gives its reply. slot_bytes is the size of each slot of shared memory
 * for a job, or 0 for a request that sends no spans.
 */
Connection *connection_open(MessageType type, const void *request, size_t size, size_t slot_bytes,
							Payload *reply);

/* Ends the conversation after its last reply, and keeps the socket for the next connection_open(). */
void connection_release(Connection *connection);

/* Ends it at any point, and its job with it. */
void connection_drop(Connection *connection);

uint8 *connection_slot(Connection *connection, unsigned slot);

/* Call this only when no reply is outstanding. Otherwise each side could block in sending to the other. */
void connection_send(Connection *connection, MessageType type, const void *payload, size_t size);

/*
 * Adds an item to a list, which is sent in as many messages as it needs. An item is a structure of head_size
 * bytes, which may be 0, followed by a key.
 */
void connection_send_item(Connection *connection, MessageType type, const void *head, size_t head_size,
						  const uint8 *key);

/* Sends what is left of such a list, so that the engine can start on it. */
void connection_flush(Connection *connection);

/*
 * Waits for the reply to the last request, and returns it. For each message of results that comes first, it
 * calls the listener until that has consumed the whole payload.
 */
Payload connection_await(Connection *connection, Listener listener);

uint64 connection_generation(const Connection *connection);
double connection_waited_ms(const Connection *connection);

/* These consume the start of a payload, and raise an error if the engine sent too little. */
const uint8 *payload_bytes(Payload *payload, size_t size);
const uint8 *payload_key(Payload *payload);
#define PAYLOAD_TAKE(payload, into) memcpy(into, payload_bytes(payload, sizeof(*(into))), sizeof(*(into)))

/* For checking what the engine sent. These raise the error for a malformed reply. */
void __attribute__((noreturn)) reject_reply(void);
#define EXPECT_OF_ENGINE(condition) ((condition) ? (void) 0 : reject_reply())

#endif
