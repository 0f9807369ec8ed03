/*
 * HTTP/2, on libnghttp2. It carries gRPC, and OTLP/HTTP for the clients that prefer it.
 */
#include "cli/receive/protocol.h"

#include <nghttp2/nghttp2.h>
#include <stdio.h>

#include "ingest/base/bounds.h"
#include "cli/receive/log.h"

#define MAX_STREAMS 100

/* Wide, so that a distant client need not wait between frames. It is the intake that bounds memory. */
#define STREAM_WINDOW_BYTES (4 * MIB)
#define CONNECTION_WINDOW_BYTES (16 * MIB)

typedef struct Session
{
	Peer *peer;
	nghttp2_session *http2;
	GQueue calls;
	size_t working_count;
	bool is_broken;
} Session;

/* One stream: a request and its answer. */
typedef struct Call
{
	Session *session;
	GList link;
	Request *request;
	const Answer *answer; /* NULL until there is one */
	size_t sent_bytes;
	int32_t stream_id;
	bool is_headers_only; /* the answer to HEAD */
	bool is_complete;
	bool is_submitted;
	bool is_working;
} Call;

static nghttp2_nv
header(const char *name, const char *value)
{
	return (nghttp2_nv){(uint8_t *) name, (uint8_t *) value, strlen(name), strlen(value),
						NGHTTP2_NV_FLAG_NONE};
}

static void
set_working(Call *call, bool is_working)
{
	call->session->working_count += (size_t) is_working - (size_t) call->is_working;
	call->is_working = is_working;
}

static ssize_t
give_body(nghttp2_session *http2, int32_t stream_id, uint8_t *to, size_t room, uint32_t *flags,
		  nghttp2_data_source *source, void *session)
{
	Call *call = source->ptr;
	Text rest = text_after(buffer_text(&call->answer->body), call->sent_bytes);
	size_t count = MIN(rest.length, room);

	(void) session;
	memcpy(to, rest.data, count);
	call->sent_bytes += count;
	if (count < rest.length)
		return (ssize_t) count;
	*flags |= NGHTTP2_DATA_FLAG_EOF;
	if (call->answer->has_grpc_trailer)
	{
		nghttp2_nv success = header("grpc-status", "0");

		*flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
		if (nghttp2_submit_trailer(http2, stream_id, &success, 1) != 0)
			return NGHTTP2_ERR_CALLBACK_FAILURE;
	}
	return (ssize_t) count;
}

static void
submit_answer(Call *call)
{
	const Answer *answer = call->answer;
	Session *session = call->session;
	nghttp2_data_provider body = {.source.ptr = call, .read_callback = give_body};
	bool has_body = answer->body.length > 0 && !call->is_headers_only;
	nghttp2_nv headers[1 + MAX_ANSWER_HEADERS];
	char status[16];

	snprintf(status, sizeof(status), "%d", answer->status);
	headers[0] = header(":status", status);
	for (size_t i = 0; i < answer->header_count; i++)
		headers[1 + i] = header(answer->headers[i].name, answer->headers[i].value);
	call->is_submitted = true;
	session->is_broken |= nghttp2_submit_response(session->http2, call->stream_id, headers,
												  1 + answer->header_count, has_body ? &body : NULL) != 0;
	session->peer->on_answer(session->peer);
}

/*
 * Some clients, curl among them, hang on an answer that comes before their request has ended, so it is held
 * back. Not so for a body that is too large, or for an unknown path, which may be a gRPC stream with no end.
 */
static void
reply(void *context, const Head *head, const Answer *answer)
{
	Call *call = context;

	call->answer = answer;
	call->is_headers_only = head->method == METHOD_HEAD;
	set_working(call, false);
	if (call->is_complete || answer->result == RESULT_TOO_LARGE || head->route == ROUTE_UNKNOWN)
		submit_answer(call);
}

static bool
opens_request(const nghttp2_frame *frame)
{
	return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static bool
ends_stream(const nghttp2_frame *frame)
{
	return (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
		   (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

static int
on_begin(nghttp2_session *http2, const nghttp2_frame *frame, void *context)
{
	Session *session = context;

	if (!opens_request(frame))
		return 0;

	Call *call = g_new(Call, 1);

	*call = (Call){.session = session,
				   .link.data = call,
				   .request = request_begin(session->peer->intake, true, reply, call),
				   .stream_id = frame->hd.stream_id};
	g_queue_push_tail_link(&session->calls, &call->link);
	return nghttp2_session_set_stream_user_data(http2, call->stream_id, call);
}

static int
on_header(nghttp2_session *http2, const nghttp2_frame *frame, const uint8_t *name, size_t name_length,
		  const uint8_t *value, size_t value_length, uint8_t flags, void *session)
{
	Call *call = nghttp2_session_get_stream_user_data(http2, frame->hd.stream_id);

	(void) flags, (void) session;
	if (call != NULL && opens_request(frame))
		request_add_header(call->request, (Text){(const char *) name, name_length},
						   (Text){(const char *) value, value_length});
	return 0;
}

static int
on_data(nghttp2_session *http2, uint8_t flags, int32_t stream_id, const uint8_t *bytes, size_t length,
		void *session)
{
	Call *call = nghttp2_session_get_stream_user_data(http2, stream_id);

	(void) flags, (void) session;
	if (call != NULL)
		request_add_body(call->request, (Text){(const char *) bytes, length});
	return 0;
}

static int
on_frame(nghttp2_session *http2, const nghttp2_frame *frame, void *session)
{
	Call *call = nghttp2_session_get_stream_user_data(http2, frame->hd.stream_id);

	(void) session;
	if (call == NULL)
		return 0;
	if (opens_request(frame))
		request_end_head(call->request);
	if (!ends_stream(frame))
		return 0;
	call->is_complete = true;
	set_working(call, call->answer == NULL);
	if (call->answer == NULL)
		request_end_body(call->request);
	else if (!call->is_submitted)
		submit_answer(call);
	return 0;
}

/* A client that is still sending when it has its whole answer is asked to stop. */
static int
on_frame_sent(nghttp2_session *http2, const nghttp2_frame *frame, void *session)
{
	(void) session;
	if (ends_stream(frame) && nghttp2_session_get_stream_remote_close(http2, frame->hd.stream_id) == 0)
		return nghttp2_submit_rst_stream(http2, NGHTTP2_FLAG_NONE, frame->hd.stream_id, NGHTTP2_NO_ERROR);
	return 0;
}

static void
free_call(Call *call)
{
	set_working(call, false);
	g_queue_unlink(&call->session->calls, &call->link);
	request_release(call->request);
	g_free(call);
}

static int
on_stream_close(nghttp2_session *http2, int32_t stream_id, uint32_t error, void *session)
{
	Call *call = nghttp2_session_get_stream_user_data(http2, stream_id);

	(void) error, (void) session;
	if (call != NULL)
		free_call(call);
	return 0;
}

static void *
open_session(Peer *peer)
{
	static const nghttp2_settings_entry settings[] = {
		{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_STREAMS},
		{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW_BYTES}};
	Session *session = g_new0(Session, 1);
	nghttp2_session_callbacks *callbacks;

	session->peer = peer;
	if (nghttp2_session_callbacks_new(&callbacks) != 0)
		g_error("out of memory");
	nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
	if (nghttp2_session_server_new(&session->http2, callbacks, session) != 0 ||
		nghttp2_submit_settings(session->http2, NGHTTP2_FLAG_NONE, settings, G_N_ELEMENTS(settings)) != 0 ||
		nghttp2_session_set_local_window_size(session->http2, NGHTTP2_FLAG_NONE, 0,
											  CONNECTION_WINDOW_BYTES) != 0)
		g_error("out of memory");
	nghttp2_session_callbacks_del(callbacks);
	return session;
}

static size_t
read_bytes(void *context, Text bytes)
{
	Session *session = context;
	ssize_t count = nghttp2_session_mem_recv(session->http2, (const uint8_t *) bytes.data, bytes.length);

	if (count < 0)
	{
		log_warning(TOPIC_CONNECTION, "closed a connection: invalid HTTP/2: %s",
					nghttp2_strerror((int) count));
		session->is_broken = true;
	}
	return bytes.length;
}

static Progress
advance(void *context)
{
	Session *session = context;
	const uint8_t *bytes;
	ssize_t count = 0;

	while (!session->is_broken && (count = nghttp2_session_mem_send(session->http2, &bytes)) > 0)
		evbuffer_add(session->peer->output, bytes, (size_t) count);
	if (session->is_broken || count < 0 ||
		(!nghttp2_session_want_read(session->http2) && !nghttp2_session_want_write(session->http2)))
		return PROGRESS_FINISHED;
	return session->working_count > 0 ? PROGRESS_WORKING : PROGRESS_IDLE;
}

/* The client learns which streams will still be answered, and sends the others again on a new connection. */
static void
stop(void *context)
{
	nghttp2_session *http2 = ((Session *) context)->http2;

	nghttp2_submit_goaway(http2, NGHTTP2_FLAG_NONE, nghttp2_session_get_last_proc_stream_id(http2),
						  NGHTTP2_NO_ERROR, NULL, 0);
}

static void
close_session(void *context)
{
	Session *session = context;

	nghttp2_session_del(session->http2);
	for (GList *link = session->calls.head, *next; link != NULL; link = next)
	{
		next = link->next;
		free_call(link->data);
	}
	g_free(session);
}

const Protocol http2_protocol = {open_session, read_bytes, advance, stop, close_session};
