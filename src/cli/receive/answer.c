#include "cli/receive/answer.h"

#include <endian.h>

#include "ingest/base/json_writer.h"
#include "ingest/otlp/protobuf.h"

/* SDKs give up on a batch after some ten seconds, so a longer wait would cost spans. */
#define RETRY_SECONDS 1

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum
{
	GRPC_OK = 0,
	GRPC_INVALID_ARGUMENT = 3,
	GRPC_RESOURCE_EXHAUSTED = 8, /* final, unless a RetryInfo comes with it */
	GRPC_UNIMPLEMENTED = 12,
	GRPC_UNAVAILABLE = 14,
	GRPC_UNAUTHENTICATED = 16
};

/* Fields, by message, as numbered in trace_service.proto, google.rpc, google.protobuf and grpc.health. */
enum
{
	RESPONSE_PARTIAL_SUCCESS = 1,
	PARTIAL_REJECTED_SPANS = 1,
	PARTIAL_ERROR_MESSAGE = 2,
	STATUS_CODE = 1,
	STATUS_MESSAGE = 2,
	STATUS_DETAILS = 3,
	ANY_TYPE_URL = 1,
	ANY_VALUE = 2,
	RETRY_INFO_DELAY = 1,
	DURATION_SECONDS = 1,
	HEALTH_STATUS = 1
};

#define HEALTH_SERVING 1
#define HEALTH_NOT_SERVING 2

static const struct
{
	const char *name;
	const char *reason;
	int status;
	int grpc_code;
} results[RESULT_COUNT] = {
	[RESULT_OK] = {"ok", "OK", 200, GRPC_OK},
	[RESULT_MALFORMED] = {"malformed", "Bad Request", 400, GRPC_INVALID_ARGUMENT},
	[RESULT_UNAUTHORIZED] = {"unauthorized", "Unauthorized", 401, GRPC_UNAUTHENTICATED},
	[RESULT_NOT_FOUND] = {"not_found", "Not Found", 404, GRPC_UNIMPLEMENTED},
	[RESULT_WRONG_METHOD] = {"wrong_method", "Method Not Allowed", 405, GRPC_UNIMPLEMENTED},
	[RESULT_TOO_LARGE] = {"too_large", "Content Too Large", 413, GRPC_RESOURCE_EXHAUSTED},
	[RESULT_UNSUPPORTED] = {"unsupported", "Unsupported Media Type", 415, GRPC_UNIMPLEMENTED},
	/* Not 429, which some SDKs take as final. */
	[RESULT_OVERLOADED] = {"overloaded", "Service Unavailable", 503, GRPC_UNAVAILABLE},
	[RESULT_UNAVAILABLE] = {"unavailable", "Service Unavailable", 503, GRPC_UNAVAILABLE},
};

static const char *const content_types[] = {
	[FORMAT_OTHER] = PLAIN_TEXT,
	[FORMAT_PROTOBUF] = "application/x-protobuf",
	[FORMAT_JSON] = "application/json",
	[FORMAT_GRPC] = "application/grpc",
};

const char *
result_name(Result result)
{
	return results[result].name;
}

/* Takes over the value. */
static void
add_header(Answer *answer, const char *name, char *value)
{
	Header *header = &answer->headers[answer->header_count++];

	header->name = name;
	header->value = value;
}

static void
start_answer(Answer *answer, Result result, Format format)
{
	Result shown = format == FORMAT_GRPC ? RESULT_OK : result; /* gRPC has a status of its own */

	answer->result = result;
	answer->status = results[shown].status;
	answer->reason = results[shown].reason;
	add_header(answer, "content-type", g_strdup(content_types[format]));
	if (format == FORMAT_GRPC)
		add_header(answer, "grpc-accept-encoding", g_strdup("identity,gzip,deflate,zstd"));
}

/* Makes all that the buffer holds one field of a message. */
static void
wrap_in_field(Buffer *message, uint32_t field_number)
{
	g_auto(Buffer) inner = *message;

	*message = (Buffer){0};
	protobuf_write_bytes(message, field_number, buffer_text(&inner));
}

static void
frame_for_grpc(Answer *answer)
{
	g_auto(Buffer) message = answer->body;
	uint32_t length = htobe32((uint32_t) message.length);

	answer->body = (Buffer){0};
	buffer_add_char(&answer->body, 0);
	buffer_add(&answer->body, &length, sizeof(length));
	buffer_add_text(&answer->body, buffer_text(&message));
	answer->has_grpc_trailer = true;
}

static void
write_partial_success(Buffer *to, Format format, const Rejections *rejections)
{
	g_autofree char *message = g_utf8_make_valid(rejections->first_cause, -1);

	if (format == FORMAT_JSON)
	{
		buffer_add_text(to, TEXT("{\"partialSuccess\":{\"rejectedSpans\":\""));
		json_write_integer(to, (long long) rejections->count);
		buffer_add_text(to, TEXT("\",\"errorMessage\":"));
		json_write_string(to, text_of(message));
		buffer_add_text(to, TEXT("}}"));
		return;
	}
	protobuf_write_number(to, PARTIAL_REJECTED_SPANS, rejections->count);
	protobuf_write_bytes(to, PARTIAL_ERROR_MESSAGE, text_of(message));
	wrap_in_field(to, RESPONSE_PARTIAL_SUCCESS);
}

void
answer_accept(Answer *answer, const Head *head, const Rejections *rejections)
{
	start_answer(answer, RESULT_OK, head->format);
	if (rejections->count > 0)
		write_partial_success(&answer->body, head->format, rejections);
	else if (head->format == FORMAT_JSON)
		buffer_add_text(&answer->body, TEXT("{}"));
	if (head->format == FORMAT_GRPC)
		frame_for_grpc(answer);
}

static bool
asks_for_retry(Result result)
{
	return results[result].grpc_code == GRPC_UNAVAILABLE;
}

/* A google.rpc.Status. */
static void
write_status(Buffer *to, Result result, const char *message)
{
	g_auto(Buffer) retry_info = {0};
	g_auto(Buffer) detail = {0};

	protobuf_write_number(to, STATUS_CODE, (uint64_t) results[result].grpc_code);
	protobuf_write_bytes(to, STATUS_MESSAGE, text_of(message));
	if (!asks_for_retry(result))
		return;
	protobuf_write_number(&retry_info, DURATION_SECONDS, RETRY_SECONDS);
	wrap_in_field(&retry_info, RETRY_INFO_DELAY);
	protobuf_write_bytes(&detail, ANY_TYPE_URL, TEXT("type.googleapis.com/google.rpc.RetryInfo"));
	protobuf_write_bytes(&detail, ANY_VALUE, buffer_text(&retry_info));
	protobuf_write_bytes(to, STATUS_DETAILS, buffer_text(&detail));
}

static void
refuse_over_grpc(Answer *answer, Result result, const char *message)
{
	g_auto(Buffer) status = {0};

	add_header(answer, "grpc-status", g_strdup_printf("%d", results[result].grpc_code));
	add_header(answer, "grpc-message", g_uri_escape_string(message, " \"':;,/=()", false));
	if (!asks_for_retry(result))
		return;
	write_status(&status, result, message);

	char *details = g_base64_encode((const guchar *) status.data, status.length);

	details[strcspn(details, "=")] = '\0';
	add_header(answer, "grpc-status-details-bin", details);
}

static void
refuse_over_http(Answer *answer, const Head *head, Result result, const char *message)
{
	Buffer *to = &answer->body;

	if (asks_for_retry(result))
		add_header(answer, "retry-after", g_strdup(G_STRINGIFY(RETRY_SECONDS)));
	else if (result == RESULT_UNAUTHORIZED)
		add_header(answer, "www-authenticate", g_strdup("Bearer"));
	else if (result == RESULT_WRONG_METHOD)
		add_header(answer, "allow", g_strdup(head->route == ROUTE_TRACES ? "POST" : "GET, HEAD"));

	if (head->format == FORMAT_PROTOBUF)
		write_status(to, result, message);
	else if (head->format == FORMAT_JSON)
	{
		buffer_add_text(to, TEXT("{\"code\":"));
		json_write_integer(to, results[result].grpc_code);
		json_write_key(to, TEXT("message"));
		json_write_string(to, text_of(message));
		buffer_add_char(to, '}');
	}
	else
	{
		buffer_add_text(to, text_of(message));
		buffer_add_char(to, '\n');
	}
}

void
answer_refuse(Answer *answer, const Head *head, Result result, const char *message)
{
	/* A message may quote the request. */
	g_autofree char *valid = g_strstrip(g_utf8_make_valid(message, -1));

	start_answer(answer, result, head->format);
	if (head->format == FORMAT_GRPC)
		refuse_over_grpc(answer, result, valid);
	else
		refuse_over_http(answer, head, result, valid);
}

void
answer_health(Answer *answer, const Head *head, const char *trouble)
{
	if (head->format == FORMAT_GRPC)
	{
		start_answer(answer, RESULT_OK, FORMAT_GRPC);
		protobuf_write_number(&answer->body, HEALTH_STATUS,
							  trouble == NULL ? HEALTH_SERVING : HEALTH_NOT_SERVING);
		frame_for_grpc(answer);
	}
	else if (trouble != NULL)
		answer_refuse(answer, head, RESULT_UNAVAILABLE, trouble);
	else
	{
		start_answer(answer, RESULT_OK, FORMAT_OTHER);
		buffer_add_text(&answer->body, TEXT("ok\n"));
	}
}

void
answer_metrics(Answer *answer, Text metrics)
{
	*answer = (Answer){.status = results[RESULT_OK].status, .reason = results[RESULT_OK].reason};
	add_header(answer, "content-type", g_strdup("text/plain; version=0.0.4; charset=utf-8"));
	buffer_add_text(&answer->body, metrics);
}

void
answer_free(Answer *answer)
{
	for (size_t i = 0; i < answer->header_count; i++)
		g_free(answer->headers[i].value);
	buffer_free(&answer->body);
}
