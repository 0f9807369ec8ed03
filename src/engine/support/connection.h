/* One backend's socket and shared memory. Only the connection's own thread uses it. */
#ifndef GPUTRACE_CONNECTION_H
#define GPUTRACE_CONNECTION_H

#include "engine/support/memory.h"

typedef struct Connection
{
	int socket;
	uint64_t generation;

	Frame request;
	Vector payload;
	int received_file; /* or -1 */

	Vector output;
	size_t open_frame; /* where in the output the frame that may still grow starts, plus one */

	const uint8_t *slots;
	size_t slot_bytes;
	Account *slots_account;
} Connection;

/* Takes over the socket. */
Connection connection_open(int socket);
void connection_close(Connection *connection);

/* Waits for the next request. */
bool connection_receive(Connection *connection);

/* Charges a job's shared memory to the budget, whether or not the backend will come to send any. */
bool connection_reserve_slots(Connection *connection, bool with_times);

/* Maps it, if it came with this request. Fails if the request refers to a slot, and there is none. */
bool connection_take_slots(Connection *connection);

/* Frees the shared memory and buffers of the last job, so that an idle connection holds next to nothing. */
void connection_rest(Connection *connection);

/* Room for an item of a result, valid until the next call. It sends nothing, so it never waits. */
void *connection_result(Connection *connection, MessageType type, size_t size);

/* An item made of a structure and a key. */
bool connection_keyed_result(Connection *connection, MessageType type, const void *row, size_t size,
							 const uint8_t *key);

/* The first sends the results so far. The second does so only once they fill a page. */
bool connection_send(Connection *connection);
bool connection_drain(Connection *connection);

bool connection_reply(Connection *connection, const void *payload, size_t size);

/* Sends the thread's last failure, and waits for the backend to hang up. */
void connection_reply_failure(Connection *connection);

bool connection_is_abandoned(const Connection *connection);

#endif
