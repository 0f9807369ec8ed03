/*
 * A connection to the engine. It belongs to the memory context that it was opened in, and closes with that,
 * which drops its job. Every wait honours cancel, and every failure is raised as an error.
 */
#ifndef GPUTRACE_CONNECTION_H
#define GPUTRACE_CONNECTION_H

#include "pg/support/pg.h"

typedef struct Connection Connection;

/* What is left of a message. It lies in the connection, unaligned, until the next is received. */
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

/* Makes the first request, and returns its reply. A job's needs slot_bytes; others give 0. */
Connection *connection_open(MessageType type, const void *request, size_t size, size_t slot_bytes,
							Payload *reply);

/* After a conversation's last reply: keeps the socket for the next. */
void connection_release(Connection *connection);

uint8 *connection_slot(Connection *connection, unsigned slot);

/* The engine may not owe a reply, or both sides could wait to send. */
void connection_send(Connection *connection, MessageType type, const void *payload, size_t size);

/* Adds to a list that goes in pages. An item's head, which may be empty, is followed by its key. */
void connection_send_item(Connection *connection, MessageType type, const void *head, size_t head_size,
						  const uint8 *key);

/* Sends what is left of such a list, so that the engine can start on it. */
void connection_flush(Connection *connection);

/* Hands each page of results to the listener, until that has taken all of it; returns the reply. */
Payload connection_await(Connection *connection, Listener listener);

uint64 connection_generation(const Connection *connection);
double connection_waited_ms(const Connection *connection);

/* These take from the front, and raise an error if the engine sent too little. */
const uint8 *payload_bytes(Payload *payload, size_t size);
const uint8 *payload_key(Payload *payload);
#define PAYLOAD_TAKE(payload, into) memcpy(into, payload_bytes(payload, sizeof(*(into))), sizeof(*(into)))

/* Raises an error if something that the engine sent is not so. */
void __attribute__((noreturn)) reject_reply(void);
#define EXPECT_OF_ENGINE(condition) ((condition) ? (void) 0 : reject_reply())

#endif
