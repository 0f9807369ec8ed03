/*
 * Spans as compact records. Groups and attributes mostly repeat, so a writer numbers them in a vocabulary of
 * its own, and a reader needs the vocabulary of the record's origin.
 */
#ifndef GPUTRACE_SPAN_RECORDS_H
#define GPUTRACE_SPAN_RECORDS_H

#include "pg/chunks/partitions.h"

#include "core/packing/chunk_builder.h"

#define ORDINAL_BITS 40

typedef struct DealtSpan
{
	Record record;
	int64 start;
	uint64 ordinal : ORDINAL_BITS; /* its place among its writer's spans */
	uint64 kind : 3;
	uint64 is_error : 1;
	uint64 is_uncounted : 1;
	uint32 duration;
	uint32 weight;
	uint8 bytes[]; /* the ids, the group, and the attributes */
} DealtSpan;

typedef struct RecordWriter RecordWriter;

/*
 * Writers with one seed give a trace's spans one key. Compressed ids save a third of a record, and cost some
 * time.
 */
RecordWriter *record_writer_create(Dealer *dealer, uint64 seed, bool compresses_ids);
void record_writer_add(RecordWriter *writer, const ChunkSpan *span);

/* Appends the writer's vocabulary, whose size is a multiple of 8. */
void record_writer_export(const RecordWriter *writer, StringInfo to);

typedef struct RecordReader RecordReader;

/* The vocabularies lie one after another, by origin, and must last. */
RecordReader *record_reader_create(const char *vocabularies, uint32 count);

/* The span lasts until the reader's next, but ids that were not compressed last as long as the record. */
const ChunkSpan *record_reader_load(RecordReader *reader, const Record *record);

#endif
