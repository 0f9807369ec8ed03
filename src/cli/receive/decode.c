#include "cli/receive/decode.h"

#include <endian.h>

#include "ingest/input/unwrap.h"
#include "ingest/otlp/otlp_json.h"
#include "ingest/otlp/otlp_protobuf.h"

typedef struct Filling
{
	Batch *batch;
	Failure *failure;
	bool is_overfull;
} Filling;

size_t
grpc_message_length(Text body)
{
	uint32_t length = 0;

	if (body.length >= GRPC_PREFIX_BYTES)
		memcpy(&length, body.data + 1, sizeof(length));
	return be32toh(length);
}

/* In gRPC a header names the compression, and each message says whether it uses it. */
static bool
take_grpc_message(Text *body, Compression *compression, Failure *failure)
{
	if (body->length != GRPC_PREFIX_BYTES + grpc_message_length(*body))
		return fail(failure, "the body is not one gRPC message");
	if (body->data[0] == 0)
		*compression = COMPRESSION_NONE;
	else if (*compression == COMPRESSION_NONE)
		return fail(failure, "the message is compressed, but grpc-encoding does not say how");
	*body = text_after(*body, GRPC_PREFIX_BYTES);
	return true;
}

static bool
take_span(void *context, const Span *span)
{
	Filling *filling = context;

	filling->is_overfull = !batch_add(filling->batch, span);
	return !filling->is_overfull || fail(filling->failure,
										 "the spans are larger than the limit of %d MiB decoded, or %d MiB "
										 "as rows; send smaller batches",
										 MAX_BATCH_MIB, MAX_BATCH_ROWS_MIB);
}

static Result
read_spans(Format format, Text message, const ReadOptions *options, Batch *batch, Failure *failure)
{
	Filling filling = {.batch = batch, .failure = failure};
	Reading reading = {.options = options,
					   .handler = take_span,
					   .handler_context = &filling,
					   .failure = failure,
					   .rejections = &batch->unreadable};
	bool ok = format == FORMAT_JSON && message.length > 0 ? read_otlp_json_request(&reading, message)
														  : read_otlp_protobuf_request(&reading, message);

	for (uint64_t i = 0; i < reading.oddities[ODD_OTHER_SIGNAL]; i++)
		rejections_add(&batch->unreadable,
					   "a log record, a metric, or a span with no times and no valid ids");
	reading_free(&reading);
	return ok ? RESULT_OK : filling.is_overfull ? RESULT_TOO_LARGE : RESULT_MALFORMED;
}

Result
decode_body(const Head *head, Text body, size_t limit, const ReadOptions *options, Batch *batch,
			Failure *failure)
{
	Compression compression = head->compression;
	Stream *stream = NULL;
	Result result = RESULT_MALFORMED;

	if (head->format == FORMAT_GRPC && !take_grpc_message(&body, &compression, failure))
		return RESULT_MALFORMED;
	if (compression != COMPRESSION_NONE)
	{
		stream = stream_from_text(body, failure);
		stream->may_expand = true;
		(compression == COMPRESSION_ZSTD ? stream_unzstd : stream_gunzip)(&stream);
	}
	if (stream == NULL || stream_peek(stream, limit + 1, &body))
	{
		if (body.length > limit)
			failure_set_cause(failure, BODY_TOO_LARGE);
		result =
			body.length > limit ? RESULT_TOO_LARGE : read_spans(head->format, body, options, batch, failure);
	}
	stream_close(stream);
	return result;
}
