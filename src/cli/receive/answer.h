/*
 * Responses, as the OTLP specification has them for HTTP and for gRPC. A client sends its request again after
 * RESULT_OVERLOADED and RESULT_UNAVAILABLE, and after no other result.
 */
#ifndef GPUTRACE_CLI_RECEIVE_ANSWER_H
#define GPUTRACE_CLI_RECEIVE_ANSWER_H

#include "ingest/span/reading.h"
#include "cli/receive/head.h"

/* Before each gRPC message: a byte that says whether it is compressed, and its length in four. */
#define GRPC_PREFIX_BYTES 5

#define MAX_ANSWER_HEADERS 5

typedef enum Result
{
	RESULT_OK,
	RESULT_MALFORMED,
	RESULT_UNAUTHORIZED,
	RESULT_NOT_FOUND,
	RESULT_WRONG_METHOD,
	RESULT_TOO_LARGE,
	RESULT_UNSUPPORTED,
	RESULT_OVERLOADED,
	RESULT_UNAVAILABLE,
	RESULT_COUNT
} Result;

typedef struct Header
{
	const char *name;
	char *value;
} Header;

/* It starts zeroed, and one of the functions below fills it. */
typedef struct Answer
{
	Result result;
	int status;
	const char *reason; /* what follows the status in HTTP/1 */
	Header headers[MAX_ANSWER_HEADERS];
	size_t header_count;
	Buffer body;
	bool has_grpc_trailer; /* "grpc-status: 0" follows the body */
} Answer;

/* For an export: full success, or partial success if spans were rejected. */
void answer_accept(Answer *answer, const Head *head, const Rejections *rejections);
void answer_refuse(Answer *answer, const Head *head, Result result, const char *message);

/* The trouble is NULL if there is none. */
void answer_health(Answer *answer, const Head *head, const char *trouble);
void answer_metrics(Answer *answer, Text metrics);

void answer_free(Answer *answer);

/* As the metrics name it. */
const char *result_name(Result result);

#endif
