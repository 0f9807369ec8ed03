/*
 * The receiver as a whole. One thread runs an event loop for all clients; others decode and store.
 *
 *   listener -> clients -> http1 or http2 -> intake -> decode -> database -> destination
 */
#ifndef GPUTRACE_CLI_RECEIVE_RECEIVER_H
#define GPUTRACE_CLI_RECEIVE_RECEIVER_H

#include "cli/receive/intake.h"

typedef struct ReceiverOptions
{
	const char *http; /* an address, or NULL */
	const char *grpc;
	const char *tls_certificate; /* both or neither */
	const char *tls_key;
	int idle_seconds;
	IntakeOptions intake;
	DestinationOptions destination;
} ReceiverOptions;

/* Runs until SIGTERM, SIGINT or SIGHUP, and finishes what it has taken. Only starting can fail. */
bool receiver_run(const ReceiverOptions *options, Failure *failure);

#endif
