#include "cli/receive/batch.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "ingest/base/bounds.h"

#define NO_TIME INT64_MIN

/* First come a span's own texts, then those that it shares with the other spans of its resource. */
#define TEXTS_OF(span)                                                                                       \
	{                                                                                                        \
		&(span).trace_id, &(span).span_id, &(span).parent_span_id, &(span).operation, &(span).attributes,    \
			&(span).service, &(span).resource_attributes                                                     \
	}
#define OWN_TEXTS 5
#define ALL_TEXTS 7

/* A span's own texts follow its record. It has no padding, since the digest is taken over its bytes. */
typedef struct Record
{
	int64_t start;
	int64_t duration;
	double sample_weight;
	uint32_t lengths[ALL_TEXTS];
	uint32_t shared_offset; /* where the shared texts are */
	uint32_t kind;
	uint32_t is_error;
} Record;

static Record
record_at(const Batch *batch, size_t index, uint32_t *offset)
{
	Record record;

	memcpy(offset, batch->offsets.data + index * sizeof(*offset), sizeof(*offset));
	memcpy(&record, batch->records.data + *offset, sizeof(record));
	return record;
}

/* Writes the span's service and resource, unless the span before it has the same. Returns their offset. */
static uint32_t
share_resource(Batch *batch, const Span *span)
{
	size_t count = batch_span_count(batch);
	uint32_t offset = (uint32_t) batch->records.length;

	if (count > 0)
	{
		Span last = batch_span(batch, count - 1);

		if (text_equal(last.service, span->service) &&
			text_equal(last.resource_attributes, span->resource_attributes))
			return (uint32_t) (last.service.data - batch->records.data);
	}
	buffer_add_text(&batch->records, span->service);
	buffer_add_text(&batch->records, span->resource_attributes);
	return offset;
}

bool
batch_add(Batch *batch, const Span *span)
{
	const Text *texts[] = TEXTS_OF(*span);
	size_t bytes = sizeof(Record);

	for (size_t i = 0; i < ALL_TEXTS; i++)
		bytes += texts[i]->length;
	batch->row_bytes += bytes;
	if (batch_memory(batch) + bytes > MAX_BATCH_MIB * MIB || batch->row_bytes > MAX_BATCH_ROWS_MIB * MIB)
		return false;

	Record record = {.start = span->start != NANOS_UNKNOWN ? (int64_t) span->start : NO_TIME,
					 .duration = span->duration != NANOS_UNKNOWN ? (int64_t) span->duration : NO_TIME,
					 .sample_weight = span->sample_weight,
					 .shared_offset = share_resource(batch, span),
					 .kind = span->kind,
					 .is_error = span->is_error};
	uint32_t offset = (uint32_t) batch->records.length;

	for (size_t i = 0; i < ALL_TEXTS; i++)
		record.lengths[i] = (uint32_t) texts[i]->length;
	buffer_add(&batch->offsets, &offset, sizeof(offset));
	buffer_add(&batch->records, &record, sizeof(record));
	for (size_t i = 0; i < OWN_TEXTS; i++)
		buffer_add_text(&batch->records, *texts[i]);
	return true;
}

/*
 * The digest is the first span's second, then 96 bits of hash. With the time in front, new digests lie
 * together in their index, which then need not fit in memory.
 */
void
batch_finish(Batch *batch, const char *label)
{
	uint64_t seed = label != NULL ? XXH3_64bits(label, strlen(label)) : 0;
	XXH128_hash_t hash = XXH3_128bits_withSeed(batch->records.data, batch->records.length, seed);
	uint32_t offset;
	int64_t start = batch_span_count(batch) > 0 ? record_at(batch, 0, &offset).start : 0;

	snprintf(batch->digest, sizeof(batch->digest), "%08" PRIx32 "%08" PRIx32 "%016" PRIx64,
			 (uint32_t) (start / NANOS_PER_SECOND), (uint32_t) hash.high64, (uint64_t) hash.low64);
}

size_t
batch_span_count(const Batch *batch)
{
	return batch->offsets.length / sizeof(uint32_t);
}

size_t
batch_memory(const Batch *batch)
{
	return batch->records.length + batch->offsets.length;
}

Span
batch_span(const Batch *batch, size_t index)
{
	uint32_t offset;
	Record record = record_at(batch, index, &offset);
	Span span = {.start = record.start != NO_TIME ? record.start : NANOS_UNKNOWN,
				 .duration = record.duration != NO_TIME ? record.duration : NANOS_UNKNOWN,
				 .sample_weight = record.sample_weight,
				 .kind = (SpanKind) record.kind,
				 .is_error = record.is_error != 0};
	Text *texts[] = TEXTS_OF(span);
	const char *next = batch->records.data + offset + sizeof(record);

	for (size_t i = 0; i < ALL_TEXTS; i++)
	{
		if (i == OWN_TEXTS)
			next = batch->records.data + record.shared_offset;
		*texts[i] = (Text){next, record.lengths[i]};
		next += record.lengths[i];
	}
	return span;
}

void
batch_free(Batch *batch)
{
	buffer_free(&batch->records);
	buffer_free(&batch->offsets);
}
