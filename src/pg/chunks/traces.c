#include "pg/chunks/traces.h"

#include "common/pg_prng.h"

#include "pg/support/host.h"
#include "pg/chunks/read_spans.h"

struct TraceStore
{
	KeyTable *keys;
	SpanRecords records;
	Measure measure;
	TraceVisitor visitor;
};

typedef struct Stream
{
	SpanSink sink;
	KeyTable *keys;
	TraceVisitor visitor;
} Stream;

bool
traces_have_columns(const Source *source)
{
	for (int column = 0; source->kind != SOURCE_PACKED && column < COLUMN_COUNT; column++)
		if ((TRACE_COLUMNS & COLUMN_BIT(column)) && !source_has(source, column))
			return false;
	return true;
}

TraceStore *
traces_read(const Source *source, KeyTable *keys, ColumnSet details)
{
	ColumnSet columns = source_choose_spans(source, TRACE_COLUMNS, details);
	TraceStore *store = palloc(sizeof(*store));

	*store = (TraceStore){.keys = keys};
	store->records = span_records_read(source, columns, keys, pg_prng_uint64(&pg_global_prng_state));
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

/* Measures a span by its duration. */
static void
visit_alone(const KeyTable *keys, const TraceSpan *span, TraceVisitor visitor)
{
	const uint32 parent = NO_SPAN;
	const uint8 flags = (uint8) span->kind;
	SpanFacts facts = span_facts_alone(span->duration);
	ProfiledSpans measured = {
		{1, keys->count, keys->keys, &parent, &flags, &span->duration, &span->group, &span->start},
		&facts,
		&span->weight,
		&span->traits,
		&span->ids[ID_TRACE]};

	visitor.visit(visitor.context, span, &measured);
}

static void
measure_batch(void *context, const Record *record, uint32 count)
{
	TraceStore *store = context;
	const Host *host = backend_host();
	TraceSpan *spans = host_allocate(host, count * sizeof(*spans));
	uint32 *weights = host_allocate(host, count * sizeof(*weights));
	Text *traits = host_allocate(host, count * sizeof(*traits));
	Text *trace_ids = host_allocate(host, count * sizeof(*trace_ids));

	for (uint32 i = 0; i < count; i++, record = record_next(record))
	{
		CHECK_FOR_INTERRUPTS();
		span_record_load(record, &spans[i]);
		weights[i] = spans[i].weight;
		traits[i] = spans[i].traits;
		trace_ids[i] = spans[i].ids[ID_TRACE];
		if (store->measure != MEASURE_OWN_TIME)
			visit_alone(store->keys, &spans[i], store->visitor);
	}
	if (store->measure != MEASURE_OWN_TIME)
		return;

	Forest forest = trace_tree_build(&(Traces){spans, count, store->keys->count, store->keys->keys, host});
	ProfiledSpans measured = {forest, span_facts_derive(&forest, host), weights, traits, trace_ids};

	store->visitor.visit(store->visitor.context, spans, &measured);
}

void
traces_measure(TraceStore *store, Measure measure, TraceVisitor visitor)
{
	size_t bytes_per_span =
		sizeof(TraceSpan) + sizeof(uint32) + 2 * sizeof(Text) + TRACE_TREE_BYTES + SPAN_FACTS_BYTES;

	store->measure = measure;
	store->visitor = visitor;
	partitions_drain(store->records.partitions,
					 (PartitionVisitor){admit_batch, measure_batch, store, bytes_per_span});
	pfree(store);
}

static void
pass_span_on(SpanSink *sink, const Span *read)
{
	const Stream *stream = (const Stream *) sink;
	uint32 group = keys_intern(stream->keys, read->service, read->operation);
	uint8 traits[MAX_TRAITS_BYTES];
	TraceSpan span = {{read->ids[ID_TRACE]},
					  read->start_time,
					  read->duration,
					  group | (read->is_error ? GROUP_ERROR : 0),
					  read->kind,
					  read->weight,
					  attributes_traits(read->attributes, traits)};

	visit_alone(stream->keys, &span, stream->visitor);
}

/* A start_time that is no timestamp fails no call that measures durations. */
void
traces_stream(const Source *source, KeyTable *keys, TraceVisitor visitor)
{
	Stream stream = {{pass_span_on, sink_finish_nothing}, keys, visitor};
	ColumnSet times = source_has_usable(source, COLUMN_START_TIME) ? WITH(START_TIME) : 0;

	read_spans_in_order(source, source_choose_spans(source, 0, WITH(TRACE_ID) | times | DETAIL_COLUMNS),
						&stream.sink);
}
