/*
 * HTTP/1.1, on http-parser. libevent's own server shows a request only once it holds the whole body, so it
 * could neither bound the memory of many uploads nor check a token first.
 */
#include "cli/receive/protocol.h"

#include <http_parser.h>

#include "cli/receive/log.h"

typedef struct Session
{
	Peer *peer;
	http_parser parser;
	Request *request; /* NULL between requests */

	/* The header at hand, which may come in pieces. The parser limits a head to 80 KiB. */
	Buffer name;
	Buffer value;
	bool has_value;

	bool is_head_complete;
	bool is_complete;
	bool is_answered;
	bool is_last;
	bool is_finished;
} Session;

static void
reply(void *context, const Head *head, const Answer *answer)
{
	Session *session = context;
	struct evbuffer *output = session->peer->output;

	/* After other early answers, the rest of the body is read and dropped, and the connection lives on. */
	if (!session->is_complete && (answer->result == RESULT_TOO_LARGE || head->expects_continue))
		session->is_last = session->is_finished = true;
	evbuffer_add_printf(output, "HTTP/1.1 %d %s\r\ncontent-length: %zu\r\nconnection: %s\r\n", answer->status,
						answer->reason, answer->body.length, session->is_last ? "close" : "keep-alive");
	for (size_t i = 0; i < answer->header_count; i++)
		evbuffer_add_printf(output, "%s: %s\r\n", answer->headers[i].name, answer->headers[i].value);
	evbuffer_add(output, "\r\n", 2);
	if (head->method != METHOD_HEAD && answer->body.length > 0)
		evbuffer_add(output, answer->body.data, answer->body.length);
	session->is_answered = true;
	session->peer->on_answer(session->peer);
}

static void
end_header(Session *session)
{
	/* What follows a chunked body comes too late to count. */
	if (!session->is_head_complete)
		request_add_header(session->request, buffer_text(&session->name), buffer_text(&session->value));
	session->name.length = session->value.length = 0;
	session->has_value = false;
}

static int
on_begin(http_parser *parser)
{
	Session *session = parser->data;

	session->request = request_begin(session->peer->intake, false, reply, session);
	session->is_head_complete = session->is_complete = session->is_answered = false;
	session->name.length = session->value.length = 0;
	buffer_add_text(&session->name, TEXT(":path"));
	return 0;
}

static int
on_name(http_parser *parser, const char *bytes, size_t length)
{
	Session *session = parser->data;

	if (session->has_value)
		end_header(session);
	buffer_add(&session->name, bytes, length);
	return 0;
}

static int
on_value(http_parser *parser, const char *bytes, size_t length)
{
	Session *session = parser->data;

	session->has_value = true;
	buffer_add(&session->value, bytes, length);
	return 0;
}

static int
on_head(http_parser *parser)
{
	Session *session = parser->data;

	end_header(session);
	request_add_header(session->request, TEXT(":method"), text_of(http_method_str(parser->method)));
	session->is_head_complete = true;
	session->is_last |= !http_should_keep_alive(parser);
	parser->upgrade = 0; /* an offer to change the protocol is passed over */
	if (request_end_head(session->request)->expects_continue && !session->is_answered)
		evbuffer_add_printf(session->peer->output, "HTTP/1.1 100 Continue\r\n\r\n");
	return 0;
}

static int
on_body(http_parser *parser, const char *bytes, size_t length)
{
	request_add_body(((Session *) parser->data)->request, (Text){bytes, length});
	return 0;
}

/* Answers must be in the order of the requests, so the next is not read before this one has its own. */
static int
on_end(http_parser *parser)
{
	Session *session = parser->data;

	session->is_complete = true;
	request_end_body(session->request);
	http_parser_pause(parser, 1);
	return 0;
}

static void *
open_session(Peer *peer)
{
	Session *session = g_new0(Session, 1);

	session->peer = peer;
	http_parser_init(&session->parser, HTTP_REQUEST);
	session->parser.data = session;
	return session;
}

static void
end_request(Session *session)
{
	if (session->request != NULL)
		request_release(session->request);
	session->request = NULL;
}

static void
refuse_malformed(Session *session, const char *problem)
{
	g_autofree char *message = g_strdup_printf("invalid HTTP: %s", problem);
	bool owes_answer = session->request == NULL || !session->is_answered;
	Head unknown = {0};
	Answer answer = {0};

	log_warning(TOPIC_CONNECTION, "closed a connection: %s; if the client speaks TLS, see --tls-cert",
				message);
	end_request(session);
	session->is_last = session->is_finished = true;
	answer_refuse(&answer, &unknown, RESULT_MALFORMED, message);
	if (owes_answer)
		reply(session, &unknown, &answer);
	answer_free(&answer);
}

static size_t
read_bytes(void *context, Text bytes)
{
	static const http_parser_settings settings = {.on_message_begin = on_begin,
												  .on_url = on_value,
												  .on_header_field = on_name,
												  .on_header_value = on_value,
												  .on_headers_complete = on_head,
												  .on_body = on_body,
												  .on_message_complete = on_end};
	Session *session = context;
	size_t count = http_parser_execute(&session->parser, &settings, bytes.data, bytes.length);
	enum http_errno error = HTTP_PARSER_ERRNO(&session->parser);

	if (error != HPE_OK && error != HPE_PAUSED)
		refuse_malformed(session, http_errno_description(error));
	return count;
}

static Progress
advance(void *context)
{
	Session *session = context;

	if (session->is_finished)
		return PROGRESS_FINISHED;
	if (session->request != NULL && session->is_complete)
	{
		if (!session->is_answered)
			return PROGRESS_BLOCKED;
		end_request(session);
		http_parser_pause(&session->parser, 0);
	}
	return session->request == NULL && session->is_last ? PROGRESS_FINISHED : PROGRESS_IDLE;
}

static void
stop(void *session)
{
	((Session *) session)->is_last = true;
}

static void
close_session(void *context)
{
	Session *session = context;

	end_request(session);
	buffer_free(&session->name);
	buffer_free(&session->value);
	g_free(session);
}

const Protocol http1_protocol = {open_session, read_bytes, advance, stop, close_session};
