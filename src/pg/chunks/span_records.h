/*
 * Reads a source's spans into records that are partitioned by trace id, so that each trace can later be
 * visited whole. Parallel workers make the records, and the leader partitions them.
 */
#ifndef GPUTRACE_SPAN_RECORDS_H
#define GPUTRACE_SPAN_RECORDS_H

#include "pg/support/keys.h"
#include "pg/chunks/partitions.h"
#include "pg/source/sinks.h"
#include "pg/source/source.h"

#include "core/analysis/trace_tree.h"

typedef enum IdCoverage
{
	HAS_NO_IDS,
	HAS_SPAN_IDS,  /* a trace id, a span id and a start time */
	HAS_PARENT_IDS /* those and a parent's id */
} IdCoverage;

/* A source's spans. Those of one trace have the same hash, and so lie in the same partition. */
typedef struct SpanRecords
{
	Partitions *partitions;
	uint64 count;
	IdCoverage id_coverage; /* that of the span which has the most */
} SpanRecords;

/* Reads with parallel workers if PostgreSQL sees fit. A span's group is its key's number in the table. */
SpanRecords span_records_read(const Source *source, ColumnSet columns, KeyTable *keys, uint64 seed);

/* The span's ids point into the record. */
void span_record_load(const Record *record, TraceSpan *span);

/* A SinkFactory. The spec's one parameter is the seed for hashing trace ids. */
SpanSink *span_records_for_worker(const SinkSpec *spec, RecordSink *output);

#endif
