/* gputrace_own_time. */
#include "pg/chunks/dealing.h"
#include "pg/functions/span_rows.h"
#include "pg/support/host.h"
#include "pg/support/keys.h"

#include "core/analysis/own_time.h"
#include "core/analysis/trace_tree.h"

typedef struct OwnTimes
{
	RecordReader *reader;
	KeyTable keys;
	SpanSink *rows;
} OwnTimes;

static TraceSpan *
load_spans(OwnTimes *work, const Record *record, uint32 count, const Host *host)
{
	TraceSpan *spans = host_allocate(host, count * sizeof(*spans));

	for (uint32 i = 0; i < count; i++, record = record_next(record))
	{
		const ChunkSpan *span = record_reader_load(work->reader, record);

		spans[i] = (TraceSpan){.ids = {span->ids[ID_TRACE], span->ids[ID_SPAN], span->ids[ID_PARENT]},
							   .start = span->start_time,
							   .duration = span->duration,
							   .group = keys_intern(&work->keys, span->service, span->operation) |
										(span->is_error ? GROUP_ERROR : 0),
							   .kind = span->kind};
	}
	return spans;
}

static void
return_traces(void *context, Record *record, uint32 count)
{
	OwnTimes *work = context;
	const Host *host = backend_host();
	const TraceSpan *spans = load_spans(work, record, count, host);
	Forest forest = trace_tree_build(&(Traces){spans, count, work->keys.count, work->keys.keys, host});
	const SpanFacts *facts = span_facts_derive(&forest, host);

	for (uint32 i = 0; i < count; i++, record = record_next(record))
	{
		const uint8 *key = forest_key(&forest, i);
		Span span = {.ids = {spans[i].ids[ID_TRACE], spans[i].ids[ID_SPAN], spans[i].ids[ID_PARENT]},
					 .service = key_service(key),
					 .operation = key_operation(key),
					 .start_time = spans[i].start,
					 .duration = facts[i].own,
					 .is_error = forest_is_error(&forest, i)};

		CHECK_FOR_INTERRUPTS();
		if (!((const DealtSpan *) record)->is_uncounted)
			work->rows->add(work->rows, &span);
	}
}

SET_FUNCTION(gputrace_own_time, 1)
{
	const Source *source = source_open(call, 0);
	ColumnSet columns = source_choose_spans(source, TRACE_COLUMNS, WITH(KIND) | WITH(COUNTED));
	Deal *deal = deal_spans((SpanFeed){.source = source, .columns = columns}, FOR_OWN_TIME);
	DealView view = deal_view_alone(deal);
	OwnTimes work = {.reader = view.reader, .rows = span_rows_create(call)};

	keys_init(&work.keys);
	partitions_visit(view.partitions, ALL_PARTITIONS,
					 &(PartitionVisitor){return_traces, &work, MAX_TRACE_SPANS, partitions_memory(),
										 sizeof(TraceSpan) + TRACE_TREE_BYTES + SPAN_FACTS_BYTES,
										 admit_trace});
	deal_discard(deal);
}
