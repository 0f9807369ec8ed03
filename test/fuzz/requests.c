/*
 * The libFuzzer target for gputrace receive. The input is what one client sends, in HTTP/1 or HTTP/2. It goes
 * through the protocols, the intake and the decoders, to a stand-in for the database.
 *
 * Besides the sanitizers' checks, it aborts if a span is one that the server would refuse, if the counts of
 * spans disagree, if a span arrives without the token, or if memory is still counted when the client has
 * gone.
 */
#include <event2/thread.h>

#include "cli/receive/log.h"
#include "cli/receive/protocol.h"

#include "span_checks.h"

#define TOKEN "s3cret"

struct Database
{
	uint64_t stored_spans;
	Fate fate;
	bool is_up;
};

static Database stand_in;
static Metrics metrics;
static IntakeOptions options = {.buffer_mib = 1, .timeout_seconds = 60, .connections = 1};
static DestinationOptions destination;
static struct event_base *loop;
static Intake *intake;

void
database_add(Database *database, Delivery *delivery)
{
	Batch *batch = &delivery->batch;

	require(strlen(batch->digest) == DIGEST_DIGITS && text_is_hex(text_of(batch->digest)));
	for (size_t i = 0; i < batch_span_count(batch); i++)
	{
		Span span = batch_span(batch, i);

		check_span(NULL, &span);
	}
	batch->fate = database->fate;
	database->stored_spans += batch->fate == FATE_STORED ? batch_span_count(batch) : 0;
	delivery->done(delivery);
}

bool
database_withdraw(Database *database, Delivery *delivery)
{
	(void) database, (void) delivery;
	return false;
}

bool
database_is_up(const Database *database)
{
	return database->is_up;
}

bool
database_answers(const Database *database)
{
	return database->is_up;
}

void
log_warning(Topic topic, const char *format, ...)
{
	va_list arguments;

	require(topic < TOPIC_COUNT);
	va_start(arguments, format);
	g_free(g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

static void
ignore_answer(Peer *peer)
{
	(void) peer;
}

static void
finish_work(void)
{
	while (!intake_is_idle(intake))
		event_base_loop(loop, EVLOOP_ONCE | EVLOOP_NO_EXIT_ON_EMPTY);
}

/* An impatient client goes as soon as it has sent all, with its requests under way. */
static void
converse(Text bytes, size_t piece, bool is_patient)
{
	const Protocol *protocol = protocol_of(bytes.data);
	Peer peer = {intake, evbuffer_new(), ignore_answer};
	void *session = protocol->open(&peer);

	for (Progress progress = protocol->advance(session); bytes.length > 0 && progress != PROGRESS_FINISHED;
		 progress = protocol->advance(session))
	{
		if (progress == PROGRESS_BLOCKED)
			finish_work();
		else
			bytes = text_after(bytes, protocol->read(session, (Text){bytes.data, MIN(bytes.length, piece)}));
	}
	if (is_patient)
	{
		finish_work();
		protocol->stop(session);

		Progress last = protocol->advance(session);

		require(last == PROGRESS_IDLE || last == PROGRESS_FINISHED);
	}
	protocol->close(session);
	evbuffer_free(peer.output);
	finish_work();
}

/* A body that changes its length would seldom fit its head, so "J" or "P" stands for a head that does. */
static char *
head_for(Text input)
{
	if (input.data[0] != 'J' && (input.data[0] != 'P' || input.data[1] != '\n'))
		return NULL;
	return g_strdup_printf("POST /v1/traces HTTP/1.1\r\ncontent-type: application/%s\r\n"
						   "content-length: %zu\r\n\r\n",
						   input.data[0] == 'J' ? "json" : "x-protobuf", input.length - 1);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const Fate fates[] = {FATE_STORED, FATE_STORED, FATE_STORED, FATE_REPEATED, FATE_NOT_STORED};
	static const size_t pieces[] = {SIZE_MAX, 1, 23};
	Text input = {(const char *) data, size};
	Buffer sent = {0};

	if (size < PROTOCOL_SIGN_BYTES)
		return 0;
	if (intake == NULL)
	{
		evthread_use_pthreads();
		loop = event_base_new();
		intake = intake_create(loop, &stand_in, &options, &destination, &metrics);
	}

	/* The size picks the circumstances, so that seeds stay ordinary requests. */
	stand_in = (Database){.fate = fates[size % 5], .is_up = size % 17 != 0};
	metrics = (Metrics){0};
	options.token = size % 7 == 0 ? TOKEN : NULL;
	destination.read.no_attributes = size % 11 == 0;

	g_autofree char *head = head_for(input);

	if (head != NULL)
		buffer_add_text(&sent, text_of(head));
	buffer_add_text(&sent, text_after(input, head != NULL));
	converse(buffer_text(&sent), pieces[size % 3], size % 4 != 0);
	buffer_free(&sent);

	require(metrics.buffered_bytes == 0 && metrics.stored_spans == stand_in.stored_spans);

	/* HTTP/2 may compress the token. */
	if (options.token != NULL && stand_in.stored_spans > 0 && protocol_of(data) == &http1_protocol)
		require(memmem(data, size, TOKEN, strlen(TOKEN)) != NULL);
	return 0;
}
