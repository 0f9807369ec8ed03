/*
 * The life of a request, whatever its protocol: it is checked, read, decoded, stored and answered.
 *
 * Every function here runs on the event loop's thread, and so does all counting of memory. Decoding and
 * storing happen on other threads, each of which hands the request back to the loop when it is done.
 */
#ifndef GPUTRACE_CLI_RECEIVE_INTAKE_H
#define GPUTRACE_CLI_RECEIVE_INTAKE_H

#include <event2/event.h>

#include "cli/receive/database.h"
#include "cli/receive/metrics.h"

typedef struct IntakeOptions
{
	const char *token; /* may be NULL */
	int buffer_mib;
	int timeout_seconds;
	int connections;
} IntakeOptions;

typedef struct Intake Intake;
typedef struct Request Request;

/*
 * Is called at most once for a request, from within any function here or from the loop, and perhaps before
 * the body has come. It must not release the request. The answer lasts until that is done.
 */
typedef void (*Reply)(void *context, const Head *head, const Answer *answer);

/* All that it is given must outlast it. */
Intake *intake_create(struct event_base *loop, Database *database, const IntakeOptions *options,
					  const DestinationOptions *destination, Metrics *metrics);

/* Only once it is idle, and the database has stopped. */
void intake_free(Intake *intake);

/* From now on, requests that have not begun are told to try again. */
void intake_stop(Intake *intake);

/* Whether no request is being decoded, or is waiting for the database within its time. */
bool intake_is_idle(const Intake *intake);

/* A protocol calls these in this order. It may release the request at any point, and must in the end. */
Request *request_begin(Intake *intake, bool is_http2, Reply reply, void *context);
void request_add_header(Request *request, Text name, Text value);
const Head *request_end_head(Request *request);
void request_add_body(Request *request, Text bytes);
void request_end_body(Request *request);
void request_release(Request *request);

#endif
