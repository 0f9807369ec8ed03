#include "pg/chunks/dealing.h"

#include "common/pg_prng.h"

typedef struct DealingSink
{
	SpanSink sink;
	SpanConverter converter;
	Dealer *dealer;
	RecordWriter *writer;
	uint8 id_flags;
	StringInfoData samples;
	RecordSink *output; /* in a worker */
} DealingSink;

/* What a writer tells the leader. Its samples follow, and then its vocabulary. */
typedef struct WriterReport
{
	Share share;
	uint64 samples_size;
	uint64 id_flags;
} WriterReport;

/* The leader finishes its own sink before it reads what workers left, so its report comes first. */
typedef struct ReportSink
{
	RecordSink sink;
	Deal *deal;
} ReportSink;

/* The shares are followed by the vocabularies, and those by the tasks' parameters. */
typedef struct DealPlan
{
	FileSet files;
	uint32 share_count;
	uint32 vocabulary_count;
	size_t vocabularies_size;
	PartitionRange ranges[PARTITION_COUNT];
	Share shares[];
} DealPlan;

static void
deal_span(SpanSink *sink, const Span *read)
{
	DealingSink *dealing = (DealingSink *) sink;
	ChunkSpan span = span_convert(&dealing->converter, read);

	record_writer_add(dealing->writer, &span);
	dealing->id_flags |= chunk_id_flags(span.ids, span.start_time);
	if (dealer_share(dealing->dealer)->count % SPANS_PER_SAMPLE == 0)
		appendBinaryStringInfo(&dealing->samples, (const char *) &span.start_time, sizeof(int64));
}

static void
send_report(const DealingSink *dealing, Share share)
{
	WriterReport report = {share, (uint64) dealing->samples.len, dealing->id_flags};
	StringInfoData message;

	initStringInfo(&message);
	appendBinaryStringInfo(&message, (const char *) &report, sizeof(report));
	appendBinaryStringInfo(&message, dealing->samples.data, dealing->samples.len);
	record_writer_export(dealing->writer, &message);
	dealing->output->put(dealing->output, message.data, message.len);
	pfree(message.data);
}

/* The leader's records stay in its memory until it knows whether workers will need them. */
static void
finish_leader(SpanSink *sink)
{
	send_report((DealingSink *) sink, *dealer_share(((DealingSink *) sink)->dealer));
}

static void
finish_worker(SpanSink *sink)
{
	send_report((DealingSink *) sink, dealer_publish(((DealingSink *) sink)->dealer));
}

static DealingSink *
create_sink(const SinkSpec *spec, RecordSink *output, void (*finish)(SpanSink *))
{
	DealingSink *dealing = palloc(sizeof(*dealing));
	SpanPurpose purpose = (SpanPurpose) spec->parameters[1];

	*dealing = (DealingSink){.sink = {deal_span, finish},
							 .converter = span_converter(purpose),
							 .dealer = dealer_create(&spec->files),
							 .output = output};
	dealing->writer = record_writer_create(dealing->dealer, spec->parameters[0], purpose == FOR_PACKING);
	initStringInfo(&dealing->samples);
	return dealing;
}

SpanSink *
dealing_sink_for_worker(const SinkSpec *spec, RecordSink *output)
{
	return &create_sink(spec, output, finish_worker)->sink;
}

static void
take_report(RecordSink *sink, const void *message, size_t size)
{
	Deal *deal = ((ReportSink *) sink)->deal;
	const WriterReport *report = message;
	const char *samples = (const char *) (report + 1);

	deal->span_count += report->share.count;
	deal->size += report->share.size;
	deal->writer_count += report->share.count > 0;
	deal->id_flags |= (uint8) report->id_flags;
	deal->vocabulary_count++;
	appendBinaryStringInfo(&deal->shares, (const char *) &report->share, sizeof(Share));
	appendBinaryStringInfo(&deal->samples, samples, (int) report->samples_size);
	appendBinaryStringInfo(&deal->vocabularies, samples + report->samples_size,
						   (int) (size - sizeof(*report) - report->samples_size));
}

Deal *
deal_spans(SpanFeed feed, SpanPurpose purpose)
{
	Deal *deal = palloc0(sizeof(*deal));
	ReportSink reports = {{take_report}, deal};

	deal->files = temporary_files_create();
	initStringInfo(&deal->samples);
	initStringInfo(&deal->shares);
	initStringInfo(&deal->vocabularies);

	SinkSpec spec = {.kind = SINK_DEALING,
					 .parameters = {pg_prng_uint64(&pg_global_prng_state), purpose},
					 .files = *deal->files};
	DealingSink *own = create_sink(&spec, &reports.sink, finish_leader);

	deal->own = own->dealer;
	feed_spans(feed, &own->sink, spec, &reports.sink);
	return deal;
}

static Partitions
partitions_of(const Deal *deal)
{
	return (Partitions){deal->files, (Share *) deal->shares.data, deal->shares.len / sizeof(Share)};
}

static void
close_own_share(Deal *deal, bool is_for_workers)
{
	if (deal->own)
		partitions_of(deal).shares[0] = is_for_workers ? dealer_publish(deal->own) : dealer_keep(deal->own);
	deal->own = NULL;
}

void
deal_run(Deal *deal, DealTasks tasks, RecordSink *output)
{
	Partitions partitions = partitions_of(deal);
	DealPlan head = {
		*deal->files, partitions.share_count, deal->vocabulary_count, deal->vocabularies.len, {{0}}};
	uint32 task_count = partitions_cut(partitions, &tasks.limits, head.ranges);
	int workers = tasks_workers(task_count, deal->size);
	StringInfoData plan;

	close_own_share(deal, workers > 0);
	initStringInfo(&plan);
	appendBinaryStringInfo(&plan, (const char *) &head, offsetof(DealPlan, shares));
	appendBinaryStringInfo(&plan, deal->shares.data, deal->shares.len);
	appendBinaryStringInfo(&plan, deal->vocabularies.data, deal->vocabularies.len);
	appendBinaryStringInfo(&plan, tasks.parameters, (int) tasks.parameters_size);
	tasks_run(tasks.kind, plan.data, plan.len, task_count, workers, output);
	pfree(plan.data);
	deal_discard(deal);
}

void
deal_replace(Deal *deal, FileSet *files, StringInfoData shares)
{
	deal->files = files;
	deal->shares = shares;
}

DealView
deal_view(void *plan)
{
	DealPlan *head = plan;
	const char *vocabularies = (const char *) (head->shares + head->share_count);

	return (DealView){{&head->files, head->shares, head->share_count},
					  head->ranges,
					  record_reader_create(vocabularies, head->vocabulary_count),
					  vocabularies + head->vocabularies_size};
}

DealView
deal_view_alone(Deal *deal)
{
	close_own_share(deal, false);
	return (DealView){.partitions = partitions_of(deal),
					  .reader = record_reader_create(deal->vocabularies.data, deal->vocabulary_count)};
}

void
deal_discard(Deal *deal)
{
	close_own_share(deal, false);
	temporary_files_remove(deal->files);
	deal->files = NULL;
}

void
refuse_trace(uint64 count)
{
	ereport(
		ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		errmsg("a trace can have at most %d spans, in 1 GB, for its own time to be found", MAX_TRACE_SPANS),
		errdetail("One trace id has " UINT64_FORMAT " spans.", count),
		errhint("Leave that trace out, or give its spans a NULL trace_id if they are unrelated."));
}

void
admit_trace(uint64 count, uint64 size)
{
	if (count > MAX_TRACE_SPANS || size > MaxAllocSize)
		refuse_trace(count);
}
