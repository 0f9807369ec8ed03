#include "pg/chunks/placing.h"

#define PACKING_BATCH_BYTES ((size_t) 96 * 1024 * 1024)

/* For placing a record, or for sorting it. */
#define PACKING_BYTES_PER_RECORD 24

struct Placing
{
	FileSet files; /* for the records that have been placed */
	bool follows_source;
	uint64 span_count;
	size_t sample_count;
	int64 samples[]; /* start times, in order */
};

typedef struct PlacedTrace
{
	uint64 hash;
	int64 first; /* an ordinal or a start time */
	uint64 place;
	char status;
} PlacedTrace;

#define SH_PREFIX placed
#define SH_ELEMENT_TYPE PlacedTrace
#define SH_KEY_TYPE uint64
#define SH_KEY hash
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define ST_SORT sort_times
#define ST_ELEMENT_TYPE int64
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

typedef struct Redealing
{
	const Placing *placing;
	Dealer *dealer;
} Redealing;

typedef struct ShareList
{
	RecordSink sink;
	StringInfoData shares;
} ShareList;

PartitionVisitor
packing_visitor(void (*visit)(void *context, Record *records, uint32 count), void *context)
{
	return (PartitionVisitor){visit, context, MAX_CHUNK_SPANS, PACKING_BATCH_BYTES, PACKING_BYTES_PER_RECORD,
							  NULL};
}

Placing *
placing_create(const Deal *deal)
{
	Placing *placing = palloc(sizeof(*placing) + deal->samples.len);

	*placing = (Placing){.follows_source = deal->writer_count <= 1,
						 .span_count = deal->span_count,
						 .sample_count = deal->samples.len / sizeof(int64)};
	sort_times(memcpy(placing->samples, deal->samples.data, deal->samples.len), placing->sample_count);
	return placing;
}

static size_t
samples_before(const Placing *placing, int64 time, bool or_at)
{
	size_t low = 0;

	for (size_t high = placing->sample_count; low < high;)
	{
		size_t middle = low + (high - low) / 2;

		if (placing->samples[middle] < time || (or_at && placing->samples[middle] == time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Places spread evenly over all 64 bits, so that partitions come out alike. The samples cut time into spells
 * with about as many spans each, and the hash spreads a trace within the spells that its start could be in.
 */
static uint64
place_of(const Placing *placing, const PlacedTrace *trace)
{
	if (placing->follows_source)
		return (uint64) trace->first * (PG_UINT64_MAX / placing->span_count);

	size_t first = samples_before(placing, trace->first, false);
	size_t spells = samples_before(placing, trace->first, true) - first + 1;

	return (uint64) ((((uint128) first << 64) + (uint128) trace->hash * spells) /
					 (placing->sample_count + 1));
}

/* Spans without a start come last. */
static int64
position_of(const Placing *placing, const DealtSpan *span)
{
	if (placing->follows_source)
		return (int64) span->ordinal;
	return span->start == TIME_NULL ? PG_INT64_MAX : span->start;
}

void
place_records(const Placing *placing, Record *records, uint32 count)
{
	placed_hash *traces = placed_create(CurrentMemoryContext, count / 8, NULL);
	Record *record = records;
	placed_iterator iterator;

	for (uint32 i = 0; i < count; i++, record = record_next(record))
	{
		bool was_there;
		PlacedTrace *trace = placed_insert(traces, record->key, &was_there);
		int64 position = position_of(placing, (const DealtSpan *) record);

		CHECK_FOR_INTERRUPTS();
		trace->first = was_there ? Min(trace->first, position) : position;
	}
	placed_start_iterate(traces, &iterator);
	for (PlacedTrace *trace; (trace = placed_iterate(traces, &iterator));)
	{
		CHECK_FOR_INTERRUPTS();
		trace->place = place_of(placing, trace);
	}
	for (record = records; count > 0; count--, record = record_next(record))
	{
		CHECK_FOR_INTERRUPTS();
		record->key = placed_lookup(traces, record->key)->place;
	}
	placed_destroy(traces);
}

static void
deal_batch(void *context, Record *record, uint32 count)
{
	const Redealing *redealing = context;

	place_records(redealing->placing, record, count);
	for (uint32 i = 0; i < count; i++, record = record_next(record))
	{
		CHECK_FOR_INTERRUPTS();
		memcpy(dealer_add(redealing->dealer, *record), record, record->size);
	}
}

void
place_traces_loop(void *plan, Tasks *tasks, RecordSink *output)
{
	DealView view = deal_view(plan);
	const Placing *placing = view.parameters;
	Redealing redealing = {placing, dealer_create(&placing->files)};
	PartitionVisitor visitor = packing_visitor(deal_batch, &redealing);

	for (uint32 task; tasks_take(tasks, &task);)
		partitions_visit(view.partitions, view.ranges[task], &visitor);

	Share share = dealer_publish(redealing.dealer);

	if (share.count > 0)
		output->put(output, &share, sizeof(share));
}

static void
list_share(RecordSink *sink, const void *share, size_t size)
{
	appendBinaryStringInfo(&((ShareList *) sink)->shares, share, (int) size);
}

void
place_deal(Placing *placing, Deal *deal)
{
	FileSet *files = temporary_files_create();
	ShareList list = {.sink = {list_share}};

	initStringInfo(&list.shares);
	placing->files = *files;
	deal_run(deal,
			 (DealTasks){TASKS_PLACE_TRACES, placing,
						 sizeof(*placing) + placing->sample_count * sizeof(int64),
						 packing_visitor(NULL, NULL)},
			 &list.sink);
	deal_replace(deal, files, list.shares);
}
