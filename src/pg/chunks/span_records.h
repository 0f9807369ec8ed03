/* Spans as the records that wait in partitions, and the way there from parallel workers. */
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

/* The spans of one trace have one hash. */
typedef struct SpanRecords
{
	Partitions *partitions;
	uint64 count;
	IdCoverage id_coverage; /* the most that some span has */
} SpanRecords;

/* Reads with parallel workers if PostgreSQL sees fit. A span's group is its key's number in the table. */
SpanRecords span_records_read(const Source *source, ColumnSet columns, KeyTable *keys, uint64 seed);

/* The span's ids point into the record. */
void span_record_load(const Record *record, TraceSpan *span);

/* For a parallel worker. The spec's one parameter is the seed. */
SpanSink *span_records_for_worker(const SinkSpec *spec, RecordSink *output);

#endif
