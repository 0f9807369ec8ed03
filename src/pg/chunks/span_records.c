#include "pg/chunks/span_records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "pg/support/host.h"

/*
 * A group is a pair of texts, and so is an attribute. A record has a code for each: one of these two, or the
 * pair's number in the vocabulary plus FIRST_NUMBERED.
 */
typedef uint16 Code;

enum
{
	CODE_END,
	CODE_SPELT_OUT, /* the pair follows, laid out like a key */
	FIRST_NUMBERED
};

/* Every process holds every writer's vocabulary, so values that seldom repeat must not make it large. */
#define MAX_VOCABULARY_PAIRS (PG_UINT16_MAX - FIRST_NUMBERED)
#define MAX_VOCABULARY_BYTES ((size_t) 1024 * 1024)
#define MAX_NUMBERED_PAIR_BYTES 1024

typedef struct Vocabulary
{
	uint32 size; /* with all that follows */
	uint32 count;
	uint32 offsets[]; /* and then the pairs */
} Vocabulary;

struct RecordWriter
{
	const Host *host;
	Dealer *dealer;
	uint64 seed;
	bool compresses_ids;
	Dictionary vocabulary;
	ByteBuffer bytes; /* of the record in hand */
};

struct RecordReader
{
	const Host *host;
	const Vocabulary **vocabularies;
	ChunkSpan span;
	char spelt[IDS_PER_SPAN][MAX_SPELT_ID_BYTES];
	ByteBuffer attributes;
};

RecordWriter *
record_writer_create(Dealer *dealer, uint64 seed, bool compresses_ids)
{
	RecordWriter *writer = palloc(sizeof(*writer));

	*writer = (RecordWriter){
		.host = backend_host(), .dealer = dealer, .seed = seed, .compresses_ids = compresses_ids};
	return writer;
}

static Code
code_of(RecordWriter *writer, Text pair)
{
	Dictionary *vocabulary = &writer->vocabulary;

	if (pair.length > MAX_NUMBERED_PAIR_BYTES)
		return CODE_SPELT_OUT;

	uint32 number = vocabulary->count < MAX_VOCABULARY_PAIRS && vocabulary->texts.size < MAX_VOCABULARY_BYTES
						? dictionary_intern(vocabulary, writer->host, pair)
						: dictionary_find(vocabulary, writer->host, pair);

	return number == NOT_IN_DICTIONARY ? CODE_SPELT_OUT : (Code) (number + FIRST_NUMBERED);
}

static inline void
append_pair(RecordWriter *writer, Text first, Text second)
{
	uint8 *at = byte_buffer_room(&writer->bytes, writer->host,
								 sizeof(Code) + KEY_HEADER_BYTES + first.length + second.length);
	uint8 *pair = at + sizeof(Code);
	size_t size = key_write(pair, first, second);
	Code code = code_of(writer, (Text){(const char *) pair, (uint32) size});

	memcpy(at, &code, sizeof(code));
	writer->bytes.size += sizeof(code) + (code == CODE_SPELT_OUT ? size : 0);
	if (unlikely(writer->bytes.size > MAX_RECORD_BYTES / 2))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a span's attributes can have at most %zu MB of text", MAX_RECORD_BYTES / 2 >> 20));
}

static void
append_ids(RecordWriter *writer, const Text *ids)
{
	for (int i = 0; i < IDS_PER_SPAN; i++)
	{
		uint8 *at = byte_buffer_room(&writer->bytes, writer->host, ID_OVERHEAD_BYTES + ids[i].length);

		writer->bytes.size += (writer->compresses_ids ? id_encode : id_encode_verbatim)(at, ids[i]) - at;
	}
}

void
record_writer_add(RecordWriter *writer, const ChunkSpan *span)
{
	uint64 ordinal = dealer_share(writer->dealer)->count;
	Text trace_id = span->ids[ID_TRACE];

	writer->bytes.size = 0;
	append_ids(writer, span->ids);
	append_pair(writer, span->service, span->operation);
	for (uint32 i = 0; i < span->attribute_count; i++)
	{
		Text value = span->attributes[i].value;

		/* A chunk builder keeps no more of a value, and one byte more shows it that there was more. */
		value.length = Min(value.length, MAX_TEXT_BYTES + 1);
		host_step(writer->host, i);
		append_pair(writer, span->attributes[i].key, value);
	}

	/* A span without a trace id can go in any partition, so such spans are spread evenly. */
	Record header = {trace_id.data ? XXH3_64bits_withSeed(trace_id.data, trace_id.length, writer->seed)
								   : XXH3_64bits_withSeed(&ordinal, sizeof(ordinal), writer->host->seed),
					 (uint32) TYPEALIGN(8, sizeof(DealtSpan) + writer->bytes.size + sizeof(Code)), 0};
	DealtSpan *record = dealer_add(writer->dealer, header);

	/* These zeroes are CODE_END and the padding. */
	memset((char *) record + header.size - 16, 0, 16);
	*record = (DealtSpan){header,         span->start_time,   ordinal,        span->kind,
						  span->is_error, span->is_uncounted, span->duration, span->weight};
	memcpy(record->bytes, writer->bytes.bytes, writer->bytes.size);
}

void
record_writer_export(const RecordWriter *writer, StringInfo to)
{
	const Dictionary *pairs = &writer->vocabulary;
	size_t offsets_size = pairs->count * sizeof(uint32);
	size_t size = TYPEALIGN(8, sizeof(Vocabulary) + offsets_size + pairs->texts.size);

	enlargeStringInfo(to, (int) size);

	Vocabulary *vocabulary = memset(to->data + to->len, 0, size);

	*vocabulary = (Vocabulary){(uint32) size, pairs->count};
	if (pairs->count > 0)
	{
		memcpy(vocabulary->offsets, pairs->offsets, offsets_size);
		memcpy(vocabulary->offsets + pairs->count, pairs->texts.bytes, pairs->texts.size);
	}
	to->len += (int) size;
}

RecordReader *
record_reader_create(const char *vocabularies, uint32 count)
{
	RecordReader *reader = palloc0(sizeof(*reader));

	reader->host = backend_host();
	reader->vocabularies = palloc(count * sizeof(const Vocabulary *));
	for (uint32 i = 0; i < count; i++)
	{
		reader->vocabularies[i] = (const Vocabulary *) vocabularies;
		vocabularies += reader->vocabularies[i]->size;
	}
	return reader;
}

/* NULL after the record's last. */
static inline const uint8 *
take_pair(const Vocabulary *vocabulary, const uint8 **at)
{
	const uint8 *spelt = *at + sizeof(Code);
	Code code;

	memcpy(&code, *at, sizeof(code));
	*at = code == CODE_SPELT_OUT ? spelt + key_size(spelt) : spelt;
	if (code < FIRST_NUMBERED)
		return code == CODE_END ? NULL : spelt;
	return (const uint8 *) (vocabulary->offsets + vocabulary->count) +
		   vocabulary->offsets[code - FIRST_NUMBERED];
}

const ChunkSpan *
record_reader_load(RecordReader *reader, const Record *record)
{
	const DealtSpan *stored = (const DealtSpan *) record;
	const Vocabulary *vocabulary = reader->vocabularies[record->origin - 1];
	const uint8 *at = stored->bytes;
	ChunkSpan *span = &reader->span;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < IDS_PER_SPAN; i++)
		at = id_decode_to(at, (const uint8 *) record_next(record), &span->ids[i], reader->spelt[i]);

	const uint8 *group = take_pair(vocabulary, &at);

	reader->attributes.size = 0;
	for (const uint8 *pair; (pair = take_pair(vocabulary, &at));)
		byte_buffer_append(&reader->attributes, reader->host,
						   &(Attribute){key_service(pair), key_operation(pair)}, sizeof(Attribute));
	span->service = key_service(group);
	span->operation = key_operation(group);
	span->start_time = stored->start;
	span->duration = stored->duration;
	span->weight = stored->weight;
	span->kind = stored->kind;
	span->is_error = stored->is_error;
	span->is_uncounted = stored->is_uncounted;
	span->attribute_count = (uint32) (reader->attributes.size / sizeof(Attribute));
	span->attributes = (const Attribute *) reader->attributes.bytes;
	return span;
}
