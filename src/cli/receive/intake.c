#include "cli/receive/intake.h"

#include <inttypes.h>

#include "ingest/base/bounds.h"
#include "cli/receive/decode.h"
#include "cli/receive/log.h"

/* Decoding takes a multiple of a body's size for a moment, so larger bodies are decoded one at a time. */
#define SMALL_BODY_BYTES (4 * MIB)

/* An upload that has taken longer is slow, and gives way when memory is short. */
#define SLOW_UPLOAD_MICROS G_TIME_SPAN_SECOND

/* How long a batch that could not be stored makes the receiver unhealthy, unless another is stored. */
#define UNHEALTHY_MICROS (5 * G_TIME_SPAN_SECOND)

#define DATABASE_AWAY "the database is not available"
#define DATABASE_BEHIND "the database is behind"

struct Intake
{
	struct event_base *loop;
	Database *database;
	const IntakeOptions *options;
	const DestinationOptions *destination;
	Metrics *metrics;

	GThreadPool *small_decoders;
	GThreadPool *large_decoder;
	GQueue uploads; /* the oldest first */
	size_t upload_bytes;
	size_t working_count;
	int64_t unhealthy_until;
	bool is_stopping;
};

struct Request
{
	Delivery delivery; /* first, so that a pointer to it is one to the request */
	Intake *intake;
	Reply reply; /* NULL once the protocol has released the request */
	void *context;

	Head head;
	Buffer body;
	Answer answer;
	size_t counted_bytes;
	int64_t since; /* the start of the upload, and then its end */
	GList upload_link;
	struct event *deadline;

	Result decoding_result;
	char *decoding_problem;

	bool is_uploading;
	bool is_with_threads;
	bool is_answered;
};

static size_t
memory_limit(const Intake *intake)
{
	return (size_t) intake->options->buffer_mib * MIB;
}

static void
count_memory(Request *request, size_t bytes)
{
	Intake *intake = request->intake;

	intake->metrics->buffered_bytes += bytes - request->counted_bytes;
	if (request->is_uploading)
		intake->upload_bytes += bytes - request->counted_bytes;
	request->counted_bytes = bytes;
}

static void
end_upload(Request *request)
{
	if (!request->is_uploading)
		return;
	request->is_uploading = false;
	request->intake->upload_bytes -= request->counted_bytes;
	g_queue_unlink(&request->intake->uploads, &request->upload_link);
}

static void
drop_content(Request *request)
{
	end_upload(request);
	count_memory(request, 0);
	buffer_free(&request->body);
	batch_free(&request->delivery.batch);
}

static void
free_if_unused(Request *request)
{
	if (request->reply != NULL || request->is_with_threads)
		return;
	drop_content(request);
	answer_free(&request->answer);
	g_free(request->decoding_problem);
	g_free(request);
}

static void
send_answer(Request *request)
{
	request->is_answered = true;
	if (!request->is_with_threads)
		drop_content(request);
	if (request->head.route != ROUTE_HEALTH && request->head.route != ROUTE_METRICS)
		request->intake->metrics->requests[request->answer.result]++;
	if (request->reply != NULL)
		request->reply(request->context, &request->head, &request->answer);
}

static void
refuse(Request *request, Result result, const char *message)
{
	if (result == RESULT_OVERLOADED)
		log_warning(TOPIC_OVERLOAD, "told a client to try again: %s", message);
	else if (result != RESULT_UNAVAILABLE && request->head.route == ROUTE_TRACES)
		log_warning(TOPIC_REFUSED_REQUEST, "refused a request: %s", message);
	answer_refuse(&request->answer, &request->head, result, message);
	send_answer(request);
}

/* Storing */

/* The spans that could not be read, and those that the table refused. */
static Rejections
all_rejections(const Batch *batch)
{
	Rejections all = batch->unreadable.count > 0 ? batch->unreadable : batch->refused;

	all.count = batch->unreadable.count + batch->refused.count;
	return all;
}

static void
count_spans(Request *request)
{
	Metrics *metrics = request->intake->metrics;
	const Batch *batch = &request->delivery.batch;
	Rejections rejections = all_rejections(batch);

	*(batch->fate == FATE_REPEATED ? &metrics->repeated_spans : &metrics->stored_spans) +=
		batch_span_count(batch) - batch->refused.count;
	metrics->rejected_spans += rejections.count;
	if (rejections.count > 0)
		log_warning(TOPIC_REJECTED_SPAN, "rejected %" PRIu64 " of a batch's spans: %s", rejections.count,
					rejections.first_cause);
}

static void
acknowledge(Request *request)
{
	Rejections rejections = all_rejections(&request->delivery.batch);

	answer_accept(&request->answer, &request->head, &rejections);
	send_answer(request);
}

static void
stop_waiting(Request *request)
{
	event_free(request->deadline);
	request->intake->working_count--;
}

static void
after_storing(evutil_socket_t none, short events, void *context)
{
	Request *request = context;
	Intake *intake = request->intake;
	bool is_stored = request->delivery.batch.fate != FATE_NOT_STORED;
	int64_t now = g_get_monotonic_time();

	(void) none, (void) events;
	request->is_with_threads = false;
	intake->unhealthy_until = is_stored ? 0 : now + UNHEALTHY_MICROS;
	if (is_stored)
	{
		count_spans(request);
		metrics_add_duration(intake->metrics, (double) (now - request->since) / G_TIME_SPAN_SECOND);
	}
	if (request->is_answered)
		drop_content(request);
	else
	{
		stop_waiting(request);
		if (is_stored)
			acknowledge(request);
		else
			refuse(request, RESULT_UNAVAILABLE,
				   "the database did not take the spans; see the receiver's log");
	}
	free_if_unused(request);
}

/* A writer that has the batch may still commit it. The client's next attempt is then a repeat. */
static void
on_deadline(evutil_socket_t none, short events, void *context)
{
	Request *request = context;
	Intake *intake = request->intake;

	(void) none, (void) events;
	stop_waiting(request);
	request->is_with_threads = !database_withdraw(intake->database, &request->delivery);
	if (request->is_with_threads)
		intake->unhealthy_until = g_get_monotonic_time() + UNHEALTHY_MICROS;
	refuse(request, RESULT_OVERLOADED, DATABASE_BEHIND);
	free_if_unused(request);
}

/* The one thing that other threads do with the loop. */
static void
hand_back(Request *request, event_callback_fn next_step)
{
	if (event_base_once(request->intake->loop, -1, EV_TIMEOUT, next_step, request, NULL) != 0)
		g_error("out of memory");
}

static void
on_delivery_done(Delivery *delivery)
{
	hand_back((Request *) delivery, after_storing);
}

static void
start_storing(Request *request)
{
	Intake *intake = request->intake;
	struct timeval wait = {.tv_sec = intake->options->timeout_seconds +
									 (time_t) (request->delivery.batch.row_bytes / MIB)};

	request->deadline = evtimer_new(intake->loop, on_deadline, request);
	evtimer_add(request->deadline, &wait);
	request->is_with_threads = true;
	intake->working_count++;
	request->delivery.done = on_delivery_done;
	database_add(intake->database, &request->delivery);
}

/* Decoding */

static void
after_decoding(evutil_socket_t none, short events, void *context)
{
	Request *request = context;
	Intake *intake = request->intake;
	const Batch *batch = &request->delivery.batch;

	(void) none, (void) events;
	request->is_with_threads = false;
	intake->working_count--;
	count_memory(request, 0);
	if (request->decoding_result != RESULT_OK)
		refuse(request, request->decoding_result, request->decoding_problem);
	else if (batch_span_count(batch) == 0)
	{
		count_spans(request);
		acknowledge(request);
	}
	/* Bodies grow as they are decoded. The margin lets those that were admitted through, as a rule. */
	else if (intake->metrics->buffered_bytes > memory_limit(intake) / 2 * 3)
		refuse(request, RESULT_OVERLOADED, DATABASE_BEHIND);
	else
	{
		count_memory(request, sizeof(Request) + batch_memory(batch));
		start_storing(request);
	}
	free_if_unused(request);
}

static void
decode(Request *request, size_t limit)
{
	const Intake *intake = request->intake;
	Batch *batch = &request->delivery.batch;
	Failure failure = {0};

	request->decoding_result = decode_body(&request->head, buffer_text(&request->body), limit,
										   &intake->destination->read, batch, &failure);
	if (request->decoding_result == RESULT_TOO_LARGE && limit == SMALL_BODY_BYTES && batch->row_bytes == 0)
	{
		g_thread_pool_push(intake->large_decoder, request, NULL);
		return;
	}
	buffer_free(&request->body);
	if (request->decoding_result == RESULT_OK)
		batch_finish(batch, intake->destination->label);
	else
		request->decoding_problem =
			g_strconcat(failure.place, failure.place[0] != '\0' ? ": " : "", failure.cause, NULL);
	hand_back(request, after_decoding);
}

static void
run_decoder(void *request, void *limit)
{
	decode(request, GPOINTER_TO_SIZE(limit));
}

/* Admitting */

static bool
has_room(const Request *request, size_t more)
{
	uint64_t buffered = request->intake->metrics->buffered_bytes;

	return buffered + more <= memory_limit(request->intake) || buffered == request->counted_bytes;
}

/* Clients that send much of a body and then stall must not keep the memory from those that are quick. */
static bool
make_room(Request *request, size_t more)
{
	Intake *intake = request->intake;

	while (!has_room(request, more) && intake->upload_bytes > memory_limit(intake) / 4)
	{
		Request *oldest = g_queue_peek_head(&intake->uploads);

		if (oldest == request || g_get_monotonic_time() - oldest->since < SLOW_UPLOAD_MICROS)
			break;
		refuse(oldest, RESULT_OVERLOADED, "the request came too slowly while memory was short");
	}
	return has_room(request, more);
}

static const char *
health_trouble(const Intake *intake)
{
	if (intake->is_stopping)
		return "the receiver is stopping";
	if (!database_answers(intake->database))
		return DATABASE_AWAY;
	return g_get_monotonic_time() < intake->unhealthy_until ? "the last batch could not be stored" : NULL;
}

static void
answer_query(Request *request)
{
	const Intake *intake = request->intake;

	if (request->head.route == ROUTE_HEALTH)
		answer_health(&request->answer, &request->head, health_trouble(intake));
	else
	{
		g_autofree char *text = metrics_text(intake->metrics, database_answers(intake->database));

		answer_metrics(&request->answer, text_of(text));
	}
	send_answer(request);
}

static void
admit_export(Request *request)
{
	Intake *intake = request->intake;
	const Head *head = &request->head;

	if (head->method != METHOD_POST)
		refuse(request, RESULT_WRONG_METHOD, "spans are sent with POST");
	else if (head->format == FORMAT_OTHER)
		refuse(request, RESULT_UNSUPPORTED,
			   "the Content-Type must be application/x-protobuf or application/json");
	else if (head->compression == COMPRESSION_OTHER)
		refuse(request, RESULT_UNSUPPORTED, "the compression must be gzip, zstd, deflate or none");
	else if (head->declared_length >
			 MAX_BODY_MIB * MIB + (head->format == FORMAT_GRPC ? GRPC_PREFIX_BYTES : 0))
		refuse(request, RESULT_TOO_LARGE, BODY_TOO_LARGE);
	else if (intake->is_stopping || !database_is_up(intake->database))
		refuse(request, RESULT_UNAVAILABLE, intake->is_stopping ? "the receiver is stopping" : DATABASE_AWAY);
	else if (!make_room(request, sizeof(Request) + head->declared_length))
		refuse(request, RESULT_OVERLOADED, DATABASE_BEHIND);
	else
	{
		request->is_uploading = true;
		request->since = g_get_monotonic_time();
		g_queue_push_tail_link(&intake->uploads, &request->upload_link);
		count_memory(request, sizeof(Request));
	}
}

Request *
request_begin(Intake *intake, bool is_http2, Reply reply, void *context)
{
	Request *request = g_new(Request, 1);

	*request = (Request){.intake = intake,
						 .reply = reply,
						 .context = context,
						 .head.is_http2 = is_http2,
						 .upload_link.data = request};
	return request;
}

void
request_add_header(Request *request, Text name, Text value)
{
	head_add(&request->head, name, value, request->intake->options->token);
}

const Head *
request_end_head(Request *request)
{
	const Head *head = &request->head;

	if (request->intake->options->token != NULL && !head->has_token && head->route != ROUTE_HEALTH)
		refuse(request, RESULT_UNAUTHORIZED, "the bearer token is missing or wrong");
	else if (head->route == ROUTE_UNKNOWN)
		refuse(request, RESULT_NOT_FOUND, "there is no such path; spans go to /v1/traces");
	else if (head->route == ROUTE_OTHER_SIGNAL)
		refuse(request, RESULT_NOT_FOUND,
			   "gputrace takes only traces; set OTEL_LOGS_EXPORTER=none and OTEL_METRICS_EXPORTER=none");
	else if (head->route == ROUTE_TRACES)
		admit_export(request);
	else if (head->method == METHOD_GET || head->method == METHOD_HEAD ||
			 (head->format == FORMAT_GRPC && head->route == ROUTE_HEALTH))
		answer_query(request);
	else
		refuse(request, RESULT_WRONG_METHOD, "this is read with GET");
	return head;
}

static bool
is_too_large(const Request *request)
{
	Text body = buffer_text(&request->body);

	if (request->head.format != FORMAT_GRPC)
		return body.length > MAX_BODY_MIB * MIB;
	return grpc_message_length(body) > MAX_BODY_MIB * MIB ||
		   body.length > MAX_BODY_MIB * MIB + GRPC_PREFIX_BYTES;
}

void
request_add_body(Request *request, Text bytes)
{
	request->intake->metrics->received_bytes += bytes.length;
	if (!request->is_uploading)
		return;
	buffer_add_text(&request->body, bytes);
	if (is_too_large(request))
		refuse(request, RESULT_TOO_LARGE, BODY_TOO_LARGE);
	else if (!make_room(request, bytes.length))
		refuse(request, RESULT_OVERLOADED, DATABASE_BEHIND);
	else
		count_memory(request, request->counted_bytes + bytes.length);
}

void
request_end_body(Request *request)
{
	if (!request->is_uploading)
		return;
	end_upload(request);
	request->since = g_get_monotonic_time();
	request->is_with_threads = true;
	request->intake->working_count++;
	g_thread_pool_push(request->intake->small_decoders, request, NULL);
}

void
request_release(Request *request)
{
	request->reply = NULL;
	free_if_unused(request);
}

Intake *
intake_create(struct event_base *loop, Database *database, const IntakeOptions *options,
			  const DestinationOptions *destination, Metrics *metrics)
{
	Intake *intake = g_new(Intake, 1);
	int decoders = MIN((int) g_get_num_processors(), 2 * options->connections);

	*intake = (Intake){
		.loop = loop,
		.database = database,
		.options = options,
		.destination = destination,
		.metrics = metrics,
		.small_decoders =
			g_thread_pool_new(run_decoder, GSIZE_TO_POINTER(SMALL_BODY_BYTES), decoders, true, NULL),
		.large_decoder = g_thread_pool_new(run_decoder, GSIZE_TO_POINTER(MAX_BODY_MIB * MIB), 1, true, NULL),
	};
	return intake;
}

void
intake_free(Intake *intake)
{
	g_thread_pool_free(intake->small_decoders, false, true);
	g_thread_pool_free(intake->large_decoder, false, true);
	g_free(intake);
}

void
intake_stop(Intake *intake)
{
	intake->is_stopping = true;
}

bool
intake_is_idle(const Intake *intake)
{
	return intake->working_count == 0;
}
