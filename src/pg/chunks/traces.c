#include "pg/chunks/traces.h"

#include "common/pg_prng.h"

#include "pg/chunks/read_spans.h"

struct TraceStore
{
	KeyTable *keys;
	Host host;
	SpanRecords records;
	Measure measure;
	TimeVisitor visitor;
};

typedef struct Stream
{
	SpanSink sink;
	KeyTable *keys;
	TimeVisitor visitor;
} Stream;

static void *
allocate(size_t size)
{
	return MemoryContextAllocHuge(CurrentMemoryContext, size);
}

static void
check_for_cancel(void)
{
	CHECK_FOR_INTERRUPTS();
}

Host
backend_host(void)
{
	return (Host){allocate, qsort_interruptible, check_for_cancel, pg_prng_uint64(&pg_global_prng_state)};
}

bool
traces_have_columns(const Source *source)
{
	for (int column = 0; source->kind != SOURCE_PACKED && column < COLUMN_COUNT; column++)
		if ((TRACE_COLUMNS & COLUMN_BIT(column)) && !source_has(source, column))
			return false;
	return true;
}

TraceStore *
traces_read(const Source *source, KeyTable *keys)
{
	ColumnSet columns = source_choose_spans(source, TRACE_COLUMNS, 0);
	TraceStore *store = palloc(sizeof(*store));

	*store = (TraceStore){.keys = keys, .host = backend_host()};
	store->records = span_records_read(source, columns, keys, store->host.seed);
	return store;
}

bool
traces_have_ids(const TraceStore *store, IdCoverage id_coverage)
{
	return store->records.count == 0 || store->records.id_coverage >= id_coverage;
}

static void
admit_batch(uint64 count, uint64 size)
{
	if (count > MAX_TRACE_SPANS || size > MaxAllocSize)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a trace can have at most %d spans, in 1 GB, for its own time to be found",
					   MAX_TRACE_SPANS),
				errdetail("One trace id has " UINT64_FORMAT " spans.", count),
				errhint("Leave that trace out, or give its spans a NULL trace_id if they are unrelated."));
}

static void
measure_batch(void *context, const Record *record, uint32 count)
{
	TraceStore *store = context;
	TraceSpan *spans = allocate(count * sizeof(*spans));
	Traces traces = {spans, count, store->keys->keys, &store->host};

	for (uint32 i = 0; i < count; i++, record = record_next(record))
	{
		CHECK_FOR_INTERRUPTS();
		span_record_load(record, &spans[i]);
	}

	const OwnTime *times = store->measure == MEASURE_OWN_TIME ? own_time_compute(&traces) : NULL;

	for (uint32 i = 0; i < count; i++)
	{
		OwnTime time = times ? times[i] : own_time_alone(&spans[i]);

		CHECK_FOR_INTERRUPTS();
		store->visitor.visit(store->visitor.context, &spans[i], &time);
	}
}

void
traces_measure(TraceStore *store, Measure measure, TimeVisitor visitor)
{
	store->measure = measure;
	store->visitor = visitor;
	partitions_drain(
		store->records.partitions,
		(PartitionVisitor){admit_batch, measure_batch, store, sizeof(TraceSpan) + OWN_TIME_BYTES_PER_SPAN});
	pfree(store);
}

static void
pass_span_on(SpanSink *sink, const Span *read)
{
	const Stream *stream = (const Stream *) sink;
	uint32 group = keys_intern(stream->keys, read->service, read->operation);
	TraceSpan span = {
		{read->ids[ID_TRACE]}, read->start_time, read->duration, group | (read->is_error ? GROUP_ERROR : 0)};
	OwnTime time = own_time_alone(&span);

	stream->visitor.visit(stream->visitor.context, &span, &time);
}

void
traces_stream(const Source *source, KeyTable *keys, TimeVisitor visitor)
{
	Stream stream = {{pass_span_on, sink_finish_nothing}, keys, visitor};

	read_spans_in_order(source, source_choose_spans(source, 0, WITH(TRACE_ID)), &stream.sink);
}
