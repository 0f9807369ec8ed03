/*
 * Turns the body of an export into a batch, with the readers of gputrace load.
 */
#ifndef GPUTRACE_CLI_RECEIVE_DECODE_H
#define GPUTRACE_CLI_RECEIVE_DECODE_H

#include "cli/receive/answer.h"
#include "cli/receive/batch.h"

/* Both as it is sent and decompressed. */
#define MAX_BODY_MIB 64
#define BODY_TOO_LARGE                                                                                       \
	"the request is larger than the limit of " G_STRINGIFY(MAX_BODY_MIB) " MiB; send smaller batches"

/* The length that a gRPC body declares for its message; 0 until it has that many bytes. */
size_t grpc_message_length(Text body);

/*
 * Fills the batch, or else the failure. A body that decompresses to more than "limit" bytes gives
 * RESULT_TOO_LARGE, as soon as that shows.
 */
Result decode_body(const Head *head, Text body, size_t limit, const ReadOptions *options, Batch *batch,
				   Failure *failure);

#endif
