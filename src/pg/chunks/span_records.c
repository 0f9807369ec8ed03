#include "pg/chunks/span_records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "pg/chunks/read_spans.h"

#define WORKER_MESSAGE_BYTES (64 * 1024)

typedef struct DealtSpan
{
	Record record;
	int64 start;
	uint32 duration;
	uint32 group;
	uint32 id_lengths[IDS_PER_SPAN]; /* or KEY_NULL_LENGTH */
	uint32 weight;
	uint16 traits_length;
	uint8 kind;
	char ids[]; /* and then the traits */
} DealtSpan;

/* What a worker sends: one key, or records whose keys it has sent. Each worker numbers its keys itself. */
typedef struct WorkerMessage
{
	uint32 group; /* the key's number, or NO_GROUP */
	uint32 padding;
	char content[];
} WorkerMessage;

typedef struct RecordWriter
{
	SpanSink sink;
	KeyTable *keys;
	uint64 seed;
	uint32 traceless_spans;
	uint8 traits[MAX_TRAITS_BYTES];

	/* In the leader. */
	SpanRecords records;
	RecordSink from_workers;
	GroupArray own_groups; /* the leader's number for a group, by the current worker's */

	/* In a worker. */
	RecordSink *output;
	StringInfoData message;
} RecordWriter;

/* A span without a trace id can go in any partition, so such spans are spread evenly. */
static inline Record
record_header(RecordWriter *writer, const Text *ids, Text traits)
{
	size_t size = offsetof(DealtSpan, ids) + ids[ID_TRACE].length + ids[ID_SPAN].length +
				  ids[ID_PARENT].length + traits.length;
	uint64 hash = ids[ID_TRACE].data
					  ? XXH3_64bits_withSeed(ids[ID_TRACE].data, ids[ID_TRACE].length, writer->seed)
					  : writer->traceless_spans++;

	return (Record){(uint32) hash, (uint32) TYPEALIGN(8, size)};
}

static inline void
write_record(DealtSpan *record, Record header, const Span *span, uint32 group, Text traits)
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
	record->weight = span->weight;
	record->kind = (uint8) span->kind;
	record->traits_length = (uint16) traits.length;
	text_copy((uint8 *) end, traits);
}

void
span_record_load(const Record *record, TraceSpan *span)
{
	const DealtSpan *stored = (const DealtSpan *) record;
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
	span->weight = stored->weight;
	span->kind = stored->kind;
	span->traits = (Text){id, stored->traits_length};
}

static inline void
count_record(SpanRecords *records, const DealtSpan *record)
{
	TraceSpan span;

	records->count++;
	if (records->id_coverage == HAS_PARENT_IDS)
		return;
	span_record_load(&record->record, &span);
	if (span.ids[ID_TRACE].data && span.ids[ID_SPAN].data && time_is_finite(span.start))
		records->id_coverage = span.ids[ID_PARENT].length > 0 ? HAS_PARENT_IDS : HAS_SPAN_IDS;
}

static void
keep_span(SpanSink *sink, const Span *span)
{
	RecordWriter *writer = (RecordWriter *) sink;
	uint32 group = keys_intern(writer->keys, span->service, span->operation);
	Text traits = attributes_traits(span->attributes, writer->traits);
	Record header = record_header(writer, span->ids, traits);
	DealtSpan *record = partitions_add(writer->records.partitions, header);

	write_record(record, header, span, group, traits);
	count_record(&writer->records, record);
}

/*
 * Each worker numbers its keys in its own way. The leader reads one worker's messages after another's, so a
 * single table of translations serves, and each worker overwrites its predecessor's entries.
 */
static void
keep_message(RecordSink *from_workers, const void *bytes, size_t size)
{
	RecordWriter *writer = (RecordWriter *) ((char *) from_workers - offsetof(RecordWriter, from_workers));
	const WorkerMessage *message = bytes;
	const Record *end = (const Record *) ((const char *) bytes + size);

	if (message->group != NO_GROUP)
	{
		const uint8 *key = (const uint8 *) message->content;

		*(uint32 *) group_array_at(&writer->own_groups, message->group, sizeof(uint32)) =
			keys_intern(writer->keys, key_service(key), key_operation(key));
		return;
	}
	for (const Record *sent = (const Record *) message->content; sent < end; sent = record_next(sent))
	{
		DealtSpan *record = memcpy(partitions_add(writer->records.partitions, *sent), sent, sent->size);
		const uint32 *group = group_array_at(&writer->own_groups, record->group & GROUP_MASK, sizeof(uint32));

		record->group = *group | (record->group & GROUP_ERROR);
		count_record(&writer->records, record);
	}
}

SpanRecords
span_records_read(const Source *source, ColumnSet columns, KeyTable *keys, uint64 seed)
{
	RecordWriter writer = {.sink = {keep_span, sink_finish_nothing},
						   .keys = keys,
						   .seed = seed,
						   .records.partitions = partitions_create(),
						   .from_workers = {keep_message},
						   .own_groups.context = CurrentMemoryContext};

	read_spans(source, columns, &writer.sink, (SinkSpec){.kind = SINK_SPAN_RECORDS, .parameters = {seed}},
			   &writer.from_workers);
	return writer.records;
}

static void
send_key(const RecordWriter *writer, uint32 group)
{
	const uint8 *key = writer->keys->keys[group];
	WorkerMessage *message = palloc(sizeof(*message) + key_size(key));

	*message = (WorkerMessage){.group = group};
	memcpy(message->content, key, key_size(key));
	writer->output->put(writer->output, message, sizeof(*message) + key_size(key));
	pfree(message);
}

static void
send_records(SpanSink *sink)
{
	RecordWriter *writer = (RecordWriter *) sink;

	writer->output->put(writer->output, writer->message.data, writer->message.len);
	writer->message.len = sizeof(WorkerMessage);
}

static void
send_span(SpanSink *sink, const Span *span)
{
	RecordWriter *writer = (RecordWriter *) sink;
	StringInfo message = &writer->message;
	uint32 known_groups = writer->keys->count;
	uint32 group = keys_intern(writer->keys, span->service, span->operation);
	Text traits = attributes_traits(span->attributes, writer->traits);
	Record header = record_header(writer, span->ids, traits);

	if (group == known_groups)
		send_key(writer, group);
	enlargeStringInfo(message, (int) header.size);
	write_record((DealtSpan *) (message->data + message->len), header, span, group, traits);
	message->len += (int) header.size;
	if (message->len >= WORKER_MESSAGE_BYTES)
		send_records(sink);
}

SpanSink *
span_records_for_worker(const SinkSpec *spec, RecordSink *output)
{
	RecordWriter *writer = palloc(sizeof(*writer));
	WorkerMessage head = {.group = NO_GROUP};

	*writer = (RecordWriter){.sink = {send_span, send_records},
							 .keys = palloc(sizeof(KeyTable)),
							 .seed = spec->parameters[0],
							 .output = output};
	keys_init(writer->keys);
	initStringInfo(&writer->message);
	appendBinaryStringInfo(&writer->message, (const char *) &head, sizeof(head));
	return &writer->sink;
}
