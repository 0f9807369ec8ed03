#include "pg/traces.h"

#include "common/pg_prng.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "pg/keys.h"
#include "pg/partitions.h"
#include "pg/span_rows.h"

typedef struct SpanRecord
{
	Record record; /* with the hash of its trace id */
	int64 start;
	uint32 duration;
	uint32 group;
	uint32 id_lengths[IDS_PER_SPAN]; /* or KEY_NULL_LENGTH */
	char ids[];
} SpanRecord;

struct TraceStore
{
	SpanSink sink;
	KeyTable *keys;
	Host host;
	Partitions *partitions;
	uint64 count;
	Links links;
	Measure measure;
	TimeVisitor visitor;
};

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
		if ((SHOWN_COLUMNS & COLUMN_BIT(column)) && !source_has(source, column))
			return false;
	return true;
}

static inline TraceSpan
trace_span_of(const TraceStore *store, const Span *span)
{
	return (TraceSpan){{span->ids[ID_TRACE], span->ids[ID_SPAN], span->ids[ID_PARENT]},
					   span->start_time,
					   span->duration,
					   keys_intern(store->keys, span->service, span->operation) |
						   (span->is_error ? GROUP_ERROR : 0)};
}

static void
store_span(SpanSink *sink, const Span *source_span)
{
	TraceStore *store = (TraceStore *) sink;
	TraceSpan span = trace_span_of(store, source_span);
	const Text *ids = span.ids;

	/* A span of no trace needs no company, so its number spreads such spans evenly. */
	uint64 hash = ids[ID_TRACE].data
					  ? XXH3_64bits_withSeed(ids[ID_TRACE].data, ids[ID_TRACE].length, store->host.seed)
					  : store->count;
	SpanRecord *record = (SpanRecord *) partitions_add(store->partitions, (uint32) hash,
													   offsetof(SpanRecord, ids) + ids[ID_TRACE].length +
														   ids[ID_SPAN].length + ids[ID_PARENT].length);
	char *end = record->ids;

	record->start = span.start;
	record->duration = span.duration;
	record->group = span.group;
	for (int i = 0; i < IDS_PER_SPAN; i++)
	{
		record->id_lengths[i] = ids[i].data ? ids[i].length : KEY_NULL_LENGTH;
		if (ids[i].data)
			memcpy(end, ids[i].data, ids[i].length);
		end += ids[i].length;
	}
	store->count++;
	if (store->links != LINKS_PARENTS && ids[ID_TRACE].data && ids[ID_SPAN].data &&
		trace_span_has_start(&span))
		store->links = ids[ID_PARENT].length > 0 ? LINKS_PARENTS : LINKS_IDS;
}

static void
load_span(const SpanRecord *record, TraceSpan *span)
{
	const char *id = record->ids;

	span->start = record->start;
	span->duration = record->duration;
	span->group = record->group;
	for (int i = 0; i < IDS_PER_SPAN; i++)
	{
		span->ids[i] =
			record->id_lengths[i] == KEY_NULL_LENGTH ? (Text){0} : (Text){id, record->id_lengths[i]};
		id += span->ids[i].length;
	}
}

static void
finish_nothing(SpanSink *sink)
{
}

TraceStore *
traces_read(const Source *source, KeyTable *keys)
{
	ColumnSet columns = source_choose_spans(source, SHOWN_COLUMNS, 0);
	TraceStore *store = palloc(sizeof(*store));

	*store = (TraceStore){.sink = {store_span, finish_nothing},
						  .keys = keys,
						  .host = backend_host(),
						  .partitions = partitions_create()};
	read_spans_in_order(source, columns, &store->sink);
	return store;
}

bool
traces_have_links(const TraceStore *store, Links links)
{
	return store->count == 0 || store->links >= links;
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
		load_span((const SpanRecord *) record, &spans[i]);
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
	partitions_drain(store->partitions, (PartitionVisitor){admit_batch, measure_batch, store,
														   sizeof(TraceSpan) + OWN_TIME_BYTES_PER_SPAN});
	pfree(store);
}

static void
pass_span_on(SpanSink *sink, const Span *source_span)
{
	TraceStore *store = (TraceStore *) sink;
	TraceSpan span = trace_span_of(store, source_span);
	OwnTime time = own_time_alone(&span);

	store->visitor.visit(store->visitor.context, &span, &time);
}

void
traces_stream(const Source *source, KeyTable *keys, TimeVisitor visitor)
{
	TraceStore store = {.sink = {pass_span_on, finish_nothing}, .keys = keys, .visitor = visitor};

	read_spans_in_order(source, source_choose_spans(source, 0, WITH(TRACE_ID)), &store.sink);
}
