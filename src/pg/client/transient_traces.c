#include "pg/client/transient_traces.h"

#include "pg/client/trace_sender.h"
#include "pg/support/host.h"

/* The engine has a cost for each group of each chunk, and with more spans than this it is no longer felt. */
#define TRANSIENT_CHUNK_SPANS 131072

/* The memory that a chunk builder takes for each span, beside copies of its ids. */
#define BUILDING_BYTES_PER_SPAN 128

/* Tasks this small keep all processes busy to the end, and their records stay in a core's cache. */
#define SPANS_PER_TASK 16384

typedef struct SendingPlan
{
	JobAddress job;
	uint32 chunk_spans;
	SentKeys keys;
} SendingPlan;

typedef struct Transients
{
	SpanSink sink;
	Connection *connection;
	ChunkBuilder *builder;
	SpanConverter converter; /* for lone spans */
	RecordReader *reader;    /* for dealt ones */
	SentKeys keys;
	uint32 chunk_spans;
	size_t dealt_bytes; /* that the batches in the builder count for */
} Transients;

static uint32
chunk_spans(const Job *job)
{
	return Min(job->request.max_upload_spans, TRANSIENT_CHUNK_SPANS);
}

static void
send_chunk(SpanSink *sink)
{
	const Transients *transients = (Transients *) sink;
	size_t size;
	uint8 *chunk = chunk_builder_finish(transients->builder, &size);

	if (!chunk)
		return;
	send_traces(transients->connection, chunk, size, transients->keys != SENT_TRAITS);
	pfree(chunk);
}

static void
add_lone_span(SpanSink *sink, const Span *read)
{
	Transients *transients = (Transients *) sink;
	ChunkSpan span = span_convert(&transients->converter, read);

	span.ids[ID_SPAN] = span.ids[ID_PARENT] = (Text){0};
	chunk_builder_add(transients->builder, &span);
	if (chunk_builder_is_nearly_full(transients->builder))
		send_chunk(sink);
}

static Transients *
create(Connection *connection, uint32 chunk_spans, SentKeys keys)
{
	Transients *transients = palloc(sizeof(*transients));
	ChunkOptions options = {.attributes.kept = keys == SENT_AUTOMATIC ? KEEP_AUTOMATIC : KEEP_ALL,
							.is_transient = true,
							.target_spans = chunk_spans};

	*transients = (Transients){{add_lone_span, send_chunk},
							   connection,
							   chunk_builder_create(backend_host(), options),
							   span_converter(sent_keys_purpose(keys)),
							   NULL,
							   keys,
							   chunk_spans,
							   0};
	return transients;
}

void
send_lone_spans(const Job *job, SpanFeed feed, SentKeys keys)
{
	SinkSpec spec = {.kind = SINK_LONE_SPANS,
					 .parameters = {connection_generation(job->connection), chunk_spans(job), keys}};

	feed_spans(feed, &create(job->connection, chunk_spans(job), keys)->sink, spec, NULL);
}

SpanSink *
lone_span_sink_for_worker(const SinkSpec *spec, RecordSink *output)
{
	AttachRequest request = {.generation = spec->parameters[0], .leader = spec->leader};

	return &create(attach_for_traces(request), (uint32) spec->parameters[1], (SentKeys) spec->parameters[2])
				->sink;
}

/* Small batches share a chunk, as long as they would have made one batch. */
static void
add_batch(void *context, Record *record, uint32 count)
{
	Transients *transients = context;
	const Record *end = record;

	for (uint32 i = 0; i < count; i++)
		end = record_next(end);

	size_t bytes = (size_t) ((const char *) end - (char *) record) + (size_t) count * BUILDING_BYTES_PER_SPAN;

	if (chunk_builder_span_count(transients->builder) + count > transients->chunk_spans ||
		transients->dealt_bytes + bytes > partitions_memory())
	{
		send_chunk(&transients->sink);
		transients->dealt_bytes = 0;
	}
	transients->dealt_bytes += bytes;
	for (uint32 i = 0; i < count; i++, record = record_next(record))
	{
		if (chunk_builder_room(transients->builder) == 0)
			refuse_trace(count);
		chunk_builder_add(transients->builder, record_reader_load(transients->reader, record));
	}
}

static PartitionVisitor
batch_sender(Transients *transients, uint32 max_spans)
{
	return (PartitionVisitor){add_batch,  transients, max_spans, partitions_memory(), BUILDING_BYTES_PER_SPAN,
							  admit_trace};
}

void
send_traces_loop(void *plan, Tasks *tasks, RecordSink *output)
{
	DealView view = deal_view(plan);
	const SendingPlan *sending = view.parameters;
	Transients *transients = create(NULL, sending->chunk_spans, sending->keys);
	PartitionVisitor visitor = batch_sender(transients, sending->chunk_spans);

	transients->reader = view.reader;
	for (uint32 task; tasks_take(tasks, &task);)
	{
		if (!transients->connection)
			transients->connection = job_address_connect(&sending->job);
		partitions_visit(view.partitions, view.ranges[task], &visitor);
	}
	send_chunk(&transients->sink);
}

void
send_dealt_traces(const Job *job, Deal *deal, SentKeys keys)
{
	SendingPlan plan = {job_address(job), chunk_spans(job), keys};

	/* A process's last chunk may be one task's, and a small chunk takes more keys for nearly unique. */
	uint32 task_spans = keys == SENT_AUTOMATIC ? chunk_spans(job) : Min(chunk_spans(job), SPANS_PER_TASK);

	deal_run(deal, (DealTasks){TASKS_SEND_TRACES, &plan, sizeof(plan), batch_sender(NULL, task_spans)}, NULL);
}
