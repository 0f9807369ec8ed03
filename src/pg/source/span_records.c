#include "pg/source/span_records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define PARCEL_BYTES (64 * 1024)

typedef struct SpanRecord
{
	Record record;
	int64 start;
	uint32 duration;
	uint32 group;
	uint32 id_lengths[IDS_PER_SPAN]; /* or KEY_NULL_LENGTH */
	char ids[];
} SpanRecord;

/* What a worker sends: one key, or records whose keys it has sent. Each worker numbers its keys itself. */
typedef struct Parcel
{
	uint32 group; /* the key's number, or NO_GROUP */
	uint32 padding;
	char content[];
} Parcel;

typedef struct Recorder
{
	SpanSink sink;
	KeyTable *keys;
	uint64 seed;
	uint32 traceless_spans;

	/* In the leader. */
	SpanRecords records;
	Outlet inlet;
	GroupArray own_groups; /* by the number that the worker now being heard gave */

	/* In a worker. */
	Outlet *outlet;
	StringInfoData parcel;
} Recorder;

/* A span of no trace needs no company, so such spans are spread evenly. */
static inline Record
record_header(Recorder *recorder, const Text *ids)
{
	size_t size =
		offsetof(SpanRecord, ids) + ids[ID_TRACE].length + ids[ID_SPAN].length + ids[ID_PARENT].length;
	uint64 hash = ids[ID_TRACE].data
					  ? XXH3_64bits_withSeed(ids[ID_TRACE].data, ids[ID_TRACE].length, recorder->seed)
					  : recorder->traceless_spans++;

	return (Record){(uint32) hash, (uint32) TYPEALIGN(8, size)};
}

static inline void
write_record(SpanRecord *record, Record header, const Span *span, uint32 group)
{
	char *end = record->ids;

	memset((char *) record + header.size - 8, 0, 8);
	record->record = header;
	record->start = span->start_time;
	record->duration = span->duration;
	record->group = group | (span->is_error ? GROUP_ERROR : 0);
	for (int i = 0; i < IDS_PER_SPAN; i++)
	{
		record->id_lengths[i] = span->ids[i].data ? span->ids[i].length : KEY_NULL_LENGTH;
		if (span->ids[i].data)
			memcpy(end, span->ids[i].data, span->ids[i].length);
		end += span->ids[i].length;
	}
}

void
span_record_load(const Record *record, TraceSpan *span)
{
	const SpanRecord *stored = (const SpanRecord *) record;
	const char *id = stored->ids;

	span->start = stored->start;
	span->duration = stored->duration;
	span->group = stored->group;
	for (int i = 0; i < IDS_PER_SPAN; i++)
	{
		span->ids[i] =
			stored->id_lengths[i] == KEY_NULL_LENGTH ? (Text){0} : (Text){id, stored->id_lengths[i]};
		id += span->ids[i].length;
	}
}

static inline void
count_record(SpanRecords *records, const SpanRecord *record)
{
	TraceSpan span;

	records->count++;
	if (records->links == LINKS_PARENTS)
		return;
	span_record_load(&record->record, &span);
	if (span.ids[ID_TRACE].data && span.ids[ID_SPAN].data && trace_span_has_start(&span))
		records->links = span.ids[ID_PARENT].length > 0 ? LINKS_PARENTS : LINKS_IDS;
}

static void
keep_span(SpanSink *sink, const Span *span)
{
	Recorder *recorder = (Recorder *) sink;
	uint32 group = keys_intern(recorder->keys, span->service, span->operation);
	Record header = record_header(recorder, span->ids);
	SpanRecord *record = partitions_add(recorder->records.partitions, header);

	write_record(record, header, span, group);
	count_record(&recorder->records, record);
}

/* A worker's parcels come together, so its numbers replace those of the worker before. */
static void
keep_parcel(Outlet *inlet, const void *bytes, size_t size)
{
	Recorder *recorder = (Recorder *) ((char *) inlet - offsetof(Recorder, inlet));
	const Parcel *parcel = bytes;
	const Record *end = (const Record *) ((const char *) bytes + size);

	if (parcel->group != NO_GROUP)
	{
		const uint8 *key = (const uint8 *) parcel->content;

		*(uint32 *) group_array_at(&recorder->own_groups, parcel->group, sizeof(uint32)) =
			keys_intern(recorder->keys, key_service(key), key_operation(key));
		return;
	}
	for (const Record *sent = (const Record *) parcel->content; sent < end; sent = record_next(sent))
	{
		SpanRecord *record = memcpy(partitions_add(recorder->records.partitions, *sent), sent, sent->size);
		const uint32 *group =
			group_array_at(&recorder->own_groups, record->group & GROUP_MASK, sizeof(uint32));

		record->group = *group | (record->group & GROUP_ERROR);
		count_record(&recorder->records, record);
	}
}

SpanRecords
span_records_read(const Source *source, ColumnSet columns, KeyTable *keys, uint64 seed)
{
	Recorder recorder = {.sink = {keep_span, sink_finish_nothing},
						 .keys = keys,
						 .seed = seed,
						 .records.partitions = partitions_create(),
						 .inlet = {keep_parcel},
						 .own_groups.context = CurrentMemoryContext};

	read_spans(source, columns, &recorder.sink, (SinkRecipe){.kind = SINK_RECORDER, .parameters = {seed}},
			   &recorder.inlet);
	return recorder.records;
}

static void
send_key(const Recorder *recorder, uint32 group)
{
	const uint8 *key = recorder->keys->keys[group];
	Parcel *parcel = palloc(sizeof(*parcel) + key_size(key));

	*parcel = (Parcel){.group = group};
	memcpy(parcel->content, key, key_size(key));
	recorder->outlet->put(recorder->outlet, parcel, sizeof(*parcel) + key_size(key));
	pfree(parcel);
}

static void
send_records(SpanSink *sink)
{
	Recorder *recorder = (Recorder *) sink;

	recorder->outlet->put(recorder->outlet, recorder->parcel.data, recorder->parcel.len);
	recorder->parcel.len = sizeof(Parcel);
}

static void
send_span(SpanSink *sink, const Span *span)
{
	Recorder *recorder = (Recorder *) sink;
	StringInfo parcel = &recorder->parcel;
	uint32 known_groups = recorder->keys->count;
	uint32 group = keys_intern(recorder->keys, span->service, span->operation);
	Record header = record_header(recorder, span->ids);

	if (group == known_groups)
		send_key(recorder, group);
	enlargeStringInfo(parcel, (int) header.size);
	write_record((SpanRecord *) (parcel->data + parcel->len), header, span, group);
	parcel->len += (int) header.size;
	if (parcel->len >= PARCEL_BYTES)
		send_records(sink);
}

SpanSink *
span_records_attach(const SinkRecipe *recipe, Outlet *outlet)
{
	Recorder *recorder = palloc(sizeof(*recorder));
	Parcel head = {.group = NO_GROUP};

	*recorder = (Recorder){.sink = {send_span, send_records},
						   .keys = palloc(sizeof(KeyTable)),
						   .seed = recipe->parameters[0],
						   .outlet = outlet};
	keys_init(recorder->keys);
	initStringInfo(&recorder->parcel);
	appendBinaryStringInfo(&recorder->parcel, (const char *) &head, sizeof(head));
	return &recorder->sink;
}
