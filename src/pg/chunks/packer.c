/*
 * The spans are dealt by trace id, so that each trace can be given its place, and then again by place. A few
 * neighbouring partitions then make a chunk. A source that may fit one chunk is dealt only once. Rows
 * with no column for parents have no tree to keep whole, so each process packs those as it reads them.
 */
#include "pg/chunks/packer.h"

#include "storage/dsm.h"

#include "pg/chunks/placing.h"
#include "pg/support/host.h"
#include "pg/types/chunk_type.h"

/* Records that are larger in all seldom fit one chunk. */
#define MAX_ONE_CHUNK_RECORD_BYTES ((size_t) 160 * 1024 * 1024)

typedef struct Packer
{
	RecordReader *reader;
	ChunkBuilder *builder;
	RecordSink *output;
	const Placing *placing; /* if the records have yet to be placed */
} Packer;

typedef struct PackingSink
{
	SpanSink sink;
	SpanConverter converter;
	Packer packer;
} PackingSink;

typedef struct SortedSpan
{
	uint64 place;
	uint64 turn; /* in the reading */
	const Record *record;
} SortedSpan;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define ST_SORT sort_spans
#define ST_ELEMENT_TYPE SortedSpan
#define ST_COMPARE(a, b)                                                                                     \
	((a)->place != (b)->place ? COMPARE((a)->place, (b)->place) : COMPARE((a)->turn, (b)->turn))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Without a reader, it is for spans that were not dealt. */
static Packer
packer_create(const PackedKeys *keys, RecordReader *reader, RecordSink *output)
{
	ChunkOptions options = {
		.attributes = packed_keys_choice(keys), .has_no_links = !reader, .target_spans = MAX_CHUNK_SPANS};
	Packer packer = {reader, chunk_builder_create(backend_host(), options), output, NULL};

	packed_keys_declare(keys, packer.builder);
	return packer;
}

static void
end_chunk(const Packer *packer)
{
	size_t size;
	uint8 *chunk = chunk_builder_finish(packer->builder, &size);

	if (!chunk)
		return;
	chunk_digest(chunk, size, chunk);
	packer->output->put(packer->output, chunk, size);
	pfree(chunk);
}

static SortedSpan *
in_order(const Record *record, uint32 count, bool by_place)
{
	SortedSpan *spans = palloc(count * sizeof(*spans));

	for (uint32 i = 0; i < count; i++, record = record_next(record))
	{
		CHECK_FOR_INTERRUPTS();
		spans[i] = (SortedSpan){
			by_place ? record->key : 0,
			(uint64) record->origin << ORDINAL_BITS | ((const DealtSpan *) record)->ordinal, record};
	}
	sort_spans(spans, count);
	return spans;
}

static void
add_trace(const Packer *packer, const SortedSpan *spans, uint32 count)
{
	if (chunk_builder_is_nearly_full(packer->builder) || count > chunk_builder_room(packer->builder))
		end_chunk(packer);
	for (uint32 i = 0; i < count; i++)
	{
		if (chunk_builder_room(packer->builder) == 0)
			end_chunk(packer);
		chunk_builder_add(packer->builder, record_reader_load(packer->reader, spans[i].record));
	}
}

static void
pack_by_place(void *context, Record *records, uint32 count)
{
	const SortedSpan *spans = in_order(records, count, true);

	for (uint32 first = 0, end = 0; first < count; first = end)
	{
		while (end < count && spans[end].place == spans[first].place)
			end++;
		add_trace(context, spans + first, end - first);
	}
}

/* A chunk that is built by one process alone can go on into the next task. */
void
pack_traces_loop(void *plan, Tasks *tasks, RecordSink *output)
{
	DealView view = deal_view(plan);
	Packer packer = packer_create(view.parameters, view.reader, output);
	PartitionVisitor visitor = packing_visitor(pack_by_place, &packer);

	for (uint32 task; tasks_take(tasks, &task);)
	{
		partitions_visit(view.partitions, view.ranges[task], &visitor);
		if (tasks_are_shared(tasks))
			end_chunk(&packer);
	}
	end_chunk(&packer);
}

/* The batch is the whole source. It keeps the order in which it was read, unless it turns out too large. */
static void
pack_as_read(void *context, Record *records, uint32 count)
{
	const Packer *packer = context;
	const SortedSpan *spans = in_order(records, count, false);
	uint32 added = 0;
	size_t size;

	for (; added < count && !chunk_builder_is_nearly_full(packer->builder) &&
		   chunk_builder_room(packer->builder) > 0;
		 added++)
		chunk_builder_add(packer->builder, record_reader_load(packer->reader, spans[added].record));
	if (added == count)
		return;
	pfree(chunk_builder_finish(packer->builder, &size));
	place_records(packer->placing, records, count);
	pack_by_place(context, records, count);
}

static void
pack_at_once(Deal *deal, const PackedKeys *keys, RecordSink *output)
{
	DealView view = deal_view_alone(deal);
	Packer packer = packer_create(keys, view.reader, output);

	packer.placing = placing_create(deal);
	partitions_visit(view.partitions, ALL_PARTITIONS,
					 &(PartitionVisitor){pack_as_read, &packer, MAX_CHUNK_SPANS, SIZE_MAX, 0, NULL});
	deal_discard(deal);
	end_chunk(&packer);
}

static void
finish_packing(SpanSink *sink)
{
	end_chunk(&((PackingSink *) sink)->packer);
}

static void
pack_span(SpanSink *sink, const Span *read)
{
	PackingSink *packing = (PackingSink *) sink;
	ChunkSpan span = span_convert(&packing->converter, read);

	chunk_builder_add(packing->packer.builder, &span);
	if (chunk_builder_is_nearly_full(packing->packer.builder))
		finish_packing(sink);
}

static SpanSink *
create_sink(const PackedKeys *keys, RecordSink *output)
{
	PackingSink *packing = palloc(sizeof(*packing));

	*packing = (PackingSink){
		{pack_span, finish_packing}, span_converter(FOR_PACKING), packer_create(keys, NULL, output)};
	return &packing->sink;
}

static size_t
keys_size(const PackedKeys *keys)
{
	return offsetof(PackedKeys, keys) + keys->size;
}

SpanSink *
packing_sink_for_worker(const SinkSpec *spec, RecordSink *output)
{
	dsm_segment *segment = dsm_attach((dsm_handle) spec->parameters[0]);

	if (!segment)
		elog(ERROR, "could not attach to the keys that gputrace_pack keeps");

	const PackedKeys *shared = dsm_segment_address(segment);
	const PackedKeys *keys = memcpy(palloc(sizeof(*keys)), shared, keys_size(shared));

	dsm_detach(segment);
	return create_sink(keys, output);
}

static void
pack_undealt(const Source *source, ColumnSet columns, const PackedKeys *keys, RecordSink *output)
{
	dsm_segment *segment = dsm_create(keys_size(keys), 0);

	memcpy(dsm_segment_address(segment), keys, keys_size(keys));
	read_spans(source, columns, create_sink(keys, output),
			   (SinkSpec){.kind = SINK_PACKING, .parameters = {dsm_segment_handle(segment)}}, output);
	dsm_detach(segment);
}

void
pack_spans(const Source *source, ColumnSet columns, const PackedKeys *keys, RecordSink *output)
{
	if (source->kind != SOURCE_PACKED && !(columns & WITH(PARENT_SPAN_ID)))
	{
		pack_undealt(source, columns, keys, output);
		return;
	}

	Deal *deal = deal_spans((SpanFeed){.source = source, .columns = columns}, FOR_PACKING);

	if (deal->span_count <= MAX_CHUNK_SPANS && deal->size <= MAX_ONE_CHUNK_RECORD_BYTES)
	{
		pack_at_once(deal, keys, output);
		return;
	}
	place_deal(placing_create(deal), deal);
	deal_run(deal,
			 (DealTasks){TASKS_PACK_TRACES,
						 keys,
						 sizeof(*keys),
						 {.max_count = MAX_CHUNK_SPANS, .max_bytes = MAX_ONE_CHUNK_RECORD_BYTES}},
			 output);
}
